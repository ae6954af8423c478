extends "dash_test.gd"
## A timer of the game's stands still while the viewer has paused its replay.


func test_a_replay_that_is_paused_in_a_stun_stays_exact_and_the_watchers_timer_runs() -> void:
	await dash("stun")
	SReplay.play()
	while not (get_tree().current_scene is Dash and get_tree().current_scene.has_tripped):
		await ticks(1)
	await ticks(2)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	await get_tree().create_timer(1.0).timeout
	SReplay.playback_rate = SReplay.Rate.FULL
	await SReplay.playback_finished
	check_eq(SReplay.desync_tick, -1)
