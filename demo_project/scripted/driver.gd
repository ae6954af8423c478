extends ScriptedPlayer
## Steers towards the middle of the road a little way ahead, which leaves the apexes to a person.

const LOOK_AHEAD := 15.0

@onready var _car: Car = $"../Car"


func _decide() -> Dictionary:
	var offset := _car.track.curve.get_closest_offset(_car.position)
	var target := _car.to_local(_car.track.pose_at(offset + LOOK_AHEAD).origin)
	var turn := snappedf(atan2(-target.x, -target.z) * 2.6, 0.125)
	var actions := {}
	if absf(turn) < 1.0 or _car.speed < 18.0:
		actions[&"accelerate"] = effort
	if turn != 0.0:
		actions[&"left" if turn > 0.0 else &"right"] = minf(absf(turn), 1.0)
	return actions
