extends "debug_test.gd"
## Errors and prints in a recording, in its playback and in a verdict.
# ghost
# linux
# godot 4.5


func test_an_error_is_kept_with_its_tick_and_line_and_fails_playback_and_verification() -> void:
	var replay := record("bug.replay", BUGGY)
	ghost(["info", replay, "--json"])
	var errors: Array = objects()[0].replay.errors
	check_eq(errors.map(func(it): return [it.tick, "%s:%d" % [it.file, it.line]]), [[100.0, BUG]])
	check_eq(godot(["--sreplay-play=" + replay]), 1)
	check("SReplay: script error at tick 100: " + BUG in printed, printed)
	check("checks matched; a script error was raised" in printed, printed)
	var game := ProjectSettings.globalize_path("res://")
	check_eq(ghost(["verify", replay, "--game", game]), 1)
	check_eq([objects()[0].verdict, objects()[0].errors[0].id], ["script_error", BUG])


func test_the_debugger_stops_in_the_games_own_code() -> void:
	var play := "--sreplay-play=" + record("bug.replay", BUGGY)
	for stop: Array in [
		["--sreplay-break=error", BUG],
		["--sreplay-break=60", "range.gd:12"],
		["--sreplay-break-when=shots == 2", "range.gd:12"],
	]:
		godot([play, stop[0]], ["-d"])
		check("Reason: 'Breakpoint'" in printed and stop[1] in printed, printed)
	check("holds after tick 30" in printed, printed)
	godot([play, "--sreplay-break=error"], ["--quit-after", "200"])
	check("paused at tick 100" in printed, printed)


func test_the_games_own_words_and_this_machines_paths_do_not_travel() -> void:
	get_tree().current_scene = null
	SReplay.record_game(RANGE)
	while SReplay.current_tick < 3:
		await ticks()
	expect_error("the token is secret")
	expect_error("Couldn't open directory")
	print("a private print")
	push_error("the token is secret")
	DirAccess.get_files_at(file("missing"))
	await ticks(2)
	SReplay.stop()
	SReplay.recording.save(file("run.replay"))
	ghost(["info", file("run.replay")])
	check("a private print" in printed and "the token is secret" in printed, printed)
	OS.set_environment("GHOST_REPLAY_PRIVATE_FOLDER", file("elsewhere"))
	ghost(["info", file("run.replay"), "--json"])
	OS.unset_environment("GHOST_REPLAY_PRIVATE_FOLDER")
	var entries: Array = objects()[0].replay.log
	check_eq(entries.map(func(it): return it.kind), ["scene", "error", "error"], printed)
	check_eq(entries[1].text, "")
	check('"user://missing"' in entries[2].text, printed)
	get_tree().unload_current_scene()


func test_a_seed_gives_the_same_numbers() -> void:
	var scene := "res://engine/debug/waiting.tscn"
	var luck := func(seed_flag: String) -> String:
		godot(["--sreplay-record=" + file("run.replay"), seed_flag], ["--quit-after", "20", scene])
		ghost_on_game(["when", file("run.replay"), "luck", "--watch"])
		return objects()[0].value
	var first: String = luck.call("--sreplay-seed=7")
	check_eq(luck.call("--sreplay-seed=7"), first)
	check(luck.call("--sreplay-seed=8") != first, "another seed")


func test_listening_again_after_a_return_to_the_tree_leaves_no_object() -> void:
	var counts := []
	for _visit in 3:
		SReplay.record()
		await ticks(2)
		SReplay.stop()
		get_tree().root.remove_child(SReplay)
		get_tree().root.add_child(SReplay)
		await frames(2)
		counts.append(Performance.get_monitor(Performance.OBJECT_COUNT))
	check_eq(counts[2], counts[1])
