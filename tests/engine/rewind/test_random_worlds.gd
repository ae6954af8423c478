extends "rewind_test.gd"
## Seeded worlds whose nodes spawn, free, move, rename and point at each other at random.

const TICKS := 80


class Thing:
	extends Node2D
	signal poked
	var number := 0
	var pokes := 0
	var friend: Node
	var notes := {"seen": []}

	func _physics_process(_delta):
		position += Vector2(number % 5, 0.1 * pokes)
		rotation += 0.01 * (number % 3)

	func poke():
		pokes += 1


class Director:
	extends Node
	var made := 0
	var dice := RandomNumberGenerator.new()

	func _physics_process(_delta):
		for _deed in 2:
			_act(get_tree().get_nodes_in_group("things"))

	func _act(things: Array):
		var deed := dice.randi() % 12 if things.size() > 3 else 0
		var one: Node = things.pick_random() if things else null
		var other: Node = things.pick_random() if things else get_parent()
		match deed:
			0, 1, 2:
				made += 1
				var thing := Thing.new()
				thing.number = made
				thing.name = "T%d" % made
				thing.add_to_group("things")
				(other if deed == 1 else get_parent()).add_child(thing)
			3:
				one.queue_free()
			4:
				one.free()
			5:
				if one != other and not one.is_ancestor_of(other):
					one.reparent(other)
			6:
				one.get_parent().move_child(one, -1)
			7:
				one.friend = other
				one.notes.seen.append(other)
			8:
				if not one.poked.is_connected(other.poke):
					one.poked.connect(other.poke)
			9:
				one.poked.emit()
			10:
				one.modulate = Color(randf(), 1, 1)
				one.visible = not one.visible
			11:
				one.name = "R%d_%d" % [one.number, randi() % 100]


func _describe() -> Array:
	var number_of := func(node): return node.number if is_instance_valid(node) else -1
	var lines := []
	for thing in get_tree().get_nodes_in_group("things"):
		var links := [number_of.call(thing.friend), thing.notes.seen.map(number_of)]
		var look := [thing.transform, thing.rotation, thing.modulate, thing.visible]
		lines.append([thing.get_path(), thing.number, thing.pokes, look, links])
	return lines


func test_any_world_runs_on_as_it_did():
	for world in 8:
		level.free()
		before_each()
		seed(world)
		put(Director.new()).dice.seed = world
		var chooser := RandomNumberGenerator.new()
		chooser.seed = world
		var first := await trace(TICKS, _describe)
		for attempt in 6:
			var count := chooser.randi_range(1, TICKS - 1)
			if attempt % 3 == 0:
				back(count)
			elif attempt % 3 == 1:
				await back_within_tick(count)
			else:
				rewind.rewinding = true
				await run(count)
				rewind.rewinding = false
			var again := [_describe()] + await trace(count, _describe)
			for tick in again.size():
				var expected: Array = first[TICKS - 1 - count + tick]
				if again[tick] != expected:
					var what := "world %d, attempt %d, tick %d" % [world, attempt, tick]
					var only := func(a, b): return a.filter(func(line): return line not in b)
					check_eq(
						only.call(again[tick], expected), only.call(expected, again[tick]), what
					)
					check(false, what)
					return
		check(first[-1].size() > 2)
