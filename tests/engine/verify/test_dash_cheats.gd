extends "dash_test.gd"
## More cheats with a copy of the game, and the warnings of laps that prove nothing.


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
