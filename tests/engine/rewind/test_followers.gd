extends "rewind_test.gd"
## Ghosts and clips that are being recorded while the game is rewound.


class Walker:
	extends Sprite2D
	var step := Vector2(2, 0)

	func _physics_process(_delta):
		position += step


func test_a_ghost_is_cut_back():
	var walker := put(Walker.new())
	var recorder := put(GhostRecorder.new(), {}, walker)
	await run()
	recorder.start()
	var start: Vector2 = walker.position
	await run(40)
	recorder.add_event("crash", 1)
	await run(20)
	back(10)
	rewind.rewinding = true
	await run(20)
	rewind.rewinding = false
	walker.step = Vector2(0, 2)
	await run(30)
	var ghost: GhostData = recorder.stop()
	check_near(ghost.duration, 1.0, 1e-6)
	for tick in 61:
		var expected := start + 2 * Vector2(mini(tick, 30), maxi(tick - 30, 0))
		check_near(ghost.sample_transform_2d(tick * TICK).origin, expected, 0.6, "tick %d" % tick)
	check_eq(ghost.get_events().size(), 0)
	check_eq(GhostData.new().load_from_buffer(ghost.save_to_buffer()), OK)


func test_a_clip_is_cut_back_and_shows_the_revived():
	put(Walker.new(), {"name": "Walker"})
	var recorder := put(GhostRecorder.new(), {"scope": GhostRecorder.SCOPE_SCENE})
	await run()
	recorder.start()
	await run(30)
	level.get_node("Walker").queue_free()
	put(Sprite2D.new(), {"name": "Blast"})
	await run(20)
	await back_within_tick(30)
	await run(40)
	var clip: GhostData = recorder.stop()
	check_near(clip.duration, 1.0, 1e-6)
	var player := GhostPlayer.new()
	player.source_path = level.get_path()
	player.data = clip
	add_child(player)
	player.play()
	for tick in [10, 25, 40, 59]:
		player.seek(tick * TICK)
		var sprites := player.get_puppet().find_children("*", "Sprite2D", true, false)
		var shown := sprites.filter(func(sprite): return sprite.visible)
		check_eq(shown.size(), 1, "tick %d" % tick)
		check_near(shown[0].position.x, 2.0 * (tick + 1), 0.6, "tick %d" % tick)


func test_a_recorder_of_what_stays_in_the_present_runs_on():
	var walker := Walker.new()
	walker.add_to_group("rewind_ignore")
	var recorder := put(GhostRecorder.new(), {}, put(walker))
	await run()
	recorder.start()
	await run(30)
	back(20)
	check_near(recorder.stop().duration, 0.5, 1e-6)
