extends EngineTest
# ghost
# display

const LEVEL := "res://engine/render/level.tscn"
const GREEN_SPOT := Vector2i(5, 105)

# The line of pixels in which the square is looked for.
var _row := 16
var _level := LEVEL


func after_each():
	_row = 16
	_level = LEVEL
	await stop_sounds()


# Renders a file, and returns the left edge of the level's red square in each frame.
func _render(file, size, exit_code = 0, game = "res://", options = ""):
	var folder = ProjectSettings.globalize_path("user://%s_frames" % file)
	DirAccess.make_dir_absolute(folder)
	for old in DirAccess.get_files_at(folder):
		DirAccess.remove_absolute(folder.path_join(old))
	var arguments = ["render", ProjectSettings.globalize_path("user://" + file)]
	arguments += ["--game", ProjectSettings.globalize_path(game), "-o", folder + "/out.png"]
	arguments += Array(options.split(" ", false))
	arguments += [
		"--size", "%dx%d" % [size.x, size.y], "--", "--rendering-driver", "opengl3", _level
	]
	var output = []
	check_eq(
		OS.execute(OS.get_environment("GHOST"), arguments, output, true), exit_code, str(output)
	)
	check_eq("desync at tick" in output[0], exit_code != 0, output[0])
	var edges = []
	for frame in DirAccess.get_files_at(folder):
		if frame.ends_with(".png"):
			var image = Image.load_from_file(folder.path_join(frame))
			check_eq(image.get_size(), size)
			var is_red = func(x): return image.get_pixel(x, _row).r > 0.9
			edges.append(range(size.x).find_custom(is_red))
	return edges


func _half_size():
	var width = ProjectSettings.get_setting("display/window/size/viewport_width")
	return Vector2i(width, ProjectSettings.get_setting("display/window/size/viewport_height")) / 2


func _check_walk(edges):
	check(edges.size() >= 18 and edges.size() <= 28, str(edges))
	check(not -1 in edges, "no frame is empty: " + str(edges))
	# The square goes 10 pixels a tick, which is 5 at half the size.
	check_near(edges[15] - edges[5], 50, 1.0, str(edges))


# The level hums from its fifth tick on. Movie Maker writes a header of 44 bytes and 32-bit samples.
func _check_sound(file):
	var samples = FileAccess.get_file_as_bytes("user://%s_frames/out.wav" % file).slice(44)
	var first_sound = Array(samples.to_int32_array()).find_custom(
		func(it): return abs(it) > 1 << 24
	)
	check_near(first_sound / (2 * 48000.0), 5 / 60.0, 3 / 60.0, "seconds until the hum")


func test_a_replay_becomes_one_frame_a_tick_at_the_size_asked_for():
	SReplay.record_scene(LEVEL)
	await ticks(22)
	SReplay.stop()
	check_eq(SReplay.recording.save("user://walk.replay"), OK)
	get_tree().unload_current_scene()
	_check_walk(_render("walk.replay", _half_size()))
	_check_sound("walk.replay")


func test_a_replay_that_desyncs_is_written_and_says_so():
	SReplay.record_scene(LEVEL)
	await ticks(10)
	SReplay.check(&"only while recording", 1)
	await ticks(12)
	SReplay.stop()
	check_eq(SReplay.recording.save("user://other.replay"), OK)
	get_tree().unload_current_scene()
	_check_walk(_render("other.replay", _half_size(), 1))


func _save_clip(file):
	var level = load(_level).instantiate()
	var recorder = GhostRecorder.new()
	recorder.scope = GhostRecorder.SCOPE_SCENE
	level.add_child(recorder)
	add_child(level)
	recorder.start()
	await ticks(22)
	check_eq(recorder.stop().save("user://" + file), OK)


func test_a_clip_becomes_a_video_too():
	await _save_clip("walk.ghost")
	_check_walk(_render("walk.ghost", _half_size()))
	_check_sound("walk.ghost")


func test_a_game_with_viewport_stretch_keeps_its_own_viewport():
	DirAccess.make_dir_absolute("user://game")
	for part in [".godot", "addons", "engine", "harness"]:
		DirAccess.open("user://game").create_link(
			ProjectSettings.globalize_path("res://" + part), part
		)
	var settings = ConfigFile.new()
	settings.load("res://project.godot")
	settings.set_value("display", "window/stretch/mode", "viewport")
	settings.save("user://game/project.godot")
	await _save_clip("stretched.ghost")
	_check_walk(_render("stretched.ghost", _half_size(), 0, "user://game"))


func _save_replays():
	for kind in ["scene", "game"]:
		SReplay.call("record_" + kind, _level)
		await ticks(80)
		SReplay.stop()
		check_eq(SReplay.recording.save("user://%s.replay" % kind), OK)
	get_tree().unload_current_scene()


func _has_interface(file):
	var image = Image.load_from_file("user://%s_frames/out00000002.png" % file)
	return image.get_pixelv(GREEN_SPOT).g > 0.9


func test_a_stretch_of_a_replay_at_another_speed_and_frame_rate():
	await _save_replays()
	for file in ["scene.replay", "game.replay"]:
		var edges = _render(
			file, _half_size(), 0, "res://", "--from 0.5 --to 0.9 --speed 2 --fps 30"
		)
		check_eq(edges, [150, 170, 190, 210, 230, 250, 270], file)
		check(_has_interface(file))
		var sound = FileAccess.get_file_as_bytes("user://%s_frames/out.wav" % file)
		check_eq(sound.size(), 44 + 7 * 1600 * 8)


func test_a_stretch_of_a_clip_in_slow_motion():
	await _save_clip("slow.ghost")
	var options = "--from 0.1 --to 0.2 --speed 0.2 --fps 30"
	var edges = _render("slow.ghost", _half_size(), 0, "res://", options)
	check_near(edges.size(), 15, 1, str(edges))
	check_near(edges[0], 32, 6, str(edges))
	check_near(edges[11] - edges[10], 2, 0.1, "between two ticks: " + str(edges))
	check(_has_interface("slow.ghost"))


func test_the_camera_follows_a_node_and_the_interface_is_left_out():
	await _save_replays()
	await _save_clip("followed.ghost")
	_row = _half_size().y / 2 + 5
	for file in ["game.replay", "followed.ghost"]:
		var edges = _render(file, _half_size(), 0, "res://", "--to 0.2 --follow Walker --hide-ui")
		check(edges.slice(1).all(func(it): return it == _half_size().x / 2), str(edges))
		check(not _has_interface(file), file)


# The crate is behind the level's own camera.
func test_the_camera_follows_a_node_in_3d():
	_level = "res://engine/render/level_3d.tscn"
	await _save_replays()
	await _save_clip("crate.ghost")
	_row = _half_size().y / 2
	for file in ["game.replay", "crate.ghost"]:
		var edges = _render(file, _half_size(), 0, "res://", "--to 0.1 --follow Crate")
		check_near(edges[-1], _half_size().x / 2 - _half_size().y / 15, 4, str(edges))
