extends "viewer_test.gd"

const Game = preload("game.gd")
const LENGTH = 240

var _recording
var _game


func before_each():
	get_window().size = Vector2i(640, 360)
	await ticks()
	_game = Game.new()
	add_child(_game)
	if _recording == null:
		SReplay.record(_game.get_state)
		Input.action_press("ui_right")
		await ticks(LENGTH)
		SReplay.stop()
		Input.action_release("ui_right")
		_recording = SReplay.recording
	_viewer = VIEWER.instantiate()
	add_child(_viewer)
	await ticks(2)
	check(not _part("Bar").visible, "no bar without a replay")
	_game.apply_state([0, 0.0])
	SReplay.recording = _recording
	SReplay.playback_rate = SReplay.Rate.FULL
	SReplay.play(_game.apply_state)
	await ticks(10)


func after_each():
	SReplay.stop()
	await ticks(2)


func test_keys_pause_step_and_resume():
	await _key(KEY_SPACE)
	var tick = SReplay.current_tick
	await ticks(5)
	check_eq(SReplay.current_tick, tick, "paused")
	check_eq(_part("Play").symbol, "play")
	await _key(KEY_PERIOD)
	_check_at(tick + 1)
	await _key(KEY_COMMA, 3)
	_check_at(tick - 2)
	await _key(KEY_HOME)
	_check_at(0)
	await _key(KEY_ENTER)
	check_eq(SReplay.playback_rate, SReplay.Rate.FULL, "the play button has the focus")


func test_speed_has_ends_and_outlasts_a_pause():
	await _key(KEY_MINUS, 5)
	check_eq(SReplay.playback_rate, SReplay.Rate.QUARTER)
	check_eq(_part("Speed").text, "0.25×")
	await _key(KEY_SPACE)
	await _key(KEY_EQUAL, 20)
	check_eq(SReplay.playback_rate, SReplay.Rate.PAUSED)
	check_eq(_part("Speed").text, "64×")
	await _key(KEY_SPACE)
	check_eq(SReplay.playback_rate, 256)


func test_the_mouse_pauses_and_scrubs():
	var center = _part("Play").get_global_rect().get_center()
	await _drag(center, center)
	check_eq(SReplay.playback_rate, SReplay.Rate.PAUSED)
	var track = _part("Scrubber").get_global_rect()
	await _drag(track.get_center(), track.get_center())
	_check_at(120)
	check_eq(_part("Time").text, "0:02.00 / 0:04.00")
	await _drag(track.get_center(), Vector2(-50, 10))
	_check_at(0)


func test_the_gamepad_reaches_everything_and_not_the_game():
	await _pad(JOY_BUTTON_A)
	var tick = SReplay.current_tick
	await _pad(JOY_BUTTON_DPAD_LEFT)
	await _pad(JOY_BUTTON_A)
	_check_at(tick - 1)
	await _pad(JOY_BUTTON_DPAD_UP)
	await _pad(JOY_BUTTON_DPAD_RIGHT)
	_check_at(tick + 59)
	await _pad(JOY_BUTTON_RIGHT_SHOULDER)
	await _pad(JOY_BUTTON_START)
	check_eq(SReplay.playback_rate, SReplay.Rate.DOUBLE)
	check_eq(SReplay.desync_tick, -1)


func test_the_focus_walks_along_the_buttons_that_show():
	for part_name in ["StepForward", "Slower", "Faster", "Restart", "StepBack", "Play"]:
		await _key(KEY_RIGHT)
		check(_part(part_name).has_focus(), part_name)


func test_play_at_the_end_starts_again():
	await SReplay.playback_finished
	await frames(2)
	check_eq(_part("Play").symbol, "play")
	await _key(KEY_SPACE)
	check(SReplay.current_tick < 30 and _part("Play").symbol == "pause")


func test_a_desync_is_marked_and_can_be_visited():
	check(not _part("Desync").visible)
	_game.fault_tick = 90
	await ticks(150)
	check(_part("Desync").visible)
	check_eq(_part("Desync").text, "Desync at 0:01.50: x")
	var center = _part("Desync").get_global_rect().get_center()
	await _drag(center, center)
	_check_at(90)


func test_closing_is_offered_only_to_a_game_that_listens():
	check(not _part("Close").visible)
	_viewer.close_requested.connect(SReplay.stop)
	await frames(2)
	check(_part("Close").visible)
	await _key(KEY_ESCAPE)
	check(SReplay.mode == SReplay.Mode.OFF and not _part("Bar").visible)


func test_a_text_field_keeps_its_keys():
	var field = LineEdit.new()
	add_child(field)
	field.grab_focus()
	await _key(KEY_SPACE)
	check_eq(SReplay.playback_rate, SReplay.Rate.FULL)


func test_a_theme_replaces_the_symbols():
	var icon = PlaceholderTexture2D.new()
	var theme = Theme.new()
	theme.set_icon("pause", "SReplayViewer", icon)
	_viewer.theme = theme
	await frames(2)
	check_eq(_part("Play").icon, icon)


func test_over_an_unchanged_game_it_takes_real_input_and_leaves_replayed_input():
	var center = _part("Play").get_global_rect().get_center()
	var layer = CanvasLayer.new()
	add_child(layer)
	_viewer.reparent(layer)
	_game.free()
	SReplay.stop()
	SReplay.record_game("res://engine/viewer/plain_game.tscn")
	await _new_scene()
	await ticks(10)
	await _key(KEY_SPACE)
	await _drag(center, center)
	await ticks(120)
	check_eq(get_tree().current_scene.presses, 2, "live")
	SReplay.stop()

	SReplay.play()
	await _new_scene()
	await ticks(50)
	check_eq(get_tree().current_scene.presses, 2, "replayed")
	check_eq(SReplay.playback_rate, SReplay.Rate.FULL)
	await _key(KEY_SPACE)
	check_eq(SReplay.playback_rate, SReplay.Rate.PAUSED)
	await _drag(center, center)
	check_eq(SReplay.playback_rate, SReplay.Rate.FULL)
	check_eq(get_tree().current_scene.presses, 2, "the real key and click")


func _check_at(tick):
	check_eq(SReplay.current_tick, tick, "the replay's tick")
	check_eq(_game.position.x, tick, "the game")
	check_eq(_part("Scrubber").value, tick, "the scrubber")


# Godot 4.4 has no `scene_changed`.
func _new_scene():
	var old = get_tree().current_scene.get_instance_id() if get_tree().current_scene else 0
	while get_tree().current_scene == null or get_tree().current_scene.get_instance_id() == old:
		await frames()
