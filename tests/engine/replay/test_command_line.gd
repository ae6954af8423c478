extends "replay_test.gd"
## --sreplay-record and --sreplay-play, each in a process of its own.
# timeout: 180

var _output := []


func test_a_game_plays_back_at_other_frame_rates() -> void:
	check_eq(_run(60, ["--sreplay-record=user://run.replay", "--diary=user://live"]), 0, "recorded")
	var live: Array = FileAccess.open("user://live", FileAccess.READ).get_var()
	check(live[-1][2] is Dictionary, "the run reached the arena")
	for fps in [11, 200]:
		# A replay has a user:// of its own.
		var diary := ProjectSettings.globalize_path("user://played_%d" % fps)
		check_eq(_run(fps, ["--sreplay-play=user://run.replay", "--diary=" + diary]), 0, "played")
		check_same(FileAccess.open(diary, FileAccess.READ).get_var(), live, "%d fps" % fps)
		check("desync" not in _output[0], _output[0])


func test_a_key_that_is_pressed_while_the_game_starts_is_no_new_press_on_the_first_tick() -> void:
	_run(60, ["--sreplay-record=user://run.replay", "--diary=user://live", "--jump-while-loading"])
	var live: Array = FileAccess.open("user://live", FileAccess.READ).get_var()
	var diary := ProjectSettings.globalize_path("user://played")
	check_eq(_run(60, ["--sreplay-play=user://run.replay", "--diary=" + diary]), 0, "played")
	check_same(FileAccess.open(diary, FileAccess.READ).get_var(), live, "history")


func test_a_killed_game_leaves_a_file_that_holds_its_last_tick() -> void:
	_run(60, ["--sreplay-record=user://crash.replay", "--kill-at=500"])
	var recording := SReplay.Recording.new()
	check_eq(recording.load("user://crash.replay"), OK)
	check(recording.is_incomplete(), "marked incomplete")
	check_eq(recording.max_tick, 500, "the 500th tick had begun")
	check_eq(_run(30, ["--sreplay-play=user://crash.replay"]), 0)
	check("is incomplete" in _output[0] and "checks matched" in _output[0], _output[0])


func test_cards_dealt_right_after_randomize_come_again() -> void:
	for scene in ["dealer", "inline_dealer"]:
		var hands := []
		for flag in ["record", "play", "record"]:
			var printed := _run_scene(scene, "--sreplay-%s=user://deal.replay" % flag)
			hands.append(printed.get_slice("hand:", 1).get_slice("\n", 0))
		check(hands[0] and hands[0] == hands[1] and hands[0] != hands[2], str(hands))


func test_a_static_variable_is_checked() -> void:
	_run_scene("pendulum", "--sreplay-record=user://swing.replay")
	check("checks matched" in _run_scene("pendulum", "--sreplay-play=user://swing.replay"))
	OS.set_environment("PENDULUM_SWINGS_TWICE", "1")
	var printed := _run_scene("pendulum", "--sreplay-play=user://swing.replay")
	OS.unset_environment("PENDULUM_SWINGS_TWICE")
	check("desync" in printed and "res://engine/replay/pendulum.gd:swings" in printed, printed)


func test_the_trace_shows_hooks_and_their_requests() -> void:
	_run(60, ["--sreplay-record=user://run.replay", "--diary=user://live"])
	check("SReplay trace" not in _output[0], "only if asked for")
	check_eq(_run(60, ["--sreplay-play=user://run.replay", "--sreplay-trace"]), 0)
	var tick: String = _output[0].get_slice("tick 19: TickEnds", 1).get_slice("tick 21:", 0)
	check("Inject(Key { physical_keycode: 68" in tick and "TickBegins" in tick, tick)


func test_a_bad_file_ends_the_game_with_the_cause() -> void:
	check_eq(_run(60, ["--sreplay-play=user://missing.replay"]), 1)
	check("was not found" in _output[0], _output[0])


func _run(fps: int, user_arguments: Array) -> int:
	var project := ProjectSettings.globalize_path("res://")
	var arguments := ["--headless", "--path", project, "--fixed-fps", str(fps)]
	arguments += ["--quit-after", "5000", "res://engine/replay/menu.tscn", "--"]
	_output.clear()
	return OS.execute(OS.get_environment("GODOT"), arguments + user_arguments, _output, true)


## Runs a scene of this folder for half a second, and returns what it prints.
func _run_scene(scene: String, flag: String) -> String:
	var arguments := ["--headless", "--path", ProjectSettings.globalize_path("res://")]
	arguments += ["--fixed-fps", "60", "--quit-after", "30", "res://engine/replay/%s.tscn" % scene]
	var output := []
	OS.execute(OS.get_environment("GODOT"), arguments + ["--", flag], output, true)
	return output[0]
