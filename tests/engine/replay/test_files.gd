extends "replay_test.gd"
## Damaged and foreign replays, and window sizes.


class Aimer:
	extends Node2D
	var points := []

	func _sreplay_input(event: InputEvent) -> void:
		if event is InputEventMouseButton:
			points.append([event.position, SReplay.get_global_mouse_position()])


func test_a_damaged_file_is_refused_and_the_recording_stays() -> void:
	hold_key(KEY_D, 2, 8)
	await record_arena(10)
	var recording := SReplay.recording
	var bytes := recording.save_to_buffer()
	for at in bytes.size():
		var altered := bytes.duplicate()
		altered[at] ^= 0x10
		check(recording.load_from_buffer(altered) != OK, "byte %d altered" % at)
		check(recording.load_from_buffer(bytes.slice(0, at)) != OK, "cut at %d" % at)
	check("cut short" in recording.get_error_message(), recording.get_error_message())
	check_eq(recording.load("user://missing.replay"), ERR_FILE_NOT_FOUND)
	check_eq(recording.save_to_buffer(), bytes, "what it holds")


func test_a_replay_opens_only_scenes_that_the_project_allows() -> void:
	await record_arena(3)
	var setting := "ghost_replay/replay/allowed_scenes"
	ProjectSettings.set_setting(setting, PackedStringArray(["res://levels/*"]))
	expect_error("does not allow a replay to open")
	check_eq(SReplay.play(), ERR_UNAUTHORIZED)
	ProjectSettings.set_setting(setting, null)
	ResourceSaver.save(load(ARENA).duplicate(), "user://outside.tscn")
	expect_error("does not allow a replay to open")
	check_eq(SReplay.record_scene("user://outside.tscn"), ERR_UNAUTHORIZED)
	check_eq(SReplay.mode, SReplay.Mode.OFF)


func test_a_main_scene_among_the_addons_may_be_opened() -> void:
	const SETTING := "application/run/main_scene"
	const SCENE := "res://addons/some_demo/demo.tscn"
	var scene: PackedScene = load(ARENA).duplicate()
	scene.take_over_path(SCENE)
	var own: Variant = ProjectSettings.get_setting(SETTING)
	expect_error("does not allow a replay to open")
	check_eq(SReplay.record_scene(SCENE), ERR_UNAUTHORIZED)
	ProjectSettings.set_setting(SETTING, SCENE)
	check_eq(SReplay.record_scene(SCENE), OK)
	await until_tick(2)
	ProjectSettings.set_setting(SETTING, own)


func test_playing_says_what_differs() -> void:
	await record_arena(3)
	check_eq(SReplay.recording.get_differences(), PackedStringArray())
	ProjectSettings.set_setting("application/config/version", "2.0")
	InputMap.add_action(&"dash")
	expect_error('the game version was "" and is now "2.0"; the action "dash" is new')
	await play_scene()
	InputMap.erase_action(&"dash")
	ProjectSettings.set_setting("application/config/version", "")


func test_without_snapshots_the_last_seconds_are_sought_to() -> void:
	var live := await record_arena(100)
	check_eq(SReplay.save_last("user://last.replay", 0.5), OK)
	check_eq(SReplay.recording.load("user://last.replay"), OK)
	SReplay.play()
	await SReplay.seek_finished
	check_same(get_tree().current_scene.history, live.slice(0, 70), "history")


func test_the_mouse_lands_on_the_same_point_in_another_window_size() -> void:
	var root := get_tree().root
	root.content_scale_mode = Window.CONTENT_SCALE_MODE_CANVAS_ITEMS
	root.content_scale_size = Vector2i(900, 500)
	root.size = Vector2i(1280, 720)
	var aimer := Aimer.new()
	add_child(aimer)
	cues[3] = [Devices.motion(Vector2(641, 333), Vector2(7, 0))]
	cues[5] = [Devices.click(Vector2(641, 333), true)]
	SReplay.record()
	await until_tick(10)
	stop_and_reload()
	var live := aimer.points.duplicate()
	check_near(live[0][0], Vector2(450.7, 231.0), 0.5, "stretched")
	aimer.points.clear()
	root.size = Vector2i(1920, 1080)
	SReplay.play()
	Input.parse_input_event(Devices.motion(Vector2(5, 5), Vector2.ONE))
	await SReplay.playback_finished
	check_eq(aimer.points, live)
	root.content_scale_mode = Window.CONTENT_SCALE_MODE_DISABLED
