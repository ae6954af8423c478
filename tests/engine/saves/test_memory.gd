extends "../replay/workshop_test.gd"
## A game that keeps its progress and its settings in an autoload, and saves them all at once.
# run: --fixed-fps 60
# run: --fixed-fps 60 --in-place

const AUTOLOAD := "autoload/Profile"

var profile: Profile


class Profile:
	extends Node

	static var wins := 0

	var data := {"coins": 0, "volume": 1}
	var unlocked: Array[int] = []
	var config := ConfigFile.new()
	var player: Node
	var best := NAN
	var last_place := Vector2(NAN, 0.0)
	var times := [NAN]
	var is_showing := false
	var is_dirty := false
	var path := OS.get_user_data_dir().path_join("by_path")
	var debounce := Timer.new()
	var on_key := func(): pass

	func _ready() -> void:
		process_mode = PROCESS_MODE_ALWAYS
		debounce.one_shot = true
		debounce.timeout.connect(save)
		add_child(debounce)

	func _input(event: InputEvent) -> void:
		if event is InputEventKey and event.pressed:
			on_key.call()

	func _process(_delta: float) -> void:
		if is_dirty:
			is_dirty = false
			save()

	func win() -> void:
		data.coins += 1
		wins += 1
		unlocked.append(wins)
		config.set_value("levels", "done", wins)

	func describe() -> String:
		return str([data.coins, wins, unlocked, config.get_value("levels", "done", 0), data.volume])

	func save() -> void:
		FileAccess.open("user://profile", FileAccess.WRITE).store_string(describe())


class Closer:
	extends Node

	var on_close: Callable

	func _notification(what: int) -> void:
		if what == NOTIFICATION_WM_CLOSE_REQUEST:
			on_close.call()


func before_each() -> void:
	if "--in-place" in OS.get_cmdline_args():
		ProjectSettings.set_setting("_custom_features", "mobile")
	ProjectSettings.set_setting(AUTOLOAD, "*res://none.gd")
	Profile.wins = 0
	profile = Profile.new()
	profile.name = "Profile"
	get_tree().root.add_child(profile)


func after_each() -> void:
	await super()
	ProjectSettings.set_setting(AUTOLOAD, null)
	profile.free()


func test_the_progress_of_a_replay_is_not_in_what_the_autoload_saves_afterwards() -> void:
	await _record_a_win()
	SReplay.play()
	await SReplay.playback_finished
	check_eq(profile.describe(), "[2, 2, [1, 2], 2, 1]", "the viewer sees the replay's result")
	SReplay.stop()
	profile.save()
	check_eq(_read("profile"), "[1, 1, [1], 1, 1]")
	check(profile.player == get_tree().current_scene, "a node stays the one that is there")


func test_a_setting_is_saved_without_the_replays_progress_however_the_save_is_put_off() -> void:
	await _record_a_win()
	var saves: Array[Callable] = [
		profile.save,
		func(): profile.save.call_deferred(),
		func(): profile.debounce.start(0.05),
		func(): get_tree().create_timer(0.05).timeout.connect(profile.save),
		func(): profile.is_dirty = true,
	]
	for save in saves:
		profile.on_key = func():
			profile.data.volume += 1
			save.call()
		var volume: int = profile.data.volume + 1
		await _play_past_the_win()
		Input.parse_input_event(Devices.key(KEY_M, true))
		await SReplay.playback_finished
		check_eq([profile.data.coins, profile.data.volume], [2, volume], "the replay has both")
		SReplay.stop()
		await frames(2)
		check_eq(_read("profile"), "[1, 1, [1], 1, %d]" % volume, "way %d" % saves.find(save))


func test_a_nan_that_the_player_leaves_alone_is_not_their_change() -> void:
	await _record_a_win()
	await _play_past_the_win()
	profile.best = 1.0
	profile.last_place = Vector2.ONE
	profile.times[0] = 1.0
	Input.parse_input_event(Devices.key(KEY_M, true))
	await SReplay.playback_finished
	check_eq([profile.best, profile.last_place, profile.times], [1.0, Vector2.ONE, [1.0]])


func test_a_timer_that_the_player_has_stopped_is_not_theirs_when_it_next_rings() -> void:
	await _record_a_win()
	await _play_past_the_win()
	for _time in 3:
		SReplay.call_with_real_saves(func(): profile.debounce.start(9.0))
	check_eq(profile.debounce.timeout.get_connections().size(), 3, "its own, between two of ours")
	SReplay.call_with_real_saves(func(): profile.debounce.stop())
	profile.data.coins = 77
	profile.debounce.timeout.emit()
	check_eq(profile.debounce.timeout.get_connections().size(), 1)
	check(_read("profile").begins_with("[77,"), "the replay's values are saved in its sandbox")
	SReplay.stop()
	check(not _read("profile").begins_with("[77,"), "and not for real")


func test_a_login_that_is_under_way_when_the_replay_begins_is_the_players() -> void:
	await _record_a_win()
	var server := TCPServer.new()
	server.listen(0, "127.0.0.1")
	var request := HTTPRequest.new()
	profile.add_child(request)
	request.request_completed.connect(_log_in.unbind(4))
	request.request("http://127.0.0.1:%d" % server.get_local_port())
	await _play_past_the_win()
	request.request_completed.emit(OK, 200, PackedStringArray(), PackedByteArray())
	SReplay.stop()
	check_eq([_read("profile"), profile.data.volume], ["[1, 1, [1], 1, 7]", 7])


func test_the_game_that_is_closed_during_a_replay_saves_the_players_progress() -> void:
	await _record_a_win()
	var closer := Closer.new()
	closer.on_close = profile.save
	profile.add_child(closer)
	await _play_past_the_win()
	_request_close(get_tree().root)
	SReplay.stop()
	check_eq(_read("profile"), "[1, 1, [1], 1, 1]")


func test_what_the_autoload_notes_as_it_stops_the_replay_stays() -> void:
	await _record_a_win()
	profile.is_showing = true
	await _play_past_the_win()
	profile.is_showing = false
	SReplay.stop()
	check_eq([profile.is_showing, profile.data.coins], [false, 1])


func test_an_autoload_in_the_live_group_keeps_what_the_replay_did() -> void:
	await _record_a_win()
	profile.add_to_group(&"sreplay_live")
	await play_scene()
	check_eq(profile.data.coins, 2)


func test_a_path_that_was_worked_out_before_the_replay_leads_to_no_real_file() -> void:
	var path := profile.path
	await record_scene(func(_level): FileAccess.open(profile.path, FileAccess.WRITE), 3)
	_write("by_path", "own")
	await play_scene()
	check_eq([_read("by_path"), profile.path], ["own", path])


func test_a_level_that_stops_its_own_recording_and_then_saves_does_not_in_its_replay() -> void:
	Workshop.build = func(level):
		level.on_tick = func(_delta):
			if level.tick == 5:
				SReplay.stop()
				profile.win()
				profile.save()
	for start: Callable in [SReplay.record_scene.bind(WORKSHOP), SReplay.play]:
		start.call()
		await get_tree().create_timer(0.3).timeout
		check_eq(SReplay.mode, SReplay.Mode.OFF)
		check_eq([_read("profile"), profile.data.coins], ["[1, 1, [1], 1, 1]", 1])


func test_a_scene_saves_as_it_leaves_only_if_it_is_the_players() -> void:
	var build := func(level):
		level.tree_exiting.connect(profile.win)
		level.tree_exiting.connect(profile.save)
	await record_scene(build, 3)
	await play_scene()
	check_eq(_read("profile"), "[1, 1, [1], 1, 1]", "the scene that made way for the replay")
	get_tree().unload_current_scene.call_deferred()
	await frames(2)
	check_eq([_read("profile"), profile.data.coins], ["[1, 1, [1], 1, 1]", 1], "the replayed one")
	await play_scene()
	Input.parse_input_event(Devices.key(KEY_M, true))
	await frames(2)
	get_tree().unload_current_scene()
	check_eq(_read("profile"), "[2, 2, [1, 2], 2, 1]", "one that the player has taken over")


func _log_in() -> void:
	profile.data.volume = 7
	profile.save()


func _record_a_win() -> void:
	var build := func(level):
		profile.player = level
		level.on_tick = func(_delta):
			if level.tick == 2:
				profile.win()
	await record_scene(build, 20)


func _play_past_the_win() -> void:
	SReplay.play()
	await ticks(8)
	await frames(1)


## As the window does it.
func _request_close(node: Node) -> void:
	node.notification(NOTIFICATION_WM_CLOSE_REQUEST)
	node.get_children(true).map(_request_close)


func _write(file: String, text: String) -> void:
	FileAccess.open("user://" + file, FileAccess.WRITE).store_string(text)


func _read(file: String) -> String:
	return FileAccess.get_file_as_string("user://" + file)
