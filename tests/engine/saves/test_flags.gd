extends "../replay/replay_test.gd"
## Saves and streams under the flags, and as a game quits or crashes, each in a process of its own.
# linux

const SAVER := "res://engine/saves/saver.tscn"
const COLLISION := "res://engine/saves/collision.tscn"


func before_each() -> void:
	SReplay.record_scene(SAVER)
	await until_tick(6)
	SReplay.stop()
	SReplay.recording.save("user://run.replay")
	FileAccess.open("user://progress", FileAccess.WRITE).store_string("own")


func test_neither_flag_lets_a_scenes_replay_write_the_real_saves() -> void:
	for flag: String in ["--sreplay-play", "--sreplay-verify"]:
		check("saved" in _run([flag + "=user://run.replay"]), flag)
		check_eq(FileAccess.get_file_as_string("user://progress"), "own", flag)


func test_the_next_start_removes_the_sandbox_of_a_killed_replay() -> void:
	var sandboxes := OS.get_data_dir().path_join("ghost_replay/playing")
	_run(["--sreplay-play=user://run.replay", "--kill"])
	check_eq(_count_entries(sandboxes), 2, "a folder and its claim")
	check_eq(FileAccess.get_file_as_string("user://progress"), "own")
	_run([])
	check_eq(_count_entries(sandboxes), 0)


func test_a_stream_holds_the_tick_whose_contact_handler_crashed() -> void:
	for flag: String in ["--sreplay-record=user://crash.replay", "--record-scene"]:
		var printed := _run([flag], COLLISION)
		var recording := SReplay.Recording.new()
		check_eq(recording.load("user://crash.replay"), OK, flag)
		var crash := "crashed in tick %d" % (recording.max_tick - 1)
		check(crash in printed, "%s: %s in %s" % [flag, crash, printed])
		check(crash in _run(["--sreplay-play=user://crash.replay"], COLLISION), flag)


func test_a_game_that_quits_in_or_after_a_replay_saves_what_is_the_players_and_no_more() -> void:
	for flags: Array in [[], ["--stop"]]:
		DirAccess.remove_absolute("user://coins")
		var printed := _run(flags, "res://engine/saves/quitter.tscn")
		check(not "ERROR" in printed and not "WARNING" in printed, printed)
		var saves := ["user://progress", "user://coins"].map(FileAccess.get_file_as_string)
		check_eq(saves, ["own", "0"], str(flags))


func _count_entries(path: String) -> int:
	var folder := DirAccess.open(path)
	folder.include_hidden = true
	return folder.get_files().size() + folder.get_directories().size()


func _run(flags: Array, scene := SAVER) -> String:
	var project := ProjectSettings.globalize_path("res://")
	var arguments := ["--headless", "--path", project, "--fixed-fps", "60", "--quit-after", "60"]
	var output := []
	OS.execute(OS.get_environment("GODOT"), arguments + [scene, "--"] + flags, output, true)
	return output[0]
