extends Node2D
## The baseline for ghosts: shared arrays, an index and a lerp.

var times: PackedFloat64Array
var positions: PackedVector2Array

var _time := 0.0
var _index := 0


func _physics_process(delta: float) -> void:
	_time += delta
	while times[_index + 1] <= _time:
		_index += 1
	var weight := (_time - times[_index]) / (times[_index + 1] - times[_index])
	position = positions[_index].lerp(positions[_index + 1], weight)
