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
	var replay: DeathReplay = Game.course.get_node("Hud/DeathReplay")
	var clip: GhostPlayer = replay.get_node("View/Player")
	check(replay.visible and clip.is_playing(), "the death is shown again")
	await clip.finished
	var fox: Node2D = clip.get_puppet().find_child("Player", true, false)
	check(fox.global_position.y > 200.0 and not replay.visible, "it ends in the pit")


func test_recovery_puts_the_car_back_and_voids_the_race() -> void:
	await Game.play("circuit")
	ScriptedRuns.take_over(Game.course)
	await Game.course.race.gate_passed
	await ticks(60)
	await tap(KEY_R)
	check_near(Game.course.car.position, Game.course.get_node("Race/Gate1").position, 0.5)
	check_eq(Game.course.race.get_void_reason(), "teleport")
	await Game.course.finished
	check_eq(Game.course.lap_times, [], "no lap counts")
	check(Game.course.race.get_attempts()[-1].metadata.void_reason == "teleport")


func test_the_circuit_is_a_race_for_medals() -> void:
	await Game.play("circuit")
	var race := Game.course.race
	ScriptedRuns.take_over(Game.course).effort = 0.875
	await race.lap_started
	await ticks(230)
	check_eq(race.get_void_reason(), "")
	var names := []
	for row in race.get_standings():
		if row.is_rival or row.is_player:
			names.append(row.name)
	check_eq(names, ["Gold", "You", "Silver", "Bronze"])
