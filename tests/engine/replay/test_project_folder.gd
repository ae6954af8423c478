extends "workshop_test.gd"
## Changed scripts are laid over res:// as a pack, which must not make that read-only.


func test_a_recorded_game_makes_lists_and_removes_folders_in_its_project() -> void:
	var folder := "res://.mods_%d" % OS.get_process_id()
	var build := func(level):
		level.note(DirAccess.make_dir_recursive_absolute(folder.path_join("empty")))
		var opened := DirAccess.open(folder)
		level.note([opened.get_current_dir(), opened.get_directories()])
		level.note([opened.remove("empty"), DirAccess.remove_absolute(folder)])
	var live := await record_game(build, 2)
	var expected := [OK, [folder, PackedStringArray(["empty"])], [OK, OK]]
	check_eq(live.map(func(it): return it[1]), expected)
	check_eq(DirAccess.open("res://").get_current_dir(), "res://")


func test_a_replay_removes_no_file_of_the_project() -> void:
	var path := "res://.kept_%d" % OS.get_process_id()
	var remove := func(_level):
		DirAccess.remove_absolute(path)
		DirAccess.open("res://").remove(path.get_file())
	await record_game(remove, 2)
	FileAccess.open(path, FileAccess.WRITE).close()
	await play_scene()
	SReplay.stop()
	check(FileAccess.file_exists(path))
	await frames(2)
	SReplay.call_with_real_saves(func(): DirAccess.remove_absolute(path))
	check(not FileAccess.file_exists(path))
