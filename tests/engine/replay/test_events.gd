extends "replay_test.gd"
## Every kind of event, field for field, and what a script flushes during a tick.
# godot 4.5

const CLASSES := [
	"Key",
	"MouseMotion",
	"MouseButton",
	"JoypadButton",
	"JoypadMotion",
	"ScreenTouch",
	"ScreenDrag",
	"Action",
	"MagnifyGesture",
	"PanGesture",
	"MIDI",
]
## These are not a device's to choose.
const LEFT_ALONE := ["resource_local_to_scene", "window_id", "command_or_control_autoremap"]


class Listener:
	extends Node
	var history := []

	func _physics_process(_delta: float) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			history.append(SReplay.is_action_pressed(&"jump"))

	func _sreplay_input(event: InputEvent) -> void:
		var is_jump: bool = SReplay.is_action_just_pressed_by_event(&"jump", event)
		history.append([Devices.describe(event), is_jump])


var _listener: Listener


func before_each() -> void:
	_listener = Listener.new()
	add_child(_listener)


func test_every_field_of_every_kind_comes_back() -> void:
	for index in CLASSES.size():
		var event: InputEvent = ClassDB.instantiate("InputEvent" + CLASSES[index])
		check(SReplay.is_compatible_input_event(event), CLASSES[index])
		_fill(event)
		cues[2 + index] = [event]
	hold_key(KEY_SPACE, 15, 17)
	SReplay.record()
	await until_tick(20)
	var live := await _replay()
	var events := live.filter(func(entry): return entry is Array)
	for kind in CLASSES:
		check(events.any(func(entry): return entry[0][0] == "InputEvent" + kind), kind)
	check(events.any(func(entry): return entry[1]), "an event pressed jump")


func test_events_flushed_before_a_tick_reach_that_tick() -> void:
	await ticks()
	SReplay.record()
	for tick in 10:
		if tick in [3, 6]:
			Input.parse_input_event(Devices.key(KEY_SPACE, tick == 3))
			Input.flush_buffered_events()
		await ticks()
	var live := await _replay()
	check_eq(live.find(true), 4, "after three ticks and the event")


func test_keys_and_buttons_that_have_no_name_are_seen() -> void:
	const ZHE := 0x0416 as Key
	const EXTRA := 40 as JoyButton
	var ask := func():
		var keys := [SReplay.is_key_pressed(ZHE), SReplay.is_key_label_pressed(ZHE)]
		return keys + [SReplay.is_joy_button_pressed(0, EXTRA), SReplay.get_joy_axis(0, 8)]
	cues[2] = [Devices.key(ZHE, true), Devices.pad(EXTRA, true), Devices.stick(8 as JoyAxis, 0.5)]
	cues[6] = [Devices.key(ZHE, false), Devices.pad(EXTRA, false), Devices.stick(8 as JoyAxis, 0.0)]
	SReplay.record()
	await until_tick(4)
	check_eq(ask.call(), [true, true, true, 0.5], "live")
	await until_tick(8)
	stop_and_reload()
	SReplay.play()
	await until_tick(4)
	check_eq(ask.call(), [true, true, true, 0.5], "replayed")


func test_a_pad_connects_on_the_same_tick() -> void:
	var note := func(device, connected): _listener.history.append([device, connected])
	SReplay.joy_connection_changed.connect(note)
	SReplay.record()
	await until_tick(4)
	await frames()
	Input.joy_connection_changed.emit(2, true)
	await until_tick(8)
	check([2, true] in await _replay())
	SReplay.joy_connection_changed.disconnect(note)


## Stops, checks that playing gives the same history, and returns it.
func _replay() -> Array:
	stop_and_reload()
	var live := _listener.history.duplicate()
	_listener.history.clear()
	SReplay.play()
	await SReplay.playback_finished
	check_same(_listener.history, live, "history")
	SReplay.stop()
	return live


func _fill(event: InputEvent) -> void:
	var count := 0
	for property in event.get_property_list():
		count += 1
		var values := {
			TYPE_BOOL: count % 2 == 0,
			TYPE_INT: 1 + count % 2,
			TYPE_FLOAT: 1.0 / count,
			TYPE_VECTOR2: Vector2(count / 7.0, -count),
			TYPE_STRING_NAME: &"jump",
		}
		if property.type in values and property.name not in LEFT_ALONE:
			event.set(property.name, values[property.type])
	if event is InputEventKey:
		event.unicode = 0x00E9
