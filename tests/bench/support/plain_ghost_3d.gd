extends Node3D
## The baseline for ghosts in 3D: shared arrays, an index, a lerp and a slerp.

var times: PackedFloat64Array
var positions: PackedVector3Array
var rotations: Array[Quaternion]

var _time := 0.0
var _index := 0


func _physics_process(delta: float) -> void:
	_time += delta
	while times[_index + 1] <= _time:
		_index += 1
	var weight := (_time - times[_index]) / (times[_index + 1] - times[_index])
	transform = Transform3D(
		Basis(rotations[_index].slerp(rotations[_index + 1], weight)),
		positions[_index].lerp(positions[_index + 1], weight)
	)
