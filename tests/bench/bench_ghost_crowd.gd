extends "support/ghost_benchmark.gd"
## A GhostCrowd of 10,000 one-minute ghosts, against a GDScript node for each ghost.

const COUNT := 10000
## Recording 10,000 runs would take minutes. Each of these is loaded many times instead, into
## memory of its own, so the crowd shares nothing and the cache gets no help.
const RUNS := 100
const WINDOW := 300
const ROUNDS := 9

var _from := 0.0


func run() -> void:
	await _compare("2D", ScriptedRunner, MultiMeshInstance2D.new(), PlainGhost2D)
	await _compare("3D", ScriptedDriver, MultiMeshInstance3D.new(), PlainGhost3D)
	await _compare_adding()


func _compare(space: String, actor: GDScript, target: Node, plain: GDScript) -> void:
	var files: Array[PackedByteArray] = []
	for ghost in await record_minute(range(RUNS).map(actor.new)):
		files.append(ghost.save_to_buffer())
	var crowd := GhostCrowd.new()
	crowd.target_path = ^".."
	target.add_child(crowd)
	add_child(target)

	var ballast := Meter.fill_heap()
	var before := Meter.memory()
	seed(1)
	for i in COUNT:
		var ghost := GhostData.new()
		require(ghost.load_from_buffer(files[randi() % RUNS]) == OK, "the ghost loads")
		crowd.add_ghost(ghost, Color.from_hsv(randf(), 0.6, 1.0, 0.5))
	crowd.seek(0.0)
	var memory := Meter.memory() - before
	ballast.clear()

	_from = 0.0
	var make_plain := func() -> Node: return with_arrays(plain.new())
	var cases := {"ours": _time.bind(crowd), "plain": time_each.bind(make_plain, 1000, WINDOW)}
	var each := await medians(cases, ROUNDS)
	require(target.multimesh.instance_count >= COUNT, "every ghost is in the MultiMesh")
	var work := "Each of 10,000 ghosts in a `GhostCrowd`, %s" % space
	report_share(work, "ns", each.ours, PLAIN, each.plain)
	var floats := 2 if space == "2D" else 7
	work = "Memory for 10,000 one-minute ghosts, %s" % space
	report_share(work, "B", memory, "floats for each tick", 4.0 * floats * MINUTE * COUNT)
	target.free()


func _compare_adding() -> void:
	var runner := ScriptedRunner.new(1)
	ScriptedRunner.dress(runner, ScriptedRunner.make_libraries())
	runner.animated = true
	var ghost: GhostData = (await record_minute([runner]))[0]
	var model := Node2D.new()
	ScriptedRunner.dress(model, ScriptedRunner.make_libraries())
	model.add_child(GhostRecorder.new())
	model.get_node("Flip/Legs").texture = PlaceholderTexture2D.new()
	add_child(model)
	var sprite := model.get_node("Flip/Legs").get_path()
	var cases := {with = _time_adding.bind(ghost, sprite), without = _time_adding.bind(ghost, ^"")}
	var each := await medians(cases, ROUNDS)
	var work := "`add_ghost()` of an animated minute to a crowd with `sprite_path`"
	report_share(work, "ns", each.with, "without", each.without)
	cases = {with = _time_playing.bind(ghost, sprite), without = _time_playing.bind(ghost, ^"")}
	each = await medians(cases, 3)
	report_share("Each of 10,000 such ghosts in a tick", "ns", each.with, "without", each.without)
	model.free()


func _time_playing(ghost: GhostData, sprite: NodePath) -> float:
	var crowd := GhostCrowd.new()
	crowd.sprite_path = sprite
	var target := MultiMeshInstance2D.new()
	target.add_child(crowd)
	add_child(target)
	for i in COUNT:
		crowd.add_ghost(ghost)
	_from = 0.0
	var time := await _time(crowd)
	target.free()
	return time


func _time_adding(ghost: GhostData, sprite: NodePath) -> float:
	var crowd := GhostCrowd.new()
	crowd.sprite_path = sprite
	add_child(crowd)
	var time := Meter.time(func() -> void: range(1000).map(func(_i): crowd.add_ghost(ghost)))
	require(crowd.get_ghost_count() == 1000, "every ghost is added")
	crowd.free()
	return time / 1000


## Each round plays a later stretch, so that no key is still in the cache from the last one.
func _time(crowd: GhostCrowd) -> float:
	var empty := await time_ticks(WINDOW)
	crowd.play(_from)
	await ticks(3)
	var time := await time_ticks(WINDOW)
	require(crowd.is_playing() and crowd.get_playback_position() > _from, "the crowd plays")
	crowd.pause()
	_from = crowd.get_playback_position()
	return (time - empty) / COUNT
