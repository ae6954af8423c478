extends "debug_test.gd"
## ghost when, test, shrink, input and record.
# ghost
# linux
# godot 4.5


func test_when_gives_the_tick_and_never_takes_a_bad_expression_for_an_answer() -> void:
	var replay := record("bug.replay", BUGGY)
	check_eq(ghost_on_game(["when", replay, "shots == 2 and $Player.position.x > 0"]), 0)
	check_eq(objects(), [{tick = 30.0}])
	check_eq(ghost_on_game(["when", replay, "shots", "--watch"]), 0)
	check_eq(objects().map(func(it): return it.tick), [0.0, 10.0, 30.0, 50.0])
	check_eq(ghost_on_game(["when", replay, "SReplay.current_tick > 500"]), 1)
	for bad: String in ["$Plaeyr == null", "shoots == 2", "shots = 2"]:
		check_eq(ghost_on_game(["when", replay, bad]), 2, printed)


func test_a_test_fails_with_the_bug_and_leaves_its_run_and_passes_with_the_fix() -> void:
	record("tests/bug.replay", BUGGY)
	write("tests/bug.toml", 'expect = ["shots == 3"]\nnever = ["$Player.position.x > 500"]')
	var arguments := ["test", file("tests"), "--junit", file("report.xml")]
	check_eq(ghost_on_game(arguments), 1)
	check(BUG in objects()[0].failures[0], printed)
	check(FileAccess.file_exists(file("tests/bug.failed.replay")), "its run")
	check('failures="1"' in FileAccess.get_file_as_string(file("report.xml")), "the report")
	check(BUG in SReplay.run_test("user://tests/bug.replay"), "from a script")
	check_eq(ghost_on_game(arguments, ["--fixed"]), 0, printed)
	check(not FileAccess.file_exists(file("tests/bug.failed.replay")), "removed")
	for rule: Array in [
		['expect = ["shots == 4"]', "did not come to hold"],
		['never = ["shots == 2"]', "did after tick 30"],
		['never = ["$Plaeyr != null"]', "never had a node at $Plaeyr"],
		['expects = ["true"]', "line 1: unknown field"],
	]:
		write("tests/bug.toml", rule[0])
		check_eq(ghost_on_game(arguments, ["--fixed"]), 1)
		check(rule[1] in printed, printed)


func test_shrinking_leaves_three_shots_and_space() -> void:
	var replay := record("bug.replay", BUGGY)
	check_eq(ghost_on_game(["shrink", replay, "-o", file("short.replay")]), 0, printed)
	var result: Dictionary = objects()[0]
	check_eq([result.problem.id, result.steps.size(), result.replays], [BUG, 4, true], printed)
	check(result.tick < 40 and result.runs <= 40 and result.finished, printed)
	check_eq(ghost_on_game(["shrink", replay, "-o", file("none.replay")], ["--fixed"]), 1)
	check(not FileAccess.file_exists(file("none.replay")), "no file without the bug")


func test_shrinking_can_keep_a_later_problem_than_the_first() -> void:
	var replay := record("two.replay", BUGGY + "120 press 3")
	var arguments := ["shrink", replay, "-o", file("short.replay"), "--error"]
	check_eq(ghost_on_game(arguments + ["not a number"], ["--faults"]), 0, printed)
	check_eq([objects()[0].problem.kind, objects()[0].steps.size()], ["not_a_number", 1], printed)
	check_eq(ghost_on_game(arguments + ["range.gd:99"], ["--faults"]), 1)
	check("gives no error with range.gd:99" in printed, printed)


func test_ctrl_c_keeps_the_best_so_far_and_leaves_no_process() -> void:
	var replay := record("bug.replay", BUGGY)
	# This Godot notes each process, and interrupts the search as its sixth one starts.
	var script := '#!/bin/sh\necho $$ >>"$0.ids"\n[ $(wc -l <"$0.ids") = 6 ] && kill -INT $PPID\n'
	var program := write("godot.sh", script + 'exec "$GODOT" "$@"\n')
	FileAccess.set_unix_permissions(
		program, FileAccess.UNIX_READ_OWNER | FileAccess.UNIX_EXECUTE_OWNER
	)
	var arguments := ["shrink", replay, "-o", file("short.replay"), "-j", "1", "--godot", program]
	check_eq(ghost_on_game(arguments), 0, printed)
	var result: Dictionary = objects()[0]
	check_eq([result.problem.id, result.finished, result.replays], [BUG, false, null], printed)
	check(result.steps.size() < 9, "some steps are gone already")
	var ids := FileAccess.get_file_as_string(program + ".ids").split("\n", false)
	check_eq(ids.size(), 6, "no run follows")
	for id in ids:
		check(not DirAccess.dir_exists_absolute("/proc/" + id), "process " + id)
	check_eq(godot(["--sreplay-play=" + file("short.replay")]), 1)
	check("script error at tick %d: %s" % [result.tick, BUG] in printed, printed)


func test_input_comes_back_as_it_was_given() -> void:
	check_eq(ghost(["input", record("bug.replay", BUGGY)]), 0)
	var lines := Array(printed.strip_edges().split("\n"))
	check_eq(lines.slice(0, 2), ["boot " + RANGE, "seed 1"])
	check_eq(lines.slice(3), Array(BUGGY.strip_edges().split("\n")))


func test_a_crash_a_hang_a_lost_position_and_a_fall_each_have_a_clear_result() -> void:
	for fault: Array in [["1", "crash"], ["2", "hang"], ["3", "not_a_number"], ["4", "fall"]]:
		var replay := record("fault.replay", "20 press %s\n700 end" % fault[0])
		var arguments := ["shrink", replay, "-o", file("short.replay"), "--timeout", "3"]
		check_eq(ghost_on_game(arguments + ["--for", "0.01"], ["--faults"]), 0, printed)
		check_eq(objects()[0].problem.kind, fault[1], printed)


func test_what_only_a_window_can_do_fails_no_test() -> void:
	record("pasting/paste.replay", "5 press 5\n20 end")
	write("pasting/paste.toml", "")
	check_eq(ghost_on_game(["test", file("pasting")], ["--faults"]), 0, printed)


func test_the_clock_and_sounds_of_a_fed_run_follow_its_ticks() -> void:
	var replay := record("waiting.replay", "boot res://engine/debug/waiting.tscn\n200 end")
	for wait: Array in [["has_heard", 120], ["has_waited", 180]]:
		check_eq(ghost_on_game(["when", replay, wait[0]]), 0, printed)
		check_near(objects()[0].tick, wait[1], 3, wait[0])
