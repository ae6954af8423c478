extends EngineTest
## Runs as a game in the project that `test_install.gd` has set up.


func test_a_ghost_is_recorded_saved_and_played():
	var runner = Node2D.new()
	var recorder = GhostRecorder.new()
	runner.add_child(recorder)
	add_child(runner)
	await ticks()
	recorder.start()
	for tick in 60:
		runner.position.x += 2.0
		await ticks()
	check_eq(recorder.stop().save("user://best.ghost"), OK)

	var player = GhostPlayer.new()
	player.source_path = runner.get_path()
	player.ghost_path = "user://best.ghost"
	add_child(player)
	player.play(0.5)
	check_near(player.get_puppet().global_position, Vector2(60, 0), 0.25)


func test_the_autoload_records_and_replays_input():
	InputMap.add_action(&"jump")
	SReplay.record()
	await ticks(5)
	Input.action_press(&"jump")
	await ticks(20)
	SReplay.stop()
	Input.action_release(&"jump")
	await ticks(2)
	SReplay.play()
	await ticks(15)
	check(SReplay.is_action_pressed(&"jump"), "the recorded press")
	SReplay.stop()
