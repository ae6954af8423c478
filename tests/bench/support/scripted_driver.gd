extends Node3D
## A seeded car on rolling ground: it steers, pitches and leans all the time.

var _random := RandomNumberGenerator.new()
var _wheel := 0.0
var _steering := 0.0
var _heading := 0.0


func _init(run_seed := 0) -> void:
	_random.seed = run_seed


func _physics_process(delta: float) -> void:
	if _random.randf() < 2.0 * delta:
		_wheel = _random.randi_range(-1, 1)
	_steering = move_toward(_steering, _wheel, 4.0 * delta)
	_heading += _steering * delta
	var next := position + Vector3.FORWARD.rotated(Vector3.UP, _heading) * 20.0 * delta
	next.y = sin(next.x * 0.1) + sin(next.z * 0.13)
	rotation = Vector3(atan2(next.y - position.y, 20.0 * delta), _heading, _steering * 0.08)
	position = next
