extends "race_test.gd"
# run: --fixed-fps 60
# run: --fixed-fps 15


func test_gates_count_only_in_order() -> void:
	var course := open({gate_count = 2})
	await course.start()
	await ticks(30)
	check_eq([-1, 1, 0, 0].map(course.race.pass_gate), [false, false, true, false])
	check_eq(course.race.get_next_gate(), 1)
	check(not course.race.finish_lap(), "a gate is missing")
	check_eq([course.voids, course.finishes], [["missed_gate"], []])
	check_eq(course.race.get_lap_time(), 0.5, "the void lap keeps its time")
	check(not course.race.pass_gate(1) and not course.race.finish_lap(), "no lap runs")


func test_a_lap_needs_active_time() -> void:
	var course := open()
	await course.start()
	course.race.add_penalty(3.0)
	check(not course.race.finish_lap())
	check_eq(course.voids, ["no_time"])


func test_casual_rules_stop_the_clock_in_a_pause_and_keep_respawns() -> void:
	var course := open()
	await course.lap(120)
	await course.start()
	await ticks(30)
	var before: Vector2 = course.puppet.position
	await pause_for(120)
	check_eq(course.puppet.position, before, "the ghost is still")
	course.runner.position.x = -5000.0
	course.recorder.mark_teleport()
	course.race.add_penalty(0.5)
	course.race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	await ticks(30)
	check(course.race.finish_lap())
	check_eq(course.finishes[1], [1.5, true])
	check_eq(course.race.get_best().duration, 1.0)


func test_a_race_that_runs_through_pauses_keeps_its_recorders_time() -> void:
	var course := open({process_mode = PROCESS_MODE_ALWAYS})
	await course.start()
	await ticks(30)
	await pause_for(20)
	course.race.finish_lap()
	check_eq(course.finishes, [[0.5, true]])


func test_faults_void_any_lap_and_spare_the_best() -> void:
	var faults := {
		late_start = _stall_recorder,
		clock_backwards = func(course): course.recorder.start(),
		bad_pose = func(course): course.runner.position.y = NAN,
		target_replaced = func(course): course.recorder.target_path = ^"../Puppet",
		level_changed = _change_level_and_back,
		cut_the_corner = func(course): course.race.invalidate_lap("cut_the_corner"),
		invalidated = func(course): course.race.invalidate_lap(),
	}
	for reason: String in faults:
		var course := open({save_directory = "user://" + reason})
		await course.lap(60)
		await _lap_with(course, faults[reason])
		check_eq(course.voids, [reason])
		check_eq(course.race.get_void_reason(), reason)
		check_eq([course.finishes.size(), course.best_time()], [1, 1.0], reason)
		course.queue_free()


func test_a_freed_target_voids_the_lap() -> void:
	for fixed: bool in [false, true]:
		var course := open({fixed_memory = fixed})
		await _lap_with(course, func(it): it.runner.free())
		check_eq(course.voids, ["target_replaced"])


func test_a_full_recorder_voids_the_lap_but_not_its_clock() -> void:
	var course := open()
	course.recorder.max_duration = 0.25
	check(not await course.lap(30))
	check_eq([course.voids, course.race.get_lap_time()], [["buffer_full"], 0.5])


func test_each_strict_rule_has_its_own_switch() -> void:
	var mishaps := [
		[GhostRace.CHECK_JUMP, "impossible_jump", func(course): course.runner.position.y = 900.0],
		[GhostRace.CHECK_TELEPORT, "teleport", _recover],
		[GhostRace.CHECK_PENALTY, "penalty", func(course): course.race.add_penalty(1.0)],
		[GhostRace.CHECK_PAUSE, "pause", func(_course): await pause_for(3)],
		[GhostRace.CHECK_PAUSE, "pause", func(course): course.race.menu_open = true],
		[GhostRace.CHECK_FOCUS, "focus_lost", _lose_focus],
	]
	for mishap: Array in mishaps:
		for checks: int in [mishap[0], 63 & ~mishap[0]]:
			var course := open({rules = STRICT, strict_checks = checks})
			await _lap_with(course, mishap[2])
			check_eq(course.voids, [mishap[1]] if checks == mishap[0] else [], mishap[1])
			check_eq(course.finishes.size(), 1 - course.voids.size())
			course.queue_free()


func test_a_hitch_is_by_the_wall_clock() -> void:
	for checks: int in [GhostRace.CHECK_HITCH, 63 & ~GhostRace.CHECK_HITCH]:
		var course := open({rules = STRICT, strict_checks = checks, max_hitch = NO_TIME})
		await course.lap(5)
		check_eq(course.voids, ["hitch"] if checks == GhostRace.CHECK_HITCH else [])


func test_a_teleport_to_the_grid_before_the_start_is_not_part_of_the_lap() -> void:
	var course := open({rules = STRICT})
	await ticks(1)
	_recover(course)
	course.race.start_lap()
	await ticks(10)
	check(course.race.finish_lap())


func test_a_recovery_on_the_finishing_tick_counts() -> void:
	var course := open({rules = STRICT})
	await course.start()
	await ticks(10)
	_recover(course)
	check(not course.race.finish_lap())


func test_slow_motion_is_game_time() -> void:
	var course := open({rules = STRICT})
	await frames(1)
	Engine.time_scale = 0.3
	await frames(1)
	await course.lap(47)
	Engine.time_scale = 1.0
	await frames(1)
	check_near(course.finishes[0][0], 47 * 0.3 / 60.0, 1e-6)
	check_eq(course.race.get_lap_time(), course.finishes[0][0])


func test_fixed_memory_makes_a_ghost_without_the_recorder() -> void:
	var course := open({fixed_memory = true}, true)
	course.runner.rotation.y = 1.0
	await course.start(10.0)
	await ticks(95)
	check(not course.recorder.is_recording())
	check(course.race.finish_lap())
	var best := course.race.get_best()
	check_eq(best.duration, 95 / 60.0)
	check_near(best.sample_transform_3d(best.duration), course.runner.transform, 0.04)


func test_misuse_names_the_node_and_the_remedy() -> void:
	var course := open({recorder_path = ^""})
	expect_error('/Race": recorder_path does not lead to a GhostRecorder')
	check(not await course.lap(5))
	check_eq(course.voids, ["late_start"])
	expect_error("a penalty of -1 s was ignored")
	course.race.add_penalty(-1.0)
	expect_error("7 is not a source")
	course.race.source = 7
	check_eq(course.race.source, BEST)


func test_every_handler_can_call_back_and_signals_stay_in_order() -> void:
	var course := open({gate_count = 1})
	var race := course.race
	var heard := []
	race.lap_started.connect(func(): race.get_gap())
	race.gate_passed.connect(func(_index, _time, _gap): race.finish_lap())
	race.best_changed.connect(func(data): check_eq(race.get_best(), data))
	race.lap_finished.connect(func(_time, _is_best): race.start_lap())
	race.lap_invalidated.connect(func(_reason): race.reset())
	race.ghosts_changed.connect(func(): race.ghost_visible = race.get_best() != null)
	for event: String in ["gate_passed", "lap_finished", "lap_started", "lap_invalidated"]:
		var count: int = {gate_passed = 3, lap_finished = 2, lap_invalidated = 1}.get(event, 0)
		var hear := func(): heard.append(event)
		race.connect(event, hear.unbind(count) if count > 0 else hear)
	await course.start()
	await ticks(5)
	race.pass_gate(0)
	race.invalidate_lap()
	check_eq(
		heard, ["lap_started", "gate_passed", "lap_finished", "lap_started", "lap_invalidated"]
	)
	check(not race.is_running() and race.get_best() == null)


func _lap_with(course: Course, mishap: Callable) -> void:
	await course.start()
	await ticks(10)
	await mishap.call(course)
	await ticks(10)
	course.race.finish_lap()


func _stall_recorder(course: Course) -> void:
	course.recorder.process_mode = PROCESS_MODE_DISABLED


func _change_level_and_back(course: Course) -> void:
	course.race.level_id = "dale"
	await ticks(1)
	course.race.level_id = "hill"


func _recover(course: Course) -> void:
	course.runner.position.y = 900.0
	course.recorder.mark_teleport()


func _lose_focus(course: Course) -> void:
	course.race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
