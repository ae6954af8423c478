extends Node2D
## A game with no race script: a dot circles ever faster through a lap line and a checkpoint.

var race := GhostRace.new()

var _dot := Node2D.new()
var _angle := -0.1
var _step := 0.07


func _ready() -> void:
	_dot.position = Vector2(0.0, -300.0).rotated(_angle)
	_dot.add_child(GhostRecorder.new())
	add_child(_dot)
	for turn: float in [0.0, PI]:
		var gate := GhostGate2D.new()
		gate.role = GhostGate2D.ROLE_CHECKPOINT if turn else GhostGate2D.ROLE_LAP_LINE
		gate.transform = Transform2D(turn, Vector2(0.0, -300.0).rotated(turn))
		race.add_child(gate)
	race.recorder_path = _dot.get_child(0).get_path()
	race.level_id = "gated"
	race.attach_replay = true
	add_child(race)


func _physics_process(_delta: float) -> void:
	_step += 0.0001 + 0.001 * SReplay.get_action_strength(&"ui_up")
	_angle += _step
	_dot.position = Vector2(0.0, -300.0).rotated(_angle)
