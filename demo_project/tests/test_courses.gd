extends "res://tests/demo_test.gd"


func test_each_developer_ghost_is_the_scripted_run_of_todays_course() -> void:
	for level_id: String in Game.COURSES:
		await finish(level_id)
		var race := Game.course.race
		check_eq(
			race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST),
			race.get_ghost_time(GhostRace.SOURCE_DEVELOPER),
			level_id
		)
		check(race.get_ghost(GhostRace.SOURCE_DEVELOPER).replay != null, "it carries its replay")
		check(top_screen() is ResultsMenu, "the results are shown")


func test_a_fall_goes_back_to_the_start_and_the_lap_still_counts() -> void:
	await Game.play("meadow")
	var player: Player = Game.course.player
	Input.action_press("right")
	await ticks(245)
	Input.action_press("jump")
	await player.respawned
	Input.action_release("right")
	Input.action_release("jump")
	check_eq(player.position, Vector2.ZERO)
	check_eq(Game.course.race.get_void_reason(), "")
	check(Game.course.race.is_running())


func test_recovery_puts_the_car_back_and_voids_the_lap() -> void:
	await Game.play("circuit")
	ScriptedRuns.take_over(Game.course)
	await Game.course.race.gate_passed
	await ticks(60)
	await tap(KEY_R)
	check_near(Game.course.car.position, Game.course.get_node("Gates/Gate1").position, 0.5)
	check_eq(Game.course.race.get_void_reason(), "teleport")
	await Game.course.race.lap_finished
	await ticks(1)
	check(is_nan(Game.course.lap_times[0]), "the first lap is void")
	check(Game.course.lap_times[1] > 0.0, "the second counts")
