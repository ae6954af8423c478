extends "support/ghost_test.gd"
## Beyond a few, players are stepped together. Each must still get every step, and only one of each.
# run: --fixed-fps 60
# run: --fixed-fps 144

const COUNT := 24

var _data: GhostData
var _random := RandomNumberGenerator.new()


## Counts the time that a player in its place must have played.
class Clock:
	extends Node

	var ticked := 0.0
	var framed := 0.0

	func _physics_process(delta: float) -> void:
		ticked += delta

	func _process(delta: float) -> void:
		framed += delta


## Frees a node in its first step, before any other node has that step.
class Killer:
	extends Node

	var doomed: Node
	var in_ticks := true

	func _init() -> void:
		process_mode = PROCESS_MODE_ALWAYS
		process_priority = -1
		process_physics_priority = -1

	func _physics_process(_delta: float) -> void:
		if in_ticks and is_instance_valid(doomed):
			doomed.free()

	func _process(_delta: float) -> void:
		if not in_ticks and is_instance_valid(doomed):
			doomed.free()


func before_each() -> void:
	_data = await record_walk(600)


func after_each() -> void:
	get_tree().paused = false


func test_each_keeps_time_while_others_come_go_pause_and_change() -> void:
	for mode in [GhostPlayer.CALLBACK_PHYSICS, GhostPlayer.CALLBACK_IDLE]:
		_random.seed = mode
		var holders: Array[Node] = []
		var wrong := []
		for step in 200:
			await frames()
			while holders.size() < COUNT:
				holders.append(_add_ghost(mode))
			if step % 7 == 0:
				get_tree().paused = _random.randf() < 0.3
				var changed := holders[_random.randi() % COUNT]
				var process := _random.randi() % 5
				for child in ["Player", "Clock"]:
					changed.get_node(child).process_mode = process
			holders[_random.randi() % COUNT].get_node("Player").tint.a = _random.randf()
			# The one whose turn all the others move in is freed just before that turn.
			var doomed: Node = holders.pop_at(_random.randi_range(7, 9)) if step % 3 == 0 else null
			var killer := Killer.new()
			killer.doomed = doomed
			killer.in_ticks = mode == GhostPlayer.CALLBACK_PHYSICS
			add_child(killer)
			await ticks(2)
			await frames()
			for holder in holders:
				var clock: Clock = holder.get_node("Clock")
				var due := clock.ticked if killer.in_ticks else clock.framed
				if absf(holder.position.x - 100.0 * due) > 0.3:
					wrong.append([mode, step, holder.position.x, due])
			killer.free()
			if step % 50 == 49:
				holders.map(func(holder: Node) -> void: holder.free())
				holders.clear()
		check_eq(wrong.slice(0, 3), [])
		get_tree().paused = false


func test_handlers_may_free_any_of_them_in_mid_step() -> void:
	var holders := range(COUNT).map(func(_index): return _add_ghost(GhostPlayer.CALLBACK_PHYSICS))
	var finished := []
	var on_finished := func(index: int) -> void:
		finished.append(index)
		if index == 10:
			for other in [8, 9, 11, 20]:
				holders[other].free()
	await ticks(3)
	for index in COUNT:
		holders[index].get_node("Player").finished.connect(on_finished.bind(index))
		holders[index].get_node("Player").seek(_data.duration - 0.03)
	await ticks(4)
	check_eq(finished, range(COUNT).filter(func(index): return index not in [11, 20]))


func test_one_that_changes_its_mode_or_its_reference_misses_no_step() -> void:
	var holders := range(COUNT).map(func(_index): return _add_ghost(GhostPlayer.CALLBACK_PHYSICS))
	var deck: Node2D = Cast.add(self, Node2D.new(), "Deck")
	on_each_tick(func(_tick: int) -> void: deck.position.y += 1.0, 100)
	await ticks(3)
	for index in [8, 15]:
		holders[index].get_node("Player").relative_to_path = deck.get_path()
	holders[9].get_node("Player").callback_mode = GhostPlayer.CALLBACK_MANUAL
	var stopped_at: float = holders[9].position.x
	await ticks(5)
	for index in COUNT:
		var x: float = stopped_at if index == 9 else holders[0].position.x
		var y := deck.position.y if index in [8, 15] else 0.0
		check_near(holders[index].position, Vector2(x, y), 0.01, str(index))


func _add_ghost(mode: int) -> Node2D:
	var holder := Node2D.new()
	Cast.add(holder, Clock.new(), "Clock")
	var settings := {target_path = ^"..", callback_mode = mode, data = _data, autoplay = true}
	Cast.add(holder, GhostPlayer.new(), "Player", settings)
	add_child(holder)
	return holder
