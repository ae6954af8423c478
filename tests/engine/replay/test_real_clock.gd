extends "replay_test.gd"
## Playback with no --fixed-fps, in frames of uneven length.
# run: --max-fps 100

var _rates := RandomNumberGenerator.new()


func _process(_delta: float) -> void:
	Engine.max_fps = 14 if _rates.randf() < 0.03 else _rates.randi_range(70, 200)


func test_every_speed_and_a_seek_give_the_recorded_ticks() -> void:
	_rates.seed = 3
	hold_key(KEY_D, 5, 50)
	hold_key(KEY_W, 20, 22)
	hold_key(KEY_SPACE, 33, 33)
	var live := await record_arena(90)
	for rate in [SReplay.Rate.FULL, SReplay.Rate.TIMES_4, SReplay.Rate.TIMES_64]:
		check_same(await play_scene(rate), live, "rate %d" % rate)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	for tick in [70, 21]:
		SReplay.seek(tick)
		await SReplay.seek_finished
		await frames(2)
		check_same(get_tree().current_scene.history, live.slice(0, tick), "at %d" % tick)
	check_eq(desyncs, [])
