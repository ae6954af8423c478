extends "replay_test.gd"
## A game that uses plain Input, recorded and played from script.
# draws
# run: --fixed-fps 60
# run: --fixed-fps 12
# run: --fixed-fps 144

const Arena := preload("arena.gd")
const MENU := "res://engine/replay/menu.tscn"

var _noise: RandomNumberGenerator


func _process(_delta: float) -> void:
	if _noise and SReplay.mode == SReplay.Mode.REPLAYING:
		var codes := [KEY_D, KEY_SPACE, KEY_W]
		var is_down := _noise.randf() < 0.5
		Input.parse_input_event(Devices.key(codes[_noise.randi() % 3], is_down))
		Input.parse_input_event(Devices.click(Vector2(30, 20), is_down))
		Input.parse_input_event(Devices.stick(JOY_AXIS_LEFT_X, _noise.randf_range(-1, 1)))


func before_each() -> void:
	get_tree().root.size = Vector2i(400, 300)
	Arena.nudge_tick = -1
	_noise = null


func test_polls_events_clicks_and_scene_changes_come_on_the_same_ticks() -> void:
	var live := await _record()
	check_eq(get_tree().current_scene.jumps, 2, "the menu was left and the hero jumped")
	get_tree().root.size = Vector2i(64, 64)
	for rate in [SReplay.Rate.FULL, SReplay.Rate.HALF, SReplay.Rate.TIMES_16]:
		check_same(await _play(rate), live, "rate %d" % rate)
	check_eq(desyncs, [])
	check_eq(get_tree().root.size, Vector2i(64, 64), "the window afterwards")


func test_real_devices_stay_out_and_work_again_afterwards() -> void:
	var live := await _record()
	_noise = RandomNumberGenerator.new()
	_noise.seed = 5
	check_same(await _play(SReplay.Rate.FULL), live, "history")
	check(not Input.is_anything_pressed(), "nothing stays pressed")
	Input.parse_input_event(Devices.key(KEY_D, true))
	Input.flush_buffered_events()
	check(Input.is_action_pressed(&"right"), "the bindings are back")


func test_pausing_and_stepping_lose_no_edge() -> void:
	var live := await _record()
	SReplay.play()
	await until_tick(38)
	for _step in 10:
		SReplay.step()
		await SReplay.seek_finished
		await frames(3)
	SReplay.playback_rate = SReplay.Rate.FULL
	await SReplay.playback_finished
	check_same(_take_history(), live, "history")


func test_seeking_back_starts_the_game_again() -> void:
	var live := await _record()
	SReplay.play()
	await until_tick(60)
	SReplay.seek(30)
	_take_history()
	await SReplay.playback_finished
	check_same(_take_history(), live, "history")
	check_eq(desyncs, [])


func test_a_desync_names_its_tick_and_body_with_no_checks_in_the_game() -> void:
	await _record()
	var arena_starts: int = SReplay.recording.max_tick - get_tree().current_scene.tick
	Arena.nudge_tick = 50
	await _play(SReplay.Rate.TIMES_4)
	if check_eq(desyncs.size(), 1):
		check_eq(desyncs[0][0], arena_starts + 50)
		# The arena notes where the hero is, and its turn to be checked may come first.
		check(desyncs[0][1] in [&"/root/Arena/Hero", &"/root/Arena:history"], desyncs[0][1])


func test_typed_text_comes_back_as_stars() -> void:
	SReplay.record_game(MENU)
	await until_tick(9)
	stop_and_reload()
	check_eq(get_node("/root/Diarist").typed, "Q")
	_take_history()
	SReplay.play()
	await SReplay.playback_finished
	check_eq(get_node("/root/Diarist").typed, "*")
	_take_history()


func _record() -> Array:
	SReplay.record_game(MENU)
	await until_tick(130)
	stop_and_reload()
	return _take_history()


func _play(rate: SReplay.Rate) -> Array:
	SReplay.playback_rate = rate
	SReplay.play()
	await SReplay.playback_finished
	var history := _take_history()
	SReplay.stop()
	return history


func _take_history() -> Array:
	var diarist := get_node("/root/Diarist")
	get_tree().root.remove_child(diarist)
	diarist.queue_free()
	return diarist.history
