extends RefCounted
## Makes the events of a keyboard, a mouse, a pad and a touch screen.

const BINDINGS := {left = KEY_A, right = KEY_D, up = KEY_W, down = KEY_S, jump = KEY_SPACE}


static func add_actions() -> void:
	if InputMap.has_action(&"jump"):
		return
	for action in BINDINGS:
		InputMap.add_action(action)
		InputMap.action_add_event(action, key(BINDINGS[action], false))
	InputMap.action_add_event(&"left", stick(JOY_AXIS_LEFT_X, -1.0))
	InputMap.action_add_event(&"right", stick(JOY_AXIS_LEFT_X, 1.0))
	InputMap.action_add_event(&"up", stick(JOY_AXIS_LEFT_Y, -1.0))
	InputMap.action_add_event(&"down", stick(JOY_AXIS_LEFT_Y, 1.0))
	InputMap.action_add_event(&"jump", pad(JOY_BUTTON_A, false))


## Lifts everything that the tests may have left down.
static func release_all() -> void:
	for code in BINDINGS.values() + [KEY_LEFT, KEY_P]:
		Input.parse_input_event(key(code, false))
	for axis in 2:
		Input.parse_input_event(stick(axis, 0.0))
	Input.parse_input_event(pad(JOY_BUTTON_A, false))
	Input.parse_input_event(click(Vector2.ZERO, false))
	Input.flush_buffered_events()
	for action in BINDINGS:
		Input.action_release(action)


static func key(code: Key, pressed: bool, shift := false) -> InputEventKey:
	var event := InputEventKey.new()
	event.keycode = code
	event.physical_keycode = code
	event.key_label = code
	event.unicode = code if pressed and code < KEY_SPECIAL else 0
	event.pressed = pressed
	event.shift_pressed = shift
	return event


static func stick(axis: JoyAxis, value: float) -> InputEventJoypadMotion:
	var event := InputEventJoypadMotion.new()
	event.axis = axis
	event.axis_value = value
	return event


static func pad(button: JoyButton, pressed: bool) -> InputEventJoypadButton:
	var event := InputEventJoypadButton.new()
	event.button_index = button
	event.pressed = pressed
	return event


static func click(at: Vector2, pressed: bool) -> InputEventMouseButton:
	var event := InputEventMouseButton.new()
	event.button_index = MOUSE_BUTTON_LEFT
	event.position = at
	event.global_position = at
	event.pressed = pressed
	return event


static func motion(at: Vector2, by: Vector2) -> InputEventMouseMotion:
	var event := InputEventMouseMotion.new()
	event.position = at
	event.global_position = at
	event.relative = by
	event.screen_relative = by
	return event


static func random_event(random: RandomNumberGenerator) -> InputEvent:
	var down := random.randf() < 0.5
	var at := Vector2(random.randi_range(0, 60), random.randf_range(0, 60))
	var event: InputEvent
	match random.randi() % 9:
		0, 1, 2:
			var codes := BINDINGS.values() + [KEY_LEFT]
			event = key(codes[random.randi() % codes.size()], down, random.randf() < 0.2)
		3:
			var values := [0.0, 0.375, random.randf_range(-1, 1)]
			event = stick(random.randi() % 2, values[random.randi() % 3])
		4:
			event = pad(JOY_BUTTON_A, down)
		5:
			event = click(at, down)
		6:
			event = motion(at, Vector2(random.randi_range(-9, 9), random.randfn()))
		7:
			event = InputEventScreenTouch.new()
			event.position = at
			event.pressed = down
		8:
			event = InputEventAction.new()
			event.action = &"ui_cancel"
			event.pressed = down
			event.strength = random.randf()
	return event


## Every stored property of an event, bit for bit.
static func describe(event: InputEvent) -> Array:
	var fields := [event.get_class()]
	for property in event.get_property_list():
		if property.usage & PROPERTY_USAGE_STORAGE and property.name != "script":
			fields.append(var_to_bytes(event.get(property.name)))
	return fields
