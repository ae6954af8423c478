extends "../../engine/replay/workshop_test.gd"
## Lockstep in a page that waits for the screen, as every game's does.
# run:

const Player := preload("browser_player.gd")
const COUNT_REFRESHES := """
window.refreshes = 0;
(function count() { window.refreshes++; requestAnimationFrame(count); })();
"""
## Date.now is not the clock that the engine reads.
const STALL := "for (const end = Date.now() + 60; Date.now() < end; );"


func test_real_keys_replay_and_a_seek_does_not_wait_for_the_screen() -> void:
	JavaScriptBridge.eval(COUNT_REFRESHES, true)
	var live := await record_game(_game, 300)
	check(live.any(func(it): return it[1] == [1.0 / 60.0, true]), "the key was down")
	check(live.all(func(it): return it[1][0] == 1.0 / 60.0), "every frame has a tick's delta")
	check_same(await play_scene(SReplay.Rate.DOUBLE), live, "at twice the speed")

	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	var before := _refreshes()
	SReplay.seek(290)
	await SReplay.seek_finished
	check(_refreshes() - before < 290, "%d refreshes" % (_refreshes() - before))
	check_same(get_tree().current_scene.history, live.slice(0, 290), "after the seek")
	check_eq(desyncs, [])

	SReplay.stop()
	await frames(2)
	before = _refreshes()
	await frames(30)
	check(_refreshes() - before >= 29, "afterwards each frame waits for the screen again")


func test_a_stall_just_before_the_engine_reads_its_clock_changes_no_delta() -> void:
	var live := await record_game(_idle_game, 120)
	var stalled_ticks := []
	var stall := func(_event):
		if SReplay.current_tick % 20 == 10:
			stalled_ticks.append(SReplay.current_tick)
			JavaScriptBridge.eval(STALL, true)

	await _seek_calling(115, stall)
	check(stalled_ticks.size() >= 6, "stalled at %s" % [stalled_ticks])
	check_same(get_tree().current_scene.history, live.slice(0, 115), "after the seek")


func test_a_script_that_waits_for_the_clock_between_frames_does_not_hang() -> void:
	await record_game(_idle_game, 60)
	var waits := []
	var wait := func(_event):
		if SReplay.current_tick == 30:
			var before := Time.get_ticks_usec()
			OS.delay_msec(1)
			waits.append(Time.get_ticks_usec() - before)

	await _seek_calling(50, wait)
	check(not waits.is_empty() and waits.min() > 0, "waited for %s" % [waits])


## Calls [param between_frames] each time that the playback has planned the next frame.
func _seek_calling(tick: int, between_frames: Callable) -> void:
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	get_tree().root.window_input.connect(between_frames)
	SReplay.seek(tick)
	await SReplay.seek_finished
	get_tree().root.window_input.disconnect(between_frames)


func _idle_game(level: Workshop) -> void:
	level.on_frame = func(delta): level.note(delta)


func _game(level: Workshop) -> void:
	level.on_frame = func(delta): level.note([delta, Input.is_action_pressed(&"right")])
	level.on_tick = func(_delta):
		if SReplay.mode == SReplay.Mode.RECORDING and level.tick in [10, 200]:
			Player.act("keyDown" if level.tick == 10 else "keyUp", "KeyD")


func _refreshes() -> int:
	return JavaScriptBridge.get_interface("window").refreshes
