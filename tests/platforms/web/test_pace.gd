extends "../../engine/replay/workshop_test.gd"
## Lockstep in a page that waits for the screen, as every game's does.
# run:

const Player := preload("browser_player.gd")
const COUNT_REFRESHES := """
window.refreshes = 0;
(function count() { window.refreshes++; requestAnimationFrame(count); })();
"""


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


func _game(level: Workshop) -> void:
	level.on_frame = func(delta): level.note([delta, Input.is_action_pressed(&"right")])
	level.on_tick = func(_delta):
		if SReplay.mode == SReplay.Mode.RECORDING and level.tick in [10, 200]:
			Player.act("keyDown" if level.tick == 10 else "keyUp", "KeyD")


func _refreshes() -> int:
	return JavaScriptBridge.get_interface("window").refreshes
