extends "benchmark.gd"
## Base of the ghost benchmarks: scripted runs, kept both as ghosts and as plain arrays.

const PlainGhost2D := preload("plain_ghost_2d.gd")
const PlainGhost3D := preload("plain_ghost_3d.gd")
const ScriptedDriver := preload("scripted_driver.gd")
const ScriptedRunner := preload("scripted_runner.gd")
const PLAIN := "plain GDScript"

## The first actor's run, a sample for each tick, by the baseline's property names.
var arrays := {}


## Records a minute of each actor, and frees them.
func record_minute(actors: Array) -> Array[GhostData]:
	var recorders: Array[GhostRecorder] = []
	for actor: Node in actors:
		recorders.append(GhostRecorder.new())
		actor.add_child(recorders[-1])
		add_child(actor)
		recorders[-1].start()
	arrays = {}
	for tick in MINUTE:
		_keep_sample(actors[0], tick)
		await ticks(1)
	var ghosts: Array[GhostData] = []
	for recorder in recorders:
		ghosts.append(recorder.stop())
		recorder.get_parent().free()
	return ghosts


## Hands the shared arrays to a baseline ghost.
func with_arrays(ghost: Node) -> Node:
	for property: String in arrays:
		ghost.set(property, arrays[property])
	return ghost


## Nanoseconds that each of `count` nodes from `make` adds to a tick, over `window` ticks.
func time_each(make: Callable, count: int, window: int) -> float:
	var empty := await time_ticks(window)
	var group := Node.new()
	for i in count:
		group.add_child(make.call())
	add_child(group)
	await ticks(3)
	var time := await time_ticks(window)
	group.free()
	return (time - empty) / count


func _keep_sample(actor: Node, tick: int) -> void:
	arrays.get_or_add("times", PackedFloat64Array()).append(float(tick) / RATE)
	if actor is Node3D:
		arrays.get_or_add("positions", PackedVector3Array()).append(actor.position)
		arrays.get_or_add("rotations", [] as Array[Quaternion]).append(actor.quaternion)
		return
	arrays.get_or_add("positions", PackedVector2Array()).append(actor.position)
	if actor.animated:
		arrays.get_or_add("facings", PackedFloat32Array()).append(actor.get_node("Flip").scale.x)
		for part: String in ["Leg", "Arm"]:
			var animation: StringName = actor.get_node(part + "s").assigned_animation
			var names: Array[StringName] = []
			names = arrays.get_or_add("%s_animations" % part.to_lower(), names)
			names.append(animation if animation else &"idle")
