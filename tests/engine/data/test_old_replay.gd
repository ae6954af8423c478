# run: --fixed-fps 60
# run: --fixed-fps 25
extends EngineTest


func test_a_replay_from_format_version_1_still_plays_the_same():
	var recording = SReplay.Recording.new()
	check_eq(recording.load("res://fixtures/v1/dice.replay"), OK)
	if not recording.get_differences().is_empty():
		expect_error("the replay may desync")
	SReplay.recording = recording
	SReplay.play()
	await SReplay.playback_finished
	var dice = get_tree().current_scene
	check_eq(SReplay.desync_tick, -1)
	check_eq(dice.position, Vector2(87, 26))
	check_eq(dice.rolls.slice(0, 49).reduce(func(sum, roll): return sum + roll), 105499529438)
	SReplay.stop()
