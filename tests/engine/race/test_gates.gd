extends "race_test.gd"
# run: --fixed-fps 60
# run: --fixed-fps 25

const START := GhostGate2D.ROLE_START
const FINISH := GhostGate2D.ROLE_FINISH
const LAP_LINE := GhostGate2D.ROLE_LAP_LINE


func test_gates_time_a_lap_between_ticks_at_any_speed() -> void:
	for in_3d: bool in [false, true]:
		for speed: float in [37.0, 733.0, 90000.0]:
			var course := _sprint({}, in_3d)
			await course.roll_from(0.0, speed)
			await ticks(ceili(60.0 * 45.0 / speed) + 2)
			check_eq([course.finishes.size(), course.race.gate_count], [1, 1], str(speed))
			check_near(course.gates[0][1], 14.0 / speed, 1e-4, "the split")
			check_near(course.finishes[0][0], 37.0 / speed, 1e-4, "the lap")
			course.queue_free()


func test_the_time_is_the_same_in_the_signal_the_file_and_the_listing() -> void:
	var course := _sprint({save_directory = "user://true"})
	await course.roll_from(0.0, 71.0)
	await ticks(45)
	var loaded := GhostData.new()
	check_eq(loaded.load(course.race.get_best_path()), OK)
	var times := [
		course.race.get_lap_time(),
		course.best_time(),
		loaded.get_lap_time(),
		GhostRace.list_ghosts("user://true")[0].time,
	]
	check(times.all(func(time): return time == course.finishes[0][0]), str(times))
	check_eq(loaded.get_splits(), PackedFloat64Array([course.gates[0][1]]))


func test_the_ghost_is_level_wherever_in_a_tick_the_start_falls() -> void:
	var course := _sprint()
	course.race.get_child(2).position.x = 400.0
	await course.roll_from(0.0, 600.0)
	await ticks(50)
	course.race.best_count = 1
	for x: float in [-4.0, 2.5]:
		await course.roll_from(x, 600.0)
		await ticks(3)
		for _tick in 25:
			await ticks(1)
			check_near(course.puppet.position, course.runner.position, 0.3, "the puppet")
			check_near(course.race.get_gap(), 0.0, 0.001, "the gap")
		course.race.abandon_lap()


func test_a_teleport_a_backward_move_and_a_miss_pass_no_gate() -> void:
	var course := open()
	course.add_gate(100.0)
	await course.start(0.0)
	for is_marked: bool in [true, false]:
		course.runner.position.x = 98.0 if is_marked else 50.0
		await ticks(3)
		course.runner.position.x = 102.0 if is_marked else 150.0
		if is_marked:
			course.recorder.mark_teleport()
		await ticks(3)
	course.speed = -300.0
	await ticks(15)
	course.runner.position.y = 101.0
	course.speed = 300.0
	await ticks(15)
	check(course.runner.position.x > 100.0 and course.gates.is_empty(), str(course.gates))
	course.runner.position = Vector2(90.0, 99.0)
	await ticks(5)
	check_eq(course.gates.size(), 1)


func test_a_finish_with_a_checkpoint_missed_is_void() -> void:
	var course := _sprint()
	course.race.get_child(1).position.y = 500.0
	await course.roll_from(0.0)
	await ticks(30)
	check_eq(
		[course.voids, course.finishes, course.race.is_running()], [["missed_gate"], [], false]
	)


func test_a_games_own_gates_can_say_how_early_they_were() -> void:
	var course := open({gate_count = 1})
	await ticks(1)
	course.race.start_lap(0.01)
	await ticks(30)
	course.race.pass_gate(0, 0.004)
	await ticks(30)
	course.race.finish_lap(0.002)
	check_near(course.gates[0][1], 0.506, 1e-9)
	check_near(course.finishes[0][0], 1.008, 1e-9)
	check_eq(course.race.get_best().get_lap_time(), course.finishes[0][0])
	expect_error("an early of NaN s was ignored")
	course.race.start_lap(NAN)
	check_eq(course.race.get_lap_time(), 0.0)


func test_a_lap_line_keeps_standing_and_flying_laps_apart() -> void:
	var course := _circuit({save_directory = "user://line"})
	var heard := []
	course.race.lap_finished.connect(func(_time, _best): heard.append(course.race.get_lap_time()))
	await _circle(course, [1.0, 0.8, 0.9])
	check_eq(course.finishes.map(func(finish): return finish[1]), [true, true, false])
	check_eq(heard, course.finishes.map(func(finish): return finish[0]))
	var listed := GhostRace.list_ghosts("user://line")
	check_eq(listed.map(func(entry): return entry.is_flying), [true, false])
	check_eq(listed.map(func(entry): return entry.time), [heard[1], heard[0]])
	check(course.race.is_running() and course.best_time() == heard[1])
	course.race.start_lap()
	check_eq(course.best_time(), heard[0], "a standing start races the standing lap")


func test_backing_over_a_lone_lap_line_is_no_lap() -> void:
	var course := open()
	course.add_gate(5.0, LAP_LINE)
	await course.roll_from(0.0)
	for speed: float in [100.0, -100.0, 100.0]:
		course.speed = speed
		await ticks(10)
	check_eq([course.finishes, course.race.is_running()], [[], true])


func test_a_split_is_true_after_its_checkpoint_has_moved() -> void:
	for revision: int in [0, 1]:
		var course := _sprint({save_directory = "user://moved%d" % revision})
		await course.roll_from(0.0, 60.0)
		await ticks(45)
		course.race.level_revision = revision
		course.race.get_child(1).position.x = 33.0
		await course.roll_from(0.0, 30.0)
		await ticks(70)
		check_near(course.gates[1][2], 0.5, 0.02)


func test_a_script_can_ask_for_flying_laps() -> void:
	var course := open({separate_flying_laps = true})
	await course.lap(30)
	course.race.start_lap()
	await ticks(40)
	course.race.finish_lap()
	await course.lap(35)
	check_eq(course.finishes.map(func(finish): return finish[1]), [true, true, false])


func test_a_race_of_three_laps_has_a_total_a_best_and_a_ghost() -> void:
	var course := _circuit({save_directory = "user://three", lap_count = 3})
	var totals := []
	course.race.race_finished.connect(func(time, is_best): totals.append([time, is_best]))
	await _circle(course, [1.0, 0.8, 0.9, 1.0])
	var laps := course.finishes.map(func(finish): return finish[0])
	check_eq([laps.size(), totals.size(), course.race.is_running()], [3, 1, false])
	check_near(totals[0][0], laps[0] + laps[1] + laps[2], 1e-9)
	check_eq([totals[0][1], course.race.get_total_time()], [true, totals[0][0]])
	var again := _circuit({save_directory = "user://three", lap_count = 3})
	check_eq(again.best_time(), totals[0][0])
	check(is_nan(open({save_directory = "user://three"}).best_time()), "it is no single lap")
	await _circle(again, [1.0, 0.8, 0.5], false)
	check_eq(again.race.get_current_lap(), 3)
	check_near(again.gates[1][2], 0.0, 0.001, "level at the gate of the second lap")
	check(again.gates[2][2] < -0.1, "ahead at that of the third")


func test_a_lap_line_lets_the_player_off_a_grid_behind_it() -> void:
	var course := _circuit()
	course.runner.position = Vector2(-10.0, -300.0)
	await ticks(1)
	course.race.start_lap()
	await _circle(course, [1.0])
	check_eq([course.voids, course.finishes.size()], [[], 1])


func test_gates_follow_the_body_under_a_root_that_stays_still() -> void:
	var course := _sprint()
	var body := CharacterBody2D.new()
	body.add_child(Sprite2D.new())
	course.runner.add_child(body)
	course.runner = body
	course.race.get_child(2).position.x = 203.0
	await course.roll_from(0.0, 400.0)
	await ticks(40)
	check_near(course.finishes[0][0], 0.5, 1e-4)
	await course.roll_from(0.0, 200.0)
	await ticks(30)
	check_near(course.race.get_gap(), course.race.get_lap_time() / 2.0, 0.005)
	check_near(course.race.get_distance(), course.race.get_lap_time() * 200.0, 0.5)


func _sprint(settings := {}, in_3d := false) -> Course:
	var course := open(settings, in_3d)
	course.add_gate(3.0, START)
	course.add_gate(17.0)
	course.add_gate(40.0, FINISH)
	return course


## A circle of radius 300, with its line at the top and a checkpoint at the bottom.
func _circuit(settings := {}) -> Course:
	var course := open(settings)
	course.speed = 0.0
	course.runner.position = Vector2(-1.0, -300.0)
	course.add_gate(0.0, LAP_LINE).position.y = -300.0
	course.add_gate(0.0).transform = Transform2D(PI, Vector2(0.0, 300.0))
	return course


## Drives laps of these many seconds, to just past the line or else to just before it.
func _circle(course: Course, laps: Array, crosses_line := true) -> void:
	var turns := 0.0
	await ticks(2)
	while turns < laps.size() + (0.05 if crosses_line else -0.1):
		turns += 1.0 / (60.0 * laps[mini(int(turns), laps.size() - 1)])
		course.runner.position = Vector2(0.0, -300.0).rotated(TAU * turns)
		await ticks(1)
