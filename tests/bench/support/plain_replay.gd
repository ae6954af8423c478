extends Node
## The baseline for replays: the recorder that a developer would write in an afternoon.
##
## It keeps a bit for each held action and each mouse motion, by tick. It has no analogue
## strengths, other events, idle state, snapshots or checks, so it does far less than we do.

enum Mode { OFF, RECORDING, REPLAYING }

var mode := Mode.OFF
## One dictionary a tick.
var recording: Array = []
## The one node that receives events.
var listener: Node

var _bits: Dictionary[StringName, int] = {}
var _tick := 0
var _held := 0
var _held_before := 0
var _motions: Array[Vector2] = []


func _ready() -> void:
	for action in InputMap.get_actions():
		if not action.begins_with("ui_"):
			_bits[action] = 1 << _bits.size()


func _unhandled_input(event: InputEvent) -> void:
	if mode == Mode.REPLAYING:
		return
	if mode == Mode.RECORDING and event is InputEventMouseMotion:
		_motions.append(event.screen_relative)
	listener._sreplay_input(event)


func _physics_process(_delta: float) -> void:
	if mode == Mode.RECORDING:
		var held := 0
		for action in _bits:
			if Input.is_action_pressed(action):
				held |= _bits[action]
		recording.append({"held": held, "motions": _motions})
		_motions = []
	elif mode == Mode.REPLAYING and _tick < recording.size():
		_held_before = _held
		_held = recording[_tick].held
		for motion: Vector2 in recording[_tick].motions:
			var event := InputEventMouseMotion.new()
			event.screen_relative = motion
			listener._sreplay_input(event)
		_tick += 1


func record(_get_state: Callable) -> void:
	recording = []
	mode = Mode.RECORDING


func play(_apply_state: Callable) -> void:
	_tick = 0
	mode = Mode.REPLAYING


func stop() -> void:
	mode = Mode.OFF


func is_action_pressed(action: StringName) -> bool:
	if mode == Mode.REPLAYING:
		return _held & _bits[action] != 0
	return Input.is_action_pressed(action)


func is_action_just_pressed(action: StringName) -> bool:
	if mode == Mode.REPLAYING:
		return _held & ~_held_before & _bits[action] != 0
	return Input.is_action_just_pressed(action)


func get_vector(left: StringName, right: StringName, up: StringName, down: StringName) -> Vector2:
	if mode != Mode.REPLAYING:
		return Input.get_vector(left, right, up, down)
	var x := int(is_action_pressed(right)) - int(is_action_pressed(left))
	var y := int(is_action_pressed(down)) - int(is_action_pressed(up))
	return Vector2(x, y).limit_length()
