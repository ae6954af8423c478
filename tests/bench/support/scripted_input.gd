extends Node
## A seeded player at a keyboard and mouse. Its events go through `Input`, as a device's do.
##
## Some key changes about four times a second. The mouse moves in strokes of whole pixels,
## for about three quarters of the time.

const KEYS: Dictionary[StringName, Key] = {
	&"left": KEY_A,
	&"right": KEY_D,
	&"forward": KEY_W,
	&"back": KEY_S,
	&"jump": KEY_SPACE,
	&"crouch": KEY_C,
	&"use": KEY_E,
	&"fire": KEY_F,
}
const CENTRE := Vector2(640, 360)

## Mouse events a second while the mouse moves. 60 is what Godot's input accumulation leaves.
var mouse_rate := 60.0
## Whether the mouse rests between strokes.
var rests := true

var _random := RandomNumberGenerator.new()
var _held: Dictionary[Key, bool] = {}
var _tick := 0
var _due := 0.0
var _stroke := Vector2.ZERO
var _speed := Vector2.ZERO
var _velocity := Vector2.ZERO


func _init() -> void:
	_random.seed = 1
	for action in KEYS:
		if not InputMap.has_action(action):
			InputMap.add_action(action)
			InputMap.action_add_event(action, _key_event(KEYS[action], false))


func _enter_tree() -> void:
	Input.use_accumulated_input = mouse_rate <= 60.0


func _exit_tree() -> void:
	for key in _held:
		Input.parse_input_event(_key_event(key, false))
	Input.use_accumulated_input = true


func _process(delta: float) -> void:
	_tick += 1
	if _random.randf() < 4.0 * delta:
		var key: Key = KEYS.values()[_random.randi() % KEYS.size()]
		_held[key] = not _held.get(key, false)
		Input.parse_input_event(_key_event(key, _held[key]))
	if _random.randf() < 3.0 * delta or _tick == 1:
		_stroke = Vector2(_random.randfn(0.0, 12.0), _random.randfn(0.0, 4.0))
		if rests and _random.randf() < 0.3:
			_stroke = Vector2.ZERO
	_speed = _speed.lerp(_stroke, 0.3)
	if _tick % 6 == 0:
		# Godot gives a device's events a velocity that it renews ten times a second.
		_velocity = _speed / delta
	if rests and _speed.length() < 0.5:
		return
	_due += mouse_rate * delta
	while _due > 0.5:
		_due -= 1.0
		_move_mouse()


func _move_mouse() -> void:
	var tremor := Vector2(_random.randfn(0.0, 0.8), _random.randfn(0.0, 0.8))
	var event := InputEventMouseMotion.new()
	event.position = CENTRE
	event.global_position = CENTRE
	event.relative = (_speed * 60.0 / mouse_rate + tremor).round()
	event.screen_relative = event.relative
	event.velocity = _velocity
	event.screen_velocity = _velocity
	Input.parse_input_event(event)


static func _key_event(key: Key, pressed: bool) -> InputEventKey:
	var event := InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.key_label = key
	event.pressed = pressed
	return event
