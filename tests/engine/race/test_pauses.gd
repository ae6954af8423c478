extends "race_test.gd"
## However a game pauses, no part of a lap is driven while its clock stands.
# run: --fixed-fps 60
# run: --fixed-fps 20

const STEPS := 60


class GameScript:
	extends Node

	var on_tick := func(): pass
	var on_frame := func(): pass

	func _physics_process(_delta: float) -> void:
		on_tick.call()

	func _process(_delta: float) -> void:
		on_frame.call()


func after_each() -> void:
	get_tree().paused = false


func test_a_pause_after_the_character_has_moved() -> void:
	var course := open()
	await course.lap(2 * STEPS, 30.0)
	_add_script().on_tick = func(): get_tree().paused = true
	_add_script(PROCESS_MODE_ALWAYS).on_frame = func(): get_tree().paused = false
	await _drive(course)
	check_near(course.race.get_lap_time(), 1.0, 1e-9)
	check_near(course.race.get_last_run().sample_transform_2d(0.5).origin.x, 30.0, 1.1)


func test_a_pause_that_is_lifted_for_the_character_alone() -> void:
	var course := open()
	_add_script(PROCESS_MODE_ALWAYS, -1).on_tick = func(): get_tree().paused = false
	_add_script(PROCESS_MODE_ALWAYS, 1).on_tick = func(): get_tree().paused = true
	await _drive(course)
	check_near(course.race.get_lap_time(), 1.0, 1e-9)


func test_a_pause_that_is_lifted_for_the_physics_step_alone() -> void:
	var course := open()
	await course.start()
	_add_script(PROCESS_MODE_ALWAYS).on_tick = get_tree().set_pause.call_deferred.bind(false)
	for _tick in STEPS:
		get_tree().paused = true
		await ticks(1)
	check(course.race.finish_lap())
	check_near(course.race.get_lap_time(), 1.0, 1e-9)


func test_a_character_that_moves_through_a_pause() -> void:
	var course := open()
	await course.start(0.0)
	_add_script(PROCESS_MODE_ALWAYS).on_tick = func(): course.runner.position.x += 1.0
	await pause_for(STEPS)
	check(course.race.finish_lap())
	check_near(course.race.get_lap_time(), 1.0, 1e-9)


func test_the_ghost_stays_level_with_the_clock() -> void:
	var course := open()
	await course.lap(2 * STEPS, 60.0)
	course.player.process_physics_priority = 10
	course.remove_child(course.player)
	course.add_child(course.player)
	var pauser := _add_script()
	pauser.on_tick = func(): get_tree().paused = true
	_add_script(PROCESS_MODE_ALWAYS).on_frame = func(): get_tree().paused = false
	await course.start(60.0)
	while course.runner.position.x < 40.0:
		await frames(1)
	pauser.queue_free()
	await ticks(10)
	check_near(course.puppet.position.x, course.runner.position.x, 0.5)


func _add_script(mode := PROCESS_MODE_INHERIT, priority := 0) -> GameScript:
	var script := GameScript.new()
	script.process_mode = mode
	script.process_physics_priority = priority
	add_child(script)
	return script


func _drive(course: Course) -> void:
	await frames(1)
	course.speed = 60.0
	course.runner.position.x = 0.0
	course.race.start_lap()
	while course.runner.position.x < STEPS - 0.5:
		await ticks(1)
	check(course.race.finish_lap(), course.race.get_void_reason())
