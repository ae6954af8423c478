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
