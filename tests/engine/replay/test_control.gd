extends "replay_test.gd"
## Speed, pause, step and seek, in a game with rigid bodies and random spawns.
# run: --fixed-fps 60
# run: --fixed-fps 10
# run: --fixed-fps 240

const Arena := preload("arena.gd")


func before_each() -> void:
	Arena.hit_stop = false
	Arena.nudge_tick = -1
	hold_key(KEY_D, 5, 70)
	hold_key(KEY_SPACE, 33, 36)
	for tick in [20, 50, 101]:
		hold_key(KEY_W, tick, tick + 2)


func test_speed_never_changes_the_outcome() -> void:
	for hit_stop in [false, true]:
		before_each()
		Arena.hit_stop = hit_stop
		var live := await record_arena(130)
		check_eq(live.size(), 130)
		check(not live[-1].contacts.is_empty(), "the hero went through the area")
		check_eq(live[60].delta, (0.5 if hit_stop else 1.0) / 60.0)
		for rate in [SReplay.Rate.QUARTER, SReplay.Rate.FULL, SReplay.Rate.TIMES_8, 7, 256]:
			check_same(await play_scene(rate), live, "rate %d, hit stop %s" % [rate, hit_stop])
			var settings := [Engine.physics_ticks_per_second, Engine.max_physics_steps_per_frame]
			check_eq(settings + [Engine.time_scale], [60, 8, 1.0], "settings afterwards")
	check_eq(desyncs, [])


func test_pauses_live_and_in_the_replay_change_nothing() -> void:
	SReplay.record_scene(ARENA)
	await until_tick(60)
	get_tree().paused = true
	await until_tick(90)
	get_tree().paused = false
	await until_tick(130)
	stop_and_reload()
	var live: Array = get_tree().current_scene.history.duplicate()
	check_eq(live.size(), 100, "ticks that were not paused")

	SReplay.play()
	await until_tick(19)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	var paused_at: int = SReplay.current_tick
	await ticks(20)
	check_eq(SReplay.current_tick, paused_at, "paused by the rate")
	SReplay.playback_rate = SReplay.Rate.FULL
	await until_tick(40)
	get_tree().paused = true
	await ticks(20)
	check_eq(SReplay.current_tick, 40, "paused by the tree")
	get_tree().paused = false
	await SReplay.playback_finished
	check_same(get_tree().current_scene.history, live, "history")
	check_eq(desyncs, [])


func test_a_tap_between_two_ticks_keeps_both_edges() -> void:
	cues.clear()
	hold_key(KEY_SPACE, 30, 30)
	var live := await record_arena(60)
	check_eq(get_tree().current_scene.jumps, 1, "live")
	check_same(await play_scene(), live, "history")
	check_eq(get_tree().current_scene.jumps, 1, "replayed")


func test_seeks_steps_and_second_plays_reach_the_same_state() -> void:
	var live := await record_arena(240)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	for tick in [240, 60, 180, 181, 0, 20, 50]:
		SReplay.seek(tick)
		check(SReplay.is_seeking())
		await SReplay.seek_finished
		await frames(2)
		check_eq(SReplay.current_tick, tick)
		check_same(get_tree().current_scene.history, live.slice(0, tick), "at %d" % tick)
	for step in [1, 1, -1, 5]:
		var from: int = SReplay.current_tick
		SReplay.step(step)
		await SReplay.seek_finished
		await frames(2)
		check_same(get_tree().current_scene.history, live.slice(0, from + step), "step")
	SReplay.playback_rate = SReplay.Rate.DOUBLE
	await SReplay.playback_finished
	check_same(get_tree().current_scene.history, live, "to the end")
	SReplay.stop()
	check(not get_tree().paused)
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "second play")
	check_eq(desyncs, [])


func test_a_nudge_is_reported_once_at_its_tick() -> void:
	await record_arena(80)
	Arena.nudge_tick = 41
	await play_scene(SReplay.Rate.TIMES_8)
	check_eq(desyncs, [[41, &"hero"]])
	check_eq(SReplay.desync_tick, 41)


func test_a_seek_is_silent() -> void:
	await record_arena(100)
	SReplay.play()
	SReplay.seek(90)
	var silent := true
	while SReplay.is_seeking():
		silent = silent and AudioServer.is_bus_mute(0)
		await ticks()
	check(silent, "muted throughout")
	check(not AudioServer.is_bus_mute(0), "and not afterwards")


func test_break_at_pauses_there_without_a_debugger() -> void:
	await record_arena(100)
	SReplay.play()
	SReplay.break_at(77)
	await SReplay.playback_rate_changed
	await frames(3)
	check_eq([SReplay.current_tick, get_tree().current_scene.tick], [77, 77])
