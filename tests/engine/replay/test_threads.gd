extends "replay_test.gd"
## SReplay asked from other threads.


class Walker:
	extends Node
	var x := 0.0

	func _physics_process(_delta: float) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			for _poll in 50:
				x += (
					SReplay.get_axis(&"left", &"right") + float(SReplay.is_action_pressed(&"right"))
				)


func test_thread_groups_poll_at_once_live_and_replayed() -> void:
	var walkers := range(4).map(func(_index): return Walker.new())
	for walker in walkers:
		walker.process_thread_group = PROCESS_THREAD_GROUP_SUB_THREAD
		walker.process_mode = PROCESS_MODE_PAUSABLE
		add_child(walker)
	hold_key(KEY_D, 5, 25)
	SReplay.record()
	await until_tick(40)
	stop_and_reload()
	check_eq(walkers.map(func(it): return it.x), [2000.0, 2000.0, 2000.0, 2000.0])
	SReplay.play()
	await SReplay.playback_finished
	check_eq(walkers.map(func(it): return it.x), [4000.0, 4000.0, 4000.0, 4000.0])


func test_a_thread_of_its_own_may_poll_while_the_game_records() -> void:
	var thread := Thread.new()
	SReplay.record()
	thread.start(_poll_until_tick.bind(30))
	while thread.is_alive():
		await frames()
	check(thread.wait_to_finish() > 0, "it polled")
	stop_and_reload()
	check(SReplay.recording.max_tick >= 30)


func test_starting_on_a_thread_is_refused() -> void:
	expect_error("SReplay.record works on the main thread only")
	var thread := Thread.new()
	thread.start(func(): return SReplay.record())
	check_eq([thread.wait_to_finish(), SReplay.mode], [ERR_UNAVAILABLE, SReplay.Mode.OFF])


func _poll_until_tick(tick: int) -> int:
	var polls := 0
	while true:
		polls += 1 + int(SReplay.is_action_pressed(&"right"))
		if SReplay.current_tick >= tick:
			break
	return polls
