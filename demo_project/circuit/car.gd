class_name Car
extends CharacterBody3D
## An arcade car. Like the fox, it reads only [code]SReplay[/code], and only in physics ticks.

const ENGINE := 19.0
const BRAKES := 26.0
const ROAD_DRAG := 0.55
const GRASS_DRAG := 1.7
const REVERSE_SPEED := 7.0
const TURN_RATE := 1.55
## The share of sideways speed that the tyres take away each tick.
const GRIP := 0.13

@export var track: Track

## False during the countdown and after the last lap.
var controllable := false
var speed := 0.0

var _steering := 0.0

@onready var _body: Node3D = $Body
@onready var _front_wheels: Array[Node3D] = [$FrontLeft, $FrontRight]


func _physics_process(delta: float) -> void:
	var pedal := SReplay.get_axis(&"brake", &"accelerate") if controllable else 0.0
	var wheel := SReplay.get_axis(&"right", &"left") if controllable else 0.0
	_steering = move_toward(_steering, wheel, 6.0 * delta)
	rotation.y += _steering * TURN_RATE * clampf(speed / 9.0, -1.0, 1.0) * delta

	var forward := -basis.z
	var slide := velocity.slide(forward) * (1.0 - GRIP)
	var drag := ROAD_DRAG if controllable and track.is_on_road(position) else GRASS_DRAG
	speed = velocity.dot(forward)
	speed += (pedal * (ENGINE if pedal > 0.0 else BRAKES) - speed * drag) * delta
	speed = maxf(speed, -REVERSE_SPEED)
	velocity = forward * speed + slide
	var collision := move_and_collide(velocity * delta)
	if collision:
		velocity = velocity.slide(collision.get_normal()) * 0.9
		velocity.y = 0.0
		position.y = 0.0

	_body.rotation.z = -_steering * speed * 0.003
	for front_wheel in _front_wheels:
		front_wheel.rotation.y = _steering * 0.45
	SReplay.check(&"pose", transform)


func place(pose: Transform3D) -> void:
	transform = pose
	velocity = Vector3.ZERO
	speed = 0.0
	reset_physics_interpolation()
