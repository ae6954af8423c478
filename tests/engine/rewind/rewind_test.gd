extends EngineTest
## What the rewind tests share: a level with a `GhostRewind`, and waits that end between ticks.

const TICK := 1.0 / 60.0

var level: Node
var rewind: GhostRewind


func before_each():
	level = Node2D.new()
	level.name = "Level"
	rewind = GhostRewind.new()
	level.add_child(rewind)
	add_child(level)


## Lets so many ticks run. The tests have one in each frame.
func run(count := 1):
	await frames(count)


## Goes back so many ticks at once.
func back(count: int) -> float:
	return rewind.rewind(count * TICK)


## The same from within the next tick, so that the game is `count` ticks before the last one.
func back_within_tick(count: int):
	await ticks()
	rewind.rewind((count + 1) * TICK)
	await frames()


## What `look` returns after each of so many ticks.
func trace(count: int, look: Callable) -> Array:
	var seen := []
	for _tick in count:
		await run()
		seen.append(look.call())
	return seen


## Adds a node to `parent`, or to the level.
func put(node: Node, properties := {}, parent: Node = null) -> Node:
	for key in properties:
		node.set(key, properties[key])
	(parent if parent else level).add_child(node)
	return node


func script_of(source: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = source
	script.reload()
	return script


## Gives a 2D or 3D body or area a box. In 3D the sizes are hundredths of a metre.
func boxed(body: Node, size: Vector2) -> Node:
	var holder: Node = CollisionShape2D.new() if body is Node2D else CollisionShape3D.new()
	holder.shape = RectangleShape2D.new() if body is Node2D else BoxShape3D.new()
	holder.shape.size = size if body is Node2D else Vector3(size.x, size.y, size.x) / 100.0
	body.add_child(holder)
	return body


## Runs 120 ticks, and checks that the same follows again from several, by each way of going back.
func check_repeats(look: Callable, tolerance := 0.0):
	var first := await trace(120, look)
	for way in ["between ticks", "within a tick", "held"]:
		for count in [7, 38, 61, 95]:
			if way == "between ticks":
				back(count)
			elif way == "within a tick":
				await back_within_tick(count)
			else:
				rewind.rewinding = true
				await run(count)
				rewind.rewinding = false
			var again := [look.call()] + await trace(count, look)
			for tick in again.size():
				var what := "%s, %d back, %d on" % [way, count, tick]
				if not _is_alike(again[tick], first[119 - count + tick], tolerance):
					check_eq(again[tick], first[119 - count + tick], what)
					return
	check(true)


func _is_alike(a: Array, b: Array, tolerance: float) -> bool:
	for index in a.size():
		if a[index] != b[index] and not _distance(a[index], b[index]) <= tolerance:
			return false
	return true
