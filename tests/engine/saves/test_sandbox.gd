extends "sandbox_test.gd"
## A sandbox on a system where user:// can move.


func test_the_function_that_called_play_saves_for_real_between_its_awaits() -> void:
	await record_scene(_save_everywhere, 12)
	_write("await", "own")
	SReplay.play()
	_write("at_once", "changed")
	await frames(8)
	_write("later", "changed")
	check_eq(_read("await"), "own")
	SReplay.stop()
	check_eq(["at_once", "later", "await"].map(_read), ["changed", "changed", "own"])


func test_saved_project_settings_keep_the_projects_own_user_folder() -> void:
	var setting := "application/config/custom_user_dir_name." + Engine.get_architecture_name()
	var saved := ProjectSettings.globalize_path("user://saved.godot")
	ProjectSettings.set_setting("application/config/use_custom_user_dir", true)
	ProjectSettings.set_setting(setting, "per_platform")
	var own_folder := OS.get_user_data_dir()
	var build := func(level):
		level.note(OS.get_user_data_dir())
		ProjectSettings.save_custom(saved)
	await record_scene(build, 2)
	check((await play_scene())[0][1] != own_folder, "a sandbox")
	var text := FileAccess.get_file_as_string(saved)
	check("per_platform" in text and "Callable" not in text and "playing" not in text, text)
	check_eq(OS.get_user_data_dir(), own_folder)
	ProjectSettings.set_setting(setting, null)
	ProjectSettings.set_setting("application/config/use_custom_user_dir", false)


func test_a_replay_changes_no_save_in_the_project_or_by_its_full_path() -> void:
	var in_project := "res://.godot/saved_by_%d" % OS.get_process_id()
	var paths := [ProjectSettings.globalize_path("user://by_path")]
	for path: String in paths + ([in_project] if OS.has_feature("editor") else []):
		var build := func(level):
			level.note(FileAccess.get_file_as_string(path + ".txt"))
			FileAccess.open(path + ".txt", FileAccess.WRITE).store_string("game")
			level.note(FileAccess.get_file_as_string(path + ".txt"))
			ConfigFile.new().save(path + ".cfg")
			ResourceSaver.save(Curve.new(), path + ".tres")
			DirAccess.open(path.get_base_dir()).remove(path.get_file() + ".old")
		var files := [".txt", ".cfg", ".tres", ".old"].map(func(it): return path + it)
		await record_scene(func(_level): pass, 2)
		for file: String in files:
			FileAccess.open(file, FileAccess.WRITE).store_string("own")
		Workshop.build = build
		check_eq(await play_scene(), [[0, "own"], [0, "game"]], path)
		check_eq(files.map(FileAccess.get_file_as_string), ["own", "own", "own", "own"], path)
		files.map(DirAccess.remove_absolute)


func test_a_small_pack_stays_in_reach_when_the_recording_never_saw_it() -> void:
	await record_game(func(level): level.note(_read("packs/more.pck")), 2, true)
	DirAccess.make_dir_absolute("user://packs")
	_write("packs/more.pck", "levels")
	check_eq(await play_scene(), [[0, "levels"]])
	SReplay.stop()
	DirAccess.remove_absolute("user://packs/more.pck")


func test_a_large_file_is_named_and_not_copied_but_a_pack_stays_in_reach() -> void:
	for file: String in ["world.bin", "levels.pck"]:
		_write(file, "x".repeat(2 << 20))
	var build := func(level):
		level.note(["world.bin", "levels.pck"].map(func(it): return _read(it).length()))
	await record_scene(build, 2)
	ProjectSettings.set_setting("ghost_replay/replay/max_copied_user_files_mib", 1)
	expect_error('does not see 1 of the files of user://, such as "world.bin"')
	check_eq((await play_scene())[0][1], [0, 2 << 20])
	check_eq(_read("levels.pck").length(), 2 << 20, "the real pack is still there")
	ProjectSettings.set_setting("ghost_replay/replay/max_copied_user_files_mib", null)
