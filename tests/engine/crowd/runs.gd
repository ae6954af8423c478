extends RefCounted
## Recorded runs for the tests of the crowd and the editor.


## Records `count` ticks of `actor`, which `move(actor, tick)` poses before each sample.
static func record(host: Node, actor: Node, count: int, move: Callable) -> GhostData:
	var recorder := GhostRecorder.new()
	actor.add_child(recorder)
	host.add_child(actor)
	await host.get_tree().physics_frame
	move.call(actor, 0)
	recorder.start()
	for tick in count:
		move.call(actor, tick + 1)
		await host.get_tree().physics_frame
	var data := recorder.stop()
	actor.free()
	return data


## Moves right at 120 px/s from (100, 100), turning, and teleports by 5,000 px at 0.5 s.
static func dash(actor: Node2D, tick: int) -> void:
	actor.position = Vector2(100.0 + 2.0 * tick + (5000.0 if tick >= 30 else 0.0), 100.0)
	actor.rotation = tick * 0.05


## Moves right at 60 px/s from (20, 40).
static func walk(actor: Node2D, tick: int) -> void:
	actor.position = Vector2(20.0 + tick, 40.0)


## Climbs a spiral while it tumbles and grows.
static func tumble(actor: Node3D, tick: int) -> void:
	var time := tick / 60.0
	actor.position = Vector3(cos(time * 3.0), time, sin(time * 3.0))
	actor.basis = Basis(Vector3(1, 2, 3).normalized(), time * 5.0).scaled(Vector3.ONE * (1 + time))
