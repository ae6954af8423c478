extends "../race/race_test.gd"
## A race whose character is rewound.

const TICK := 1.0 / 60.0


func test_the_clock_the_splits_the_rival_and_the_ghost_go_back():
	var course := open({rules = GhostRace.RULES_CASUAL})
	var rewind := GhostRewind.new()
	course.puppet.add_to_group("rewind_ignore")
	course.add_child(rewind)
	await course.lap(120, 60.0)
	await course.start(120.0)
	await frames(20)
	var before := [course.race.get_lap_time(), course.runner.position, course.puppet.position]
	await frames(10)
	course.race.pass_gate(0)
	await frames(20)
	rewind.rewind(10 * TICK)
	rewind.rewinding = true
	await frames(20)
	rewind.rewinding = false
	check_near(course.race.get_lap_time(), before[0], 1e-6)
	check_eq(course.runner.position, before[1])
	check_near(course.puppet.position, before[2], 0.01)
	await frames(40)
	check(course.race.finish_lap())
	var best := course.race.get_best()
	check_near(best.get_lap_time(), 1.0, 1e-6)
	check_eq([best.get_splits().size(), best.metadata.get("rewound")], [0, true])
	check_near(best.sample_transform_2d(0.75).origin.x, 90.0, 0.6)


func test_a_strict_lap_is_void():
	var course := open({rules = STRICT})
	var rewind := GhostRewind.new()
	course.add_child(rewind)
	await course.start()
	await frames(30)
	rewind.rewind(0.2)
	await frames(5)
	check_eq([course.race.finish_lap(), course.voids], [false, ["rewound"]])
