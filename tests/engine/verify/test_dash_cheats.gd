extends "dash_test.gd"
## More cheats with a copy of the game, and the warnings of laps that prove nothing.
# forge


func test_a_strict_lap_with_a_pause_is_refused_though_its_file_is_silent() -> void:
	await dash("strict")
	check_eq(verify(LAP).verdict, "verified")
	Dash.ignores_rules = true
	var menu := func():
		await frames(1)
		get_tree().paused = true
		await frames(2)
		get_tree().paused = false
	for pause: Callable in [pause_often.bind(1), menu]:
		await dash("strict", pause)
		var report := verify(LAP)
		check_eq([report.verdict, report.get("key")], ["wrong_claim", "finish"], str(report))


func test_a_flood_of_presses_is_refused() -> void:
	await dash("plain", func(): range(300).map(func(_press): tap(KEY_ENTER)))
	check_eq(verify(LAP).verdict, "impossible_input")


func test_the_verdict_says_which_board_a_lap_belongs_on() -> void:
	await dash("plain")
	var report := verify(LAP)
	check_eq(
		["scene", "level_id", "kind", "lap_count"].map(func(field): return report[field]),
		["res://engine/verify/dash_plain.tscn", "engine/verify/dash_plain", "standing", 1.0]
	)


func test_motion_in_frames_is_reported_as_it_is_recorded_and_proves_no_time() -> void:
	expect_error("can never be verified: the character moves in _process")
	await dash("frames")
	check(verify(LAP).verdict != "verified")


func test_steering_by_input_is_reported_as_it_is_recorded() -> void:
	expect_error("can never be verified: a script polls Input")
	await dash("direct", hold.bind(&"ui_right", 10))
	check_eq(verify(LAP).verdict, "desync")


func test_a_capture_that_the_project_does_not_allow_is_reported_as_it_is_recorded() -> void:
	expect_error('can never be verified: a cheat could choose the value of SReplay.capture("luck")')
	await dash("luck")
	check_eq(verify(LAP).verdict, "unverifiable")


func test_a_recording_that_began_after_its_scene_is_reported() -> void:
	SReplay.record()
	var level: Dash = load("res://engine/verify/dash_plain.tscn").instantiate()
	add_child(level)
	expect_error("can never be verified: the replay does not start with its scene")
	await level.race.lap_finished


func test_steering_by_the_edges_of_input_alone_is_reported_as_it_is_recorded() -> void:
	expect_error("can never be verified: a script polls Input.is_action_just_pressed()")
	await dash("edges", tap.bind(KEY_ENTER))
	check_eq(verify(LAP).verdict, "desync")


func test_a_sound_whose_end_the_game_awaits_is_reported_as_it_is_recorded() -> void:
	expect_error("can never be verified: a cheat could choose when a sound emits finished")
	await dash("sound", func(): pass, SReplay.record_game)
	check("AudioStreamPlayer.finished" in verify(LAP).reason)


func test_a_boost_by_the_clock_lasts_no_longer_in_a_fast_verifier() -> void:
	Dash.ignores_rules = true
	check(await dash("clock") < 0.6, "the cheat's boost never ends")
	check_eq(verify(LAP).verdict, "desync")


func test_no_timer_and_no_node_runs_in_ticks_that_a_file_keeps_from_the_clock() -> void:
	for habit: String in ["stun", "always"]:
		var time := await dash(habit)
		var report := _verify_forged("skips")
		check_eq(report.verdict, "verified", str(report))
		check_near(report.get("time", NAN), time, 1e-9)


func test_an_older_edition_shortens_no_stun() -> void:
	var time := await dash("stun")
	check_near(_verify_forged("edition").get("time", NAN), time, 1e-9)


func test_a_rewound_lap_is_verified_as_such_whatever_its_file_says() -> void:
	var go_back := func():
		await ticks(25)
		await hold(&"ui_left", 2)
	var time := await dash("rewind", go_back)
	var lap := GhostData.new()
	lap.load(LAP)
	check_eq(lap.metadata.get("rewound"), true)
	lap.metadata = {}
	lap.save(LAP)
	var report := verify(LAP)
	check_eq([report.verdict, report.get("rewound")], ["verified", true], str(report))
	check_near(report.get("time", NAN), time, 1e-9)
	check_near(time, Dash.LENGTH / 119.0, 0.02, "the ticks that were taken back are driven again")


func test_a_slice_of_a_lap_proves_no_time_with_the_laps_replay() -> void:
	await dash("plain")
	var lap := GhostData.new()
	lap.load(LAP)
	var half := lap.slice(0.5)
	half.replay = lap.replay
	half.save(LAP)
	check_eq(verify(LAP).verdict, "wrong_claim")


func _verify_forged(what: String) -> Dictionary:
	var path := ProjectSettings.globalize_path(LAP)
	check_eq(OS.execute(OS.get_environment("FORGE"), [what, path, path]), 0)
	return verify(LAP)
