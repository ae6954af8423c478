extends "race_test.gd"
# run: --fixed-fps 60
# run: --fixed-fps 144


func test_an_identical_run_is_level_with_its_ghost() -> void:
	var course := open()
	await course.lap(60)
	await course.start()
	for _tick in 59:
		await ticks(1)
		check_near(course.race.get_gap(), 0.0, 0.005, "gap")
		check_near(course.race.get_distance(), 0.0, 0.25, "distance")
		check_near(course.puppet.position, course.runner.position, 0.25, "puppet")


func test_the_gap_and_the_splits_are_seconds_behind() -> void:
	var course := open({gate_count = 1})
	for speed: float in [100.0, 50.0, 200.0]:
		await course.start(speed)
		await ticks(roundi(6000 / speed))
		course.race.pass_gate(0)
		if speed != 100.0:
			check_near(course.race.get_gap(), 100 / speed - 1.0, 0.01)
		await ticks(roundi(6000 / speed))
		course.race.finish_lap()
		check(is_nan(course.race.get_gap()), "after the finish")
	check(is_nan(course.gates[0][2]), "no ghost yet")
	check_eq(course.gates.slice(1), [[0, 2.0, 1.0], [0, 0.5, -0.5]])


func test_the_source_changes_in_mid_lap() -> void:
	await make_ghost("user://developer.ghost", 120, 200.0)
	await make_ghost("user://rival.ghost", 120, 50.0)
	var course := open(
		{developer_ghost_path = "user://developer.ghost", rival_ghost_path = "user://rival.ghost"}
	)
	await course.lap(120, 80.0)
	await course.start()
	await ticks(30)
	for choice: Array in [[DEVELOPER, 200.0], [RIVAL, 50.0], [BEST, 80.0]]:
		course.race.source = choice[0]
		for _tick in 2:
			var time := course.race.get_lap_time()
			check_near(course.puppet.position.x, choice[1] * time, 0.3)
			check_near(course.race.get_gap(), time - 100.0 * time / choice[1], 0.02)
			await ticks(1)
	course.race.source = GhostRace.SOURCE_OFF
	check(not course.puppet.visible)
	check(is_nan(course.race.get_gap()) and is_nan(course.race.get_distance()))
	check(course.race.finish_lap(), "the lap is untouched")


func test_hiding_is_at_once_and_changes_nothing_else() -> void:
	var course := open({rules = STRICT})
	await course.lap(60)
	var best := course.race.get_best()
	await course.start()
	await ticks(10)
	check(course.race.toggle_ghost() and not course.puppet.visible)
	check(is_nan(course.race.get_distance()))
	await ticks(10)
	check(not course.puppet.visible and not is_nan(course.race.get_gap()))
	check(course.race.toggle_ghost() and course.puppet.visible)
	check_near(course.puppet.position, course.runner.position, 0.25)
	await ticks(40)
	course.race.finish_lap()
	check_eq([course.finishes[1], course.race.get_best()], [[1.0, false], best])


func test_a_void_lap_still_shows_the_best() -> void:
	var course := open({rules = STRICT})
	await course.lap(60)
	await course.start()
	await ticks(10)
	await pause_for(2)
	await ticks(20)
	check_eq(course.voids, ["pause"])
	check_near(course.puppet.position.x, 50.0, 0.25)


func test_the_distance_leaves_out_the_display_and_is_never_stale() -> void:
	var course := open({}, true)
	var race := course.race
	await course.lap(60, 10.0)
	check(is_nan(race.get_distance()), "before the start")
	await course.start(7.0)
	await ticks(60)
	course.runner.position.z = 4.0
	course.puppet.position.y += 1.3
	check_near(race.get_distance(), 5.0, 0.02)
	for hindrance: Array in [
		[get_tree(), "paused", true, false],
		[race, "menu_open", true, false],
		[course.player, "ghost_visible", false, true],
		[race, "max_distance", 4.0, 0.0],
		[course.runner, "position", Vector3(7, 0, 251), Vector3(7, 0, 4)],
		[course.runner, "position", Vector3(7, 0, NAN), Vector3(7, 0, 4)],
	]:
		hindrance[0].set(hindrance[1], hindrance[2])
		check(is_nan(race.get_distance()), str(hindrance))
		hindrance[0].set(hindrance[1], hindrance[3])
	race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	check(is_nan(race.get_distance()), "without the focus")
	race.notification(NOTIFICATION_APPLICATION_FOCUS_IN)
	await ticks(2)
	check(is_nan(race.get_distance()) and not course.puppet.visible, "the ghost has finished")


func test_a_missing_puppet_has_no_distance() -> void:
	var course := open()
	await course.lap(60)
	await course.start()
	course.puppet.free()
	expect_error("There is no Node2D or Node3D")
	check(is_nan(course.race.get_distance()))
	course.race.abandon_lap()
