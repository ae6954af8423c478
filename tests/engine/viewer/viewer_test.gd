extends EngineTest
## What the viewer's tests share: its parts, and a user's keys, buttons and mouse.

const VIEWER = preload("res://addons/ghost_replay/ui/sreplay_viewer.tscn")

var _viewer


func _part(part_name):
	return _viewer.get_node("%" + part_name)


func _send(events):
	for event in events:
		Input.parse_input_event(event)
		await frames()
	await frames(3)
	while SReplay.is_seeking():
		await frames(3)


func _tap(event, times = 1):
	var events = []
	for index in 2 * times:
		events.append(event.duplicate())
		events[index].pressed = index % 2 == 0
	await _send(events)


func _key(keycode, times = 1):
	var event = InputEventKey.new()
	event.keycode = keycode
	await _tap(event, times)


func _pad(button):
	var event = InputEventJoypadButton.new()
	event.button_index = button
	await _tap(event)


func _drag(from, to):
	var events = [
		InputEventMouseMotion.new(),
		InputEventMouseButton.new(),
		InputEventMouseMotion.new(),
		InputEventMouseButton.new(),
	]
	for index in 4:
		events[index].position = from if index < 2 else to
		events[index].button_mask = int(index in [1, 2])
	events[1].pressed = true
	events[1].button_index = MOUSE_BUTTON_LEFT
	events[3].button_index = MOUSE_BUTTON_LEFT
	await _send(events)
