extends "res://tests/demo_test.gd"


func test_holding_the_key_takes_the_fox_out_of_the_pit_and_the_run_replays() -> void:
	var desyncs := []
	SReplay.desync_detected.connect(desyncs.append.unbind(1))
	await Game.play("meadow")
	var course: Course = Game.course
	Input.action_press("right")
	await ticks(245)
	Input.action_press("jump")
	await course.player.died
	Input.action_release("right")
	Input.action_release("jump")
	var time := course.race.get_lap_time()
	Input.action_press("recover")
	await ticks(60)
	Input.action_release("recover")
	await ticks(2)
	check_near(course.race.get_lap_time(), time - 2.0, 0.1)
	await ticks(60)
	var place: Vector2 = course.player.position
	check(place.x > 50.0 and place.y < 50.0, "it has not gone back to the start")
	check(course.is_racing() and course.race.get_void_reason() == "")
	check(not course.get_node("Hud/DeathReplay").visible, "that death is not shown again")
	SReplay.stop()
	SReplay.playback_rate = SReplay.Rate.TIMES_16
	SReplay.play()
	await SReplay.playback_finished
	check_eq([Game.course.player.position, desyncs], [place, []])
	SReplay.playback_rate = SReplay.Rate.FULL
