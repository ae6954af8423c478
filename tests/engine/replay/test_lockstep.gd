extends "workshop_test.gd"
## Idle code, timers, tweens and awaits replay as physics does, whatever the frames are like.
# run: --fixed-fps 60
# run: --fixed-fps 144
# run: --fixed-fps 25
# run: --max-fps 200


func test_every_tick_has_one_frame_with_its_delta_at_any_speed() -> void:
	var draws := RenderingServer.render_loop_enabled
	var live := await record_game(_idle_game, 70)
	var deltas := live.filter(func(it): return it[1] is float)
	check_eq(deltas.map(func(it): return it[0]), range(1, 71), "one frame after each tick")
	for entry in deltas:
		check(entry[1] in [1.0 / 60.0, 1.0 / 60.0 * 0.25], "the delta of %s" % [entry])
	check(deltas.any(func(it): return it[1] < 0.01), "the hit-stop ran")
	for rate in [SReplay.Rate.FULL, SReplay.Rate.HALF, SReplay.Rate.TIMES_4]:
		check_same(await play_scene(rate), live, "rate %d" % rate)
	check_eq(desyncs, [])
	var clock := [Engine.physics_ticks_per_second, Engine.time_scale, Engine.physics_jitter_fix]
	check_eq(clock + [RenderingServer.render_loop_enabled], [60, 1.0, 0.5, draws], "afterwards")


func test_timers_stand_still_while_the_replay_does() -> void:
	var live := await record_game(_idle_game, 70)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	for tick in [8, 40, 3, 4]:
		SReplay.seek(tick)
		await SReplay.seek_finished
		await frames(20)
		var so_far := live.filter(func(it): return it[0] <= tick)
		check_same(get_tree().current_scene.history, so_far, "at %d" % tick)
	SReplay.playback_rate = SReplay.Rate.FULL
	await SReplay.playback_finished
	check_same(get_tree().current_scene.history, live, "to the end")
	check_eq(desyncs, [])


func test_the_setting_gives_it_to_a_game_that_uses_sreplay_at_120_ticks() -> void:
	ProjectSettings.set_setting("ghost_replay/replay/lockstep", true)
	Engine.physics_ticks_per_second = 120
	hold_key(KEY_D, 5, 25)
	var build := func(level):
		level.on_frame = func(delta):
			level.note([delta, SReplay.is_action_pressed(&"right"), Engine.time_scale])
	var live := await record_scene(build, 40)
	check_eq([live.size(), live[10][1]], [40, [1.0 / 120.0, true, 1.0]])
	check_same(await play_scene(SReplay.Rate.DOUBLE), live, "history")
	Engine.physics_ticks_per_second = 60
	ProjectSettings.set_setting("ghost_replay/replay/lockstep", null)


func _idle_game(level: Workshop) -> void:
	level.on_frame = func(delta): level.note(delta)
	level.on_tick = func(_delta):
		if level.tick in [44, 50]:
			Engine.time_scale = 0.25 if level.tick == 44 else 1.0
	get_tree().create_timer(0.2).timeout.connect(level.note.bind("scene tree timer"))
	var timer: Timer = level.add(Timer.new())
	timer.process_mode = PROCESS_MODE_ALWAYS
	timer.timeout.connect(func(): level.note(str("timer ", randi())))
	timer.start(0.15)
	level.create_tween().tween_callback(level.note.bind("tween")).set_delay(0.5)
