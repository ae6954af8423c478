extends "support/clip_test.gd"
## A clip has what a script draws, and runs nothing else of that script.

const Swarm := preload("support/swarm.gd")
const CLIP := {scope = GhostRecorder.SCOPE_SCENE}


func test_the_copy_draws_from_the_recorded_variables() -> void:
	var level := Node2D.new()
	var clip := await _record_swarm(level)
	level.get_node("Swarm").free()
	Swarm.other_calls = 0
	var player := add_player(clip, level)
	for step in [[20, [19.0, 11.0]], [5, [4.0]], [20, [19.0, 11.0]]]:
		player.seek(step[0] / 60.0)
		await frames(2)
		var copy := player.get_puppet().get_node("Swarm")
		check_eq(Swarm.drawn.get(copy.get_instance_id()), step[1])
		check_eq([copy.tint, copy.scores], [Color.BLUE, {best = step[0]}])
	remove_child(player)
	add_child(player)
	await ticks(2)
	player.free()
	check_eq(Swarm.other_calls, 0)


func test_a_file_draws_only_with_a_script_that_the_game_allows() -> void:
	var clip := reloaded(await _record_swarm(Node2D.new()))
	expect_error("swarm.gd")
	for patterns in [[], ["res://*/swarm.gd"]]:
		var player := add_player(clip, null, {allowed_paths = patterns})
		player.seek(0.1)
		check_eq(
			player.get_puppet().get_node("Swarm").get_script() == Swarm, not patterns.is_empty()
		)


func test_a_script_that_cannot_stand_alone_is_named() -> void:
	var level := Node2D.new()
	Cast.add(Cast.add(level, Swarm.new(), "Swarm"), CollisionShape2D.new(), "Shape")
	Cast.add(level, Swarm.new(), "Hunter").scores.target = level
	var recorder := add_recorded(level, CLIP)
	recorder.start()
	var names := recorder.get_unrecorded_names()
	names.sort()
	check_eq(
		names, PackedStringArray(["what Hunter draws in _draw()", "what Swarm draws in _draw()"])
	)


func _record_swarm(level: Node2D) -> GhostData:
	var swarm: Swarm = Cast.add(level, Swarm.new(), "Swarm", {tint = Color.BLUE})
	var recorder := add_recorded(level, CLIP)
	await ticks()
	recorder.start()
	for tick in range(1, 31):
		for shot in swarm.shots:
			shot.place.x += 1.0
		if tick in [1, 9]:
			swarm.shots.append(Swarm.Shot.new(Vector2.ZERO))
		swarm.scores.best = tick
		swarm.queue_redraw()
		await ticks()
	return recorder.stop()
