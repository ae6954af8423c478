# run: --fixed-fps 15
# run: --fixed-fps 60
# run: --fixed-fps 240
extends "support/ghost_test.gd"
## A ghost keeps game time, whatever the frame rate, the tick rate and the time scale.


func after_each() -> void:
	Engine.physics_ticks_per_second = 60
	Engine.time_scale = 1.0
	await frames(2)


func test_speed_does_not_follow_the_frame_or_tick_rate() -> void:
	var data := await record_walk(600)
	check_near(data.duration, 10.0, 1e-9, "duration")
	for rate in [30, 60, 120]:
		Engine.physics_ticks_per_second = rate
		await frames(2)
		var player := add_player(data, Cast.add(self, Node2D.new(), "Source"))
		await ticks()
		player.play()
		var worst := 0.0
		var count := 0
		while player.is_playing():
			await ticks()
			count += 1
			worst = maxf(worst, absf(player.get_puppet().position.x - 100.0 * count / rate))
		check(worst <= 0.25, "%s px off at %d ticks a second" % [worst, rate])
		check_eq(count, 10 * rate, "ticks to the end")


func test_idle_mode_keeps_game_time() -> void:
	var source := Cast.add(self, Node2D.new(), "Source")
	var player := add_player(await record_walk(60), source, {callback_mode = 1})
	await frames()
	player.play()
	var time := 0.0
	while time < 0.5:
		await frames()
		time += get_process_delta_time()
	check_near(player.get_puppet().position.x, 100.0 * time, 0.25)


func test_the_duration_is_the_race_clock_wherever_the_lap_starts() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body)
	for priority in [-5, 5, 2147483647]:
		var runs := []
		var lap := func(tick: int) -> void:
			if tick == 180:
				recorder.start()
			elif tick == 180 + 733:
				runs.append(recorder.stop())
		var ticker := on_each_tick(lap, priority)
		await ticks(920)
		ticker.free()
		check_eq(runs[0].duration, 733.0 / 60.0, "priority %d" % priority)
		check_eq(runs[0].save("user://lap.ghost"), OK)
		var loaded := GhostData.new()
		loaded.load("user://lap.ghost")
		check_eq(loaded.duration, 733.0 / 60.0, "from the file")


func test_a_ghost_started_with_a_recording_stays_level_with_it() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body)
	var player := add_player(await record_walk(60), body)
	await ticks(2)
	var start := func() -> void:
		recorder.start()
		player.play()
	for priority in [-5, 5, 2147483647]:
		var start_once := func(tick: int) -> void:
			if tick == 2:
				start.call()
		var ticker := on_each_tick(start_once, priority)
		await ticks(10)
		ticker.free()
		check_near(player.get_playback_position(), recorder.stop().duration, 1e-9, str(priority))
	for wait: Signal in [get_tree().process_frame, get_tree().physics_frame]:
		await wait
		start.call_deferred()
		await ticks(10)
		check_near(player.get_playback_position(), recorder.stop().duration, 1e-9, str(wait))


func test_a_pause_is_not_in_the_time() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body)
	var player := add_player(await record_walk(120), body)
	await ticks()
	recorder.start()
	player.play()
	await ticks(30)
	get_tree().paused = true
	await ticks(120)
	check_near(player.get_puppet().position.x, 50.0, 0.25, "the ghost waits")
	get_tree().paused = false
	await ticks(30)
	check_near(player.get_puppet().position.x, 100.0, 0.25)
	check_eq(recorder.stop().duration, 1.0)


func test_a_pause_in_the_starting_tick_keeps_them_level() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body)
	var player := add_player(await record_walk(60), body)
	for pause: Callable in [get_tree().set_pause.call, get_tree().set_pause.call_deferred]:
		var start := func(tick: int) -> void:
			if tick == 2:
				recorder.start()
				player.play()
				pause.call(true)
		var ticker := on_each_tick(start, 5)
		await ticks(10)
		get_tree().paused = false
		await ticks(10)
		ticker.free()
		check_near(player.get_playback_position(), recorder.stop().duration, 1e-9)


func test_slow_motion_is_recorded_in_game_time() -> void:
	var body := Node2D.new()
	var move := func(tick: int) -> void:
		body.position.x += 100.0 * get_physics_process_delta_time()
		Engine.time_scale = [1.0, 0.3, 2.5][tick / 40 % 3]
	var data := await record(add_recorded(body), 130, move)
	check_near(data.duration, body.position.x / 100.0, 1e-4, "duration")
	for step in 101:
		var time := data.duration * step / 100.0
		check_near(data.sample_transform_2d(time).origin.x, 100.0 * time, 0.251)
