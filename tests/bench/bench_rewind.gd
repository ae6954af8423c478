extends "support/benchmark.gd"
## Keeping ten seconds of 1,000 moving bodies, each with a collision shape, and going back.
##
## `TIME_REWIND_2D` in the environment may hold the path of ImTani/godot-time-rewind-2d, which is
## then measured too. `REWIND_MINUTES` sets the length of the long run.

enum Kind { CHARACTER, RIGID, RESTING }

const COUNT := 1000
## The baselines take as much memory for each body in a smaller level, and far less time.
const BASELINE_COUNT := 200
const KEPT_TICKS := 10 * RATE
const FRAME := 1e9 / RATE
const PEER_SCRIPTS := "addons/time_rewind_2d/scripts"

var _minutes := int(OS.get_environment("REWIND_MINUTES"))
var _peer := OS.get_environment("TIME_REWIND_2D")


## Characters run and jump. Rigid bodies fly and spin by themselves. None collides.
class Level:
	extends Node2D

	var bodies: Array[PhysicsBody2D] = []
	var velocity_name := &"velocity"
	## Every tenth tick it replaces a body.
	var respawns := false
	var _kind: Kind
	var _shape := CircleShape2D.new()
	var _tick := 0

	func fill(kind: Kind, count: int) -> void:
		_kind = kind
		velocity_name = &"linear_velocity" if kind == Kind.RIGID else &"velocity"
		for index in count:
			bodies.append(_add_body(index))

	func _physics_process(delta: float) -> void:
		_tick += 1
		if respawns and _tick % 10 == 0:
			var index := _tick % bodies.size()
			bodies[index].queue_free()
			bodies[index] = _add_body(index)
		if _kind == Kind.CHARACTER:
			for body: CharacterBody2D in bodies:
				body.velocity.y = (
					-400.0 if body.position.y > 500.0 else body.velocity.y + 980.0 * delta
				)
				body.position += body.velocity * delta

	func _add_body(index: int) -> PhysicsBody2D:
		var body: PhysicsBody2D = (
			RigidBody2D.new() if _kind == Kind.RIGID else CharacterBody2D.new()
		)
		body.position = Vector2(100 + index * 37, 100 + index % 400)
		body.collision_layer = 0
		body.collision_mask = 0
		body.set(velocity_name, Vector2(50 + index % 90, 0))
		body.set(&"angular_velocity", 3.0)
		var holder := CollisionShape2D.new()
		holder.shape = _shape
		body.add_child(holder)
		add_child(body)
		return body


## The least that a rewind in GDScript does: three properties of each body, for ten seconds.
class PlainKeeper:
	extends Node

	var _ticks: Array[Array] = []

	@onready var _level: Level = get_parent()

	func _physics_process(_delta: float) -> void:
		var kept := []
		var velocity_name := _level.velocity_name
		for body in _level.bodies:
			kept.append(body.position)
			kept.append(body.rotation)
			kept.append(body.get(velocity_name))
		_ticks.append(kept)
		if _ticks.size() > KEPT_TICKS:
			_ticks.pop_front()


func run() -> void:
	for kind: Kind in [Kind.CHARACTER, Kind.RIGID, Kind.RESTING]:
		await _measure_memory(kind)
	for kind: Kind in [Kind.CHARACTER, Kind.RIGID, Kind.RESTING]:
		await _measure_time(kind)
	for kind: Kind in [Kind.CHARACTER, Kind.RIGID]:
		await _measure_going_back(kind)
	await _long_run()


func _measure_time(kind: Kind) -> void:
	var keepers := {"bare": Node.new, "plain": PlainKeeper.new, "ours": GhostRewind.new}
	var cases := {}
	for key: String in keepers:
		cases[key] = _time_level.bind(kind, _add_keeper.bind(keepers[key]))
	if _peer and kind != Kind.RESTING:
		cases.peer = _time_level.bind(kind, _add_peer)
	var each := await medians(cases, 3)
	var work := "A tick of %d %s" % [COUNT, _name_of(kind)]
	var baseline := "keeping three properties in GDScript"
	report_share(work, "ns", each.ours - each.bare, baseline, each.plain - each.bare)
	if each.has("peer"):
		report_share(work, "ns", each.ours - each.bare, "Time Rewind 2D", each.peer - each.bare)


func _time_level(kind: Kind, equip: Callable) -> float:
	var level := _add_level(kind, COUNT)
	equip.call(level)
	await ticks(10)
	var time := await time_ticks(24 if equip == _add_peer else 96)
	level.free()
	return time


func _measure_memory(kind: Kind) -> void:
	var ours := await _bytes_kept(kind, COUNT, _add_keeper.bind(GhostRewind.new))
	var work := "Memory for each tick of one of the %s" % _name_of(kind)
	var baseline := "Time Rewind 2D" if _peer else "three properties in GDScript"
	var equip := _add_peer if _peer else _add_keeper.bind(PlainKeeper.new)
	report_share(work, "B", ours, baseline, await _bytes_kept(kind, BASELINE_COUNT, equip))


## All that the keeper takes, its first reading too, shared out over the bodies and the ticks.
func _bytes_kept(kind: Kind, count: int, equip: Callable) -> float:
	var warm := _add_level(kind, 1)
	equip.call(warm)
	var level := _add_level(kind, count)
	await ticks(5)
	var ballast := Meter.fill_heap()
	var before := Meter.memory()
	equip.call(level)
	await ticks(KEPT_TICKS + 100)
	var gained := Meter.memory() - before
	level.free()
	warm.free()
	ballast.clear()
	return gained / count / KEPT_TICKS


func _measure_going_back(kind: Kind) -> void:
	var level := _add_level(kind, COUNT)
	var rewind := GhostRewind.new()
	level.add_child(rewind)
	var times := []
	for seconds: float in [0.1, 1.0, 10.0]:
		await ticks(int(seconds * RATE) + 40)
		var start := Meter.cpu_nsec()
		var gone := rewind.rewind(seconds)
		times.append(Meter.cpu_nsec() - start)
		require(is_equal_approx(gone, seconds), "it went back %s seconds" % seconds)
	var work := "The slowest `rewind()` of 1000 %s, from 0.1 to 10 s" % _name_of(kind)
	report_share(work, "ns", times.max(), "a 60 Hz frame", FRAME)
	await ticks(70)
	rewind.rewinding = true
	work = "A whole frame of them while `rewinding`"
	report_share(work, "ns", await time_ticks(60), "a 60 Hz frame", FRAME)
	var release := Meter.cpu_nsec()
	rewind.rewinding = false
	await ticks(1)
	work = "The end of `rewinding`, with the whole frame after it"
	report_share(work, "ns", Meter.cpu_nsec() - release, "a 60 Hz frame", FRAME)
	level.free()


func _long_run() -> void:
	var level := _add_level(Kind.CHARACTER, 20)
	level.respawns = true
	var rewind := GhostRewind.new()
	level.add_child(rewind)
	var ballast := Meter.fill_heap()
	var memory := 0.0
	var minutes := maxi(_minutes, 3) if _minutes else 60
	for minute in minutes:
		await ticks(MINUTE)
		require(rewind.rewind(3.0) > 2.9, "it still goes back")
		if minute == 1:
			memory = Meter.memory()
	var work := "Memory gained from minute 2 to minute %d, with spawns and rewinds" % minutes
	report(work, amount(Meter.memory() - memory, "B"))
	ballast.clear()
	level.free()


func _add_level(kind: Kind, count: int) -> Level:
	var level := Level.new()
	level.fill(kind, count)
	add_child(level)
	return level


func _add_keeper(level: Level, make: Callable) -> void:
	level.add_child(make.call() as Node)


## Its scripts expect to be installed, with an autoload. Here the level holds that node instead.
func _add_peer(level: Level) -> void:
	var manager: Node = _peer_script("RewindManager.gd").new()
	manager.name = "Manager"
	level.add_child(manager)
	var script := _peer_script("TimeRewind.gd")
	for body in level.bodies:
		var keeper: Node = script.new()
		keeper.set(&"body", body)
		keeper.set(&"collision_shape", body.get_child(0))
		keeper.set(&"rewind_time", 10.0)
		var names: Array = keeper.get(&"rewindable_properties")
		names.assign(["position", "rotation", String(level.velocity_name)])
		level.add_child(keeper)


func _peer_script(file: String) -> GDScript:
	var source := FileAccess.get_file_as_string(_peer.path_join(PEER_SCRIPTS).path_join(file))
	source = source.replace(": RewindManager = RewindManager", ' = $"../Manager"')
	var script := GDScript.new()
	script.source_code = source.replace("class_name", "#").replace("@icon", "#")
	script.reload()
	return script


static func _name_of(kind: Kind) -> String:
	return ["running characters", "spinning rigid bodies", "bodies at rest"][kind]
