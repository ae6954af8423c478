extends "support/ghost_test.gd"
## A replayed run records the ghost that the live run did.


func test_a_replay_at_any_speed_gives_the_same_file() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body, {actions = ["ui_right"]})
	var runs := []
	var game := func(_count: int) -> void:
		if SReplay.mode == SReplay.Mode.OFF:
			return
		if SReplay.current_tick == 5:
			body.position.x = 0.0
			recorder.start()
		if SReplay.is_action_pressed("ui_right"):
			body.position.x += 100.0 * get_physics_process_delta_time()
		if SReplay.current_tick == 65:
			runs.append(recorder.stop())
	on_each_tick(game)
	SReplay.record()
	await ticks(20)
	Input.action_press("ui_right")
	await ticks(20)
	Input.action_release("ui_right")
	await ticks(40)
	SReplay.stop()
	await ticks(2)
	check(runs[0].is_action_pressed("ui_right", 0.4), "the live run holds the action")
	for rate in [SReplay.Rate.FULL, 32]:
		SReplay.playback_rate = rate
		SReplay.play()
		await SReplay.playback_finished
		SReplay.stop()
		await frames(2)
	check_eq(runs.size(), 3)
	for run: GhostData in runs:
		check_eq(run.save_to_buffer(), runs[0].save_to_buffer())
