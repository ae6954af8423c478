extends Node2D
## The baseline for animated ghosts. Its AnimationPlayers run by themselves between changes,
## which is the cheapest way, though it cannot seek.

var times: PackedFloat64Array
var positions: PackedVector2Array
var facings: PackedFloat32Array
var leg_animations: Array[StringName]
var arm_animations: Array[StringName]

var _time := 0.0
var _index := 0

@onready var _flip: Node2D = $Flip
@onready var _legs: AnimationPlayer = $Legs
@onready var _arms: AnimationPlayer = $Arms


func _physics_process(delta: float) -> void:
	_time += delta
	while times[_index + 1] <= _time:
		_index += 1
	var weight := (_time - times[_index]) / (times[_index + 1] - times[_index])
	position = positions[_index].lerp(positions[_index + 1], weight)
	if _flip.scale.x != facings[_index]:
		_flip.scale.x = facings[_index]
	if _legs.assigned_animation != leg_animations[_index]:
		_legs.play(leg_animations[_index])
	if _arms.assigned_animation != arm_animations[_index]:
		_arms.play(arm_animations[_index])
