extends Node2D
## A small game: a body steered through SReplay runs laps of a gate and a finish line.

signal lap_ended

const COUNTDOWN := 10

## Set by tests before the scene is opened. A verifying process has the defaults.
static var save_directory := "user://ghosts"
static var max_hitch := 1000.0

var race := GhostRace.new()
var results := []

var _body := CharacterBody2D.new()
var _tick := 0


static func _static_init() -> void:
	InputMap.add_action(&"boost")


func _ready() -> void:
	_body.name = "Body"
	_body.motion_mode = CharacterBody2D.MOTION_MODE_FLOATING
	_add_shape(_body, Vector2(4, 4))
	var recorder := GhostRecorder.new()
	_body.add_child(recorder)
	add_child(_body)
	_add_line(60.0, func(_entered): race.pass_gate(0))
	_add_line(150.0, func(_entered): _finish())
	race.recorder_path = recorder.get_path()
	race.level_id = "circuit"
	race.gate_count = 1
	race.rules = GhostRace.RULES_STRICT
	race.max_hitch = max_hitch
	race.attach_replay = true
	race.save_directory = save_directory
	race.lap_finished.connect(func(time, is_best): results.append([time, is_best]))
	race.lap_invalidated.connect(func(reason): results.append([reason, race.get_lap_time()]))
	add_child(race)


func _physics_process(_delta: float) -> void:
	_tick += 1
	if _tick == COUNTDOWN:
		race.start_lap()
	if race.is_running():
		var wind: float = SReplay.capture(&"wind", 1.0)
		_body.velocity = Vector2(150 * wind, 40 * SReplay.get_action_strength(&"ui_down"))
		_body.velocity.x += 150 * SReplay.get_action_strength(&"boost")
		_body.move_and_slide()
	SReplay.check(&"position", _body.position)


func _finish() -> void:
	race.finish_lap()
	_body.position = Vector2.ZERO
	race.start_lap()
	lap_ended.emit()


func _add_line(x: float, on_entered: Callable) -> void:
	var area := Area2D.new()
	area.position.x = x
	_add_shape(area, Vector2(8, 1000))
	area.body_entered.connect(on_entered)
	add_child(area)


func _add_shape(to: Node, size: Vector2) -> void:
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = size
	to.add_child(shape)
