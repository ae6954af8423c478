extends Node
## Notes all that reaches the game in menu.tscn, and plays it with events while it is recorded.
## In a process of its own, `-- --diary=FILE` writes the notes and `--kill-at=TICK` kills it.

const Devices := preload("devices.gd")
const LENGTH := 150

var history := []
var typed := ""
var _tick := 0
var _cues := {
	2: [Devices.click(Vector2(20, 110), true), Devices.click(Vector2(20, 110), false)],
	4: [Devices.key(KEY_Q, true)],
	6: [Devices.key(KEY_Q, false)],
	10: [Devices.motion(Vector2(30, 20), Vector2(3, 4)), Devices.click(Vector2(30, 20), true)],
	13: [Devices.click(Vector2(30, 20), false)],
	20: [Devices.key(KEY_D, true)],
	41: [Devices.key(KEY_SPACE, true), Devices.key(KEY_SPACE, false)],
	55: [Devices.key(KEY_W, true)],
	57: [Devices.key(KEY_W, false), Devices.stick(JOY_AXIS_LEFT_X, -0.375)],
	90: [Devices.key(KEY_D, false), Devices.stick(JOY_AXIS_LEFT_X, 0.0)],
	101: [Devices.pad(JOY_BUTTON_A, true)],
	110: [Devices.pad(JOY_BUTTON_A, false)],
}


func _physics_process(_delta: float) -> void:
	_tick += 1
	var scene := get_tree().current_scene
	var polls := [
		Input.is_action_pressed(&"right"),
		Input.is_action_just_pressed(&"jump"),
		Input.is_action_just_released(&"jump"),
		Input.get_action_raw_strength(&"left"),
		Input.is_key_pressed(KEY_D),
		Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT),
	]
	history.append([_tick, polls, scene.state() if scene.has_method("state") else "menu"])
	if SReplay.mode == SReplay.Mode.RECORDING:
		for event in _cues.get(_tick, []):
			Input.parse_input_event(event)
	if str(_tick) == _argument("kill-at"):
		OS.kill(OS.get_process_id())
	if _tick == LENGTH and _argument("diary"):
		FileAccess.open(_argument("diary"), FileAccess.WRITE).store_var(history)
		get_tree().quit()


func _input(event: InputEvent) -> void:
	if not get_viewport().gui_get_focus_owner() is LineEdit:
		var is_jump := event.is_action_pressed(&"jump") and Input.is_action_just_pressed(&"jump")
		history.append([_tick, Devices.describe(event), is_jump])


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"up"):
		history.append([_tick, "up", randi()])


func _argument(key: String) -> String:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--%s=" % key):
			return argument.get_slice("=", 1)
	return ""
