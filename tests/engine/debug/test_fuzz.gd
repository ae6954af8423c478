extends "debug_test.gd"
## ghost fuzz, from a menu to a bug.
# ghost
# linux
# godot 4.5


func test_it_gets_through_the_menu_finds_the_bug_and_starts_no_program() -> void:
	var arguments := ["fuzz", "--scene", "res://engine/debug/lobby.tscn", "-o", file("found")]
	arguments += ["--seed", "1", "--jobs", "1", "--runs", "12", "--shrink-for", "3600"]
	# No limit is in seconds, so the search is the same on a machine of any speed.
	arguments += ["--timeout", "3600"]
	check_eq(ghost_on_game(arguments, [file("opened")]), 1, printed)
	var found: Dictionary = objects()[0]
	check_eq([found.problem.id, found.replays], [BUG, true], printed)
	check_eq(found.steps.size(), 5, "the button, three shots and Space")
	check(FileAccess.file_exists(found.file), found.file)
	var summary: Dictionary = objects()[-1]
	check_eq([summary.problems, summary.scenes.reached], [1.0, 2.0], printed)
	check("res://engine/replay/arena.tscn" in summary.unreached, "what was not reached is named")
	check(not DirAccess.dir_exists_absolute(file("opened")), "no program ran")
