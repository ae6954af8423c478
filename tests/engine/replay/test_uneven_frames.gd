# run: --max-fps 240
extends "workshop_test.gd"
## Lockstep on the real clock, where the engine's own steps differ with the speed.

var _heavy_work := PackedInt32Array()


func test_a_timer_that_ignores_the_time_scale_rings_on_its_tick_at_any_speed() -> void:
	var build := func(level):
		Engine.time_scale = 0.0
		await level.get_tree().create_timer(0.2, true, false, true).timeout
		Engine.time_scale = 1.0
		level.note("the hit-stop is over")
	var live := await record_game(build, 25)
	check_eq(live.size(), 1)
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_such_a_timer_has_its_true_time_in_a_deferred_call_and_in_a_tween() -> void:
	var build := func(level):
		var timer: SceneTreeTimer = level.get_tree().create_timer(5.0, true, false, true)
		var look := func(): level.note(timer.time_left < 5.5)
		level.create_tween().tween_method(look.unbind(1), 0.0, 1.0, 9.0)
		level.on_frame = func(_delta): look.call_deferred()
	var live := await record_game(build, 10)
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_timer_nodes_that_ignore_the_time_scale_count_alike_at_any_speed() -> void:
	var build := func(level):
		var timers := {}
		for label in ["once", "again", "restarted", "ticking"]:
			var timer := Timer.new()
			timer.ignore_time_scale = true
			timer.one_shot = label == "once"
			timer.process_callback = int(label != "ticking") as Timer.TimerProcessCallback
			timer.timeout.connect(func(): level.note([label, timer.time_left]))
			timers[label] = level.add(timer)
			timer.start(0.11)
		Engine.time_scale = 0.5
		level.on_frame = func(_delta):
			if level.tick == 4:
				timers.restarted.start(0.2)
			level.note(timers.values().map(func(it): return [it.time_left, it.wait_time]))
	var live := await record_game(build, 25)
	var rings := live.filter(func(it): return it[1][0] is String)
	check_eq(rings.size(), 1 + 3 + 1 + 3, "they ring")
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")
	Engine.time_scale = 1.0


func test_a_tween_that_ignores_the_time_scale_takes_the_same_steps_at_any_speed() -> void:
	var build := func(level):
		var tree: SceneTree = level.get_tree()
		var note := func(value): level.note([value, tree.get_processed_tweens().size()])
		level.create_tween().tween_method(note, 1.0, 2.0, 9.0)
		await tree.create_timer(0.05).timeout
		Engine.time_scale = 0.0
		var hit_stop: Tween = tree.create_tween().set_ignore_time_scale()
		hit_stop.tween_method(note, 0.0, 1.0, 0.2)
		await hit_stop.finished
		Engine.time_scale = 1.0
		level.note("the hit-stop is over")
	var live := await record_game(build, 25)
	check(str(live).contains("the hit-stop is over"), "the tween ends")
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_tweens_keep_to_their_modes_at_any_speed() -> void:
	var build := func(level):
		var menu: Node = level.add(Node.new())
		menu.process_mode = Node.PROCESS_MODE_ALWAYS
		var tweens := {
			bound = level.create_tween(),
			menu = level.get_tree().create_tween().bind_node(menu),
			stopping = menu.create_tween().set_pause_mode(Tween.TWEEN_PAUSE_STOP),
			running = level.create_tween().set_pause_mode(Tween.TWEEN_PAUSE_PROCESS),
			ticking = level.create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS),
			waiting = level.create_tween().set_speed_scale(0.5),
		}
		for label in tweens:
			var note := func(value): level.note([label, value, Engine.is_in_physics_frame()])
			tweens[label].tween_method(note, 0.0, 1.0, 0.25)
		tweens.waiting.pause()
		for step in [level.get_tree().set_pause.bind(true), level.get_tree().set_pause.bind(false)]:
			await level.get_tree().create_timer(0.06).timeout
			step.call()
		tweens.waiting.play()
		level.on_frame = func(_delta):
			level.note(tweens.values().map(func(it): return it.is_valid()))
	var live := await record_game(build, 30)
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_a_stall_while_recording_gives_no_wrong_delta_to_a_tween_that_ignores_the_pause() -> void:
	var build := func(level):
		var tween: Tween = level.create_tween().set_pause_mode(Tween.TWEEN_PAUSE_PROCESS)
		tween.tween_method(level.note, 0.0, 1.0, 9.0)
	# The engine gives a wrong delta after eight ticks that the session has not seen.
	var stall := func(_event):
		if SReplay.current_tick == 5 and _heavy_work.is_empty():
			_heavy_work = [0]
			OS.delay_msec(200)
	get_window().window_input.connect(stall)
	var live := await record_game(build, 12)
	get_window().window_input.disconnect(stall)
	check_eq(_heavy_work.size(), 1, "it has stalled")
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_a_game_that_interpolates_aims_through_its_cameras_alike_at_any_speed() -> void:
	get_tree().physics_interpolation = true
	var build := func(level):
		var flat := Camera2D.new()
		flat.process_callback = Camera2D.CAMERA2D_PROCESS_PHYSICS
		level.add(flat)
		var deep: Camera3D = level.add(Camera3D.new())
		level.note(
			[level.get_tree().physics_interpolation, deep.is_physics_interpolated_and_enabled()]
		)
		level.on_tick = func(_delta):
			flat.position.x += 100.0
			deep.position.x += 100.0
		level.on_frame = func(_delta):
			level.note([level.get_canvas_transform(), deep.project_ray_origin(Vector2.ZERO)])
	var live := await record_game(build, 10)
	check_eq(live[0][1], [true, true], "what scripts are told")
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")
	SReplay.stop()
	check(get_tree().physics_interpolation, "it is on again")
	get_tree().physics_interpolation = false


func test_a_stall_after_the_sessions_look_at_the_clock_gives_no_wrong_delta() -> void:
	for has_tween in [false, true]:
		var build := func(level):
			var timer: SceneTreeTimer = level.get_tree().create_timer(9.0)
			var moved: Node2D = level.add(Node2D.new())
			if has_tween:
				level.create_tween().tween_property(moved, ^"rotation", 1.0, 9.0)
			level.on_frame = func(delta): level.note([delta, timer.time_left, moved.rotation])
		var live := await record_game(build, 60)
		get_window().window_input.connect(_stall)
		check_same(await play_scene(SReplay.Rate.TIMES_64), live, "history")
		get_window().window_input.disconnect(_stall)
	check_eq(desyncs, [])


## The session plans a frame as its wake-up event leaves the window, so this comes just after that.
func _stall(_event: InputEvent) -> void:
	if SReplay.current_tick % 10 == 5 and _heavy_work.is_empty():
		_heavy_work = range(200_000, 0, -1)
		_heavy_work.sort()
	elif SReplay.current_tick % 10 != 5:
		_heavy_work.clear()
