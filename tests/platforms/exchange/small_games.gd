extends RefCounted
## Kinds of game that lean on different maths. Each checks its exact state on every tick.

const Workshop := preload("../../engine/replay/workshop.gd")
const KINDS := ["platformer_2d", "car_2d", "trigonometry", "rigid_2d", "character_3d", "rigid_3d"]

## What the game last checked.
var state: Variant


func build(level: Workshop, kind: String) -> void:
	var step: Callable = call("_" + kind, level)
	level.on_tick = func(delta):
		var stick := SReplay.get_vector(&"left", &"right", &"down", &"up")
		state = step.call(stick, SReplay.is_action_just_pressed(&"jump"), delta)
		SReplay.check(&"state", state)


func _platformer_2d(level: Workshop) -> Callable:
	_room_2d(level)
	var hero: CharacterBody2D = _box(level, CharacterBody2D.new(), Vector2(20, 30), Vector2.ZERO)
	return func(stick, jumps, delta):
		hero.velocity.x = move_toward(hero.velocity.x, stick.x * 220.0, 900.0 * delta)
		hero.velocity.y += -450.0 if jumps and hero.is_on_floor() else 1100.0 * delta
		hero.move_and_slide()
		return hero.position


func _car_2d(level: Workshop) -> Callable:
	_room_2d(level)
	var car: CharacterBody2D = _box(level, CharacterBody2D.new(), Vector2(32, 16), Vector2.ZERO)
	car.motion_mode = CharacterBody2D.MOTION_MODE_FLOATING
	return func(stick, _jumps, delta):
		car.rotation += stick.x * 3.1 * delta
		car.velocity = car.velocity.move_toward(car.transform.x * stick.y * 260.0, 700.0 * delta)
		car.move_and_slide()
		return car.position


func _trigonometry(_level: Workshop) -> Callable:
	var ship := {x = 1.0, y = 0.0, heading = 0.3}
	return func(stick, _jumps, delta):
		ship.heading += stick.x * delta + 0.02 * atan2(ship.y, ship.x)
		ship.x += cos(ship.heading) * pow(1.5 + stick.y, 1.7)
		ship.y += sin(ship.heading) * exp(0.2 * stick.x)
		return ship.values()


func _rigid_2d(level: Workshop) -> Callable:
	_room_2d(level)
	var place := func(row): return Vector2(row * 7, 120 - row * 34)
	var crates := range(6).map(
		func(row): return _box(level, RigidBody2D.new(), Vector2(28, 28), place.call(row))
	)
	return func(stick, _jumps, _delta):
		crates[0].apply_central_force(Vector2(stick.x, -stick.y) * 1800.0)
		return crates.map(func(crate): return crate.position)


func _character_3d(level: Workshop) -> Callable:
	_room_3d(level)
	var hero: CharacterBody3D = _box(level, CharacterBody3D.new(), Vector3.ONE, Vector3.UP)
	return func(stick, jumps, delta):
		hero.rotate_y(stick.x * 3.1 * delta)
		var rise: float = 5.0 if jumps and hero.is_on_floor() else hero.velocity.y - 12.0 * delta
		hero.velocity = hero.basis * Vector3(0, rise, -4.0 * stick.y)
		hero.move_and_slide()
		return hero.position


func _rigid_3d(level: Workshop) -> Callable:
	_room_3d(level)
	var place := func(row): return Vector3(row * 0.35, 0.6 + row * 1.1, 0)
	var crates := range(3).map(
		func(row): return _box(level, RigidBody3D.new(), Vector3.ONE, place.call(row))
	)
	return func(stick, _jumps, _delta):
		crates[0].apply_central_force(Vector3(stick.x, 0, -stick.y) * 18.0)
		return crates.map(func(crate): return crate.position)


## A floor, a ceiling, two walls and a slope.
func _room_2d(level: Workshop) -> void:
	for side in 4:
		var at := Vector2.DOWN.rotated(side * PI / 2.0).round() * 200.0
		_box(level, StaticBody2D.new(), Vector2(30, 500) if at.x else Vector2(500, 30), at)
	_box(level, StaticBody2D.new(), Vector2(260, 20), Vector2(130, 160)).rotation = -0.5


func _room_3d(level: Workshop) -> void:
	_box(level, StaticBody3D.new(), Vector3(30, 1, 30), Vector3(0, -0.5, 0))
	for side in [-6, 6]:
		_box(level, StaticBody3D.new(), Vector3(1, 20, 30), Vector3(side, 0, 0))
		_box(level, StaticBody3D.new(), Vector3(30, 20, 1), Vector3(0, 0, side))


func _box(level: Workshop, body: Node, size: Variant, at: Variant) -> Node:
	var shape: Node = CollisionShape2D.new() if body is Node2D else CollisionShape3D.new()
	shape.shape = RectangleShape2D.new() if body is Node2D else BoxShape3D.new()
	shape.shape.size = size
	body.add_child(shape)
	body.position = at
	return level.add(body)
