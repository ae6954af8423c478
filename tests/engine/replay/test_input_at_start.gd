extends "workshop_test.gd"
## Input that is down, or changes, before an unchanged game's first tick.
# run: --fixed-fps 60
# run: --fixed-fps 144

const LENGTH := 12
const RELEASE_TICK := 6

## Sent while the level is being loaded, and only live.
var _during_load: Array[InputEvent] = []


func before_each() -> void:
	_during_load.clear()


func test_a_key_that_is_already_down_is_no_new_press() -> void:
	var live := await _record_holding(Devices.key(KEY_SPACE, true), Devices.key(KEY_SPACE, false))
	check_eq(live[0], [0, "ready: jump down, space"])
	check_eq(live[1], [0, "tick: jump down, space"])
	await _check_replay(live)


func test_a_pad_button_a_stick_and_a_mouse_button_too() -> void:
	var cases := [
		[Devices.pad(JOY_BUTTON_A, true), Devices.pad(JOY_BUTTON_A, false), "jump down, pad"],
		[Devices.stick(JOY_AXIS_LEFT_X, 0.75), Devices.stick(JOY_AXIS_LEFT_X, 0.0), "right 0.69"],
		[Devices.click(Vector2.ONE, true), Devices.click(Vector2.ONE, false), "mouse"],
	]
	for case in cases:
		var live := await _record_holding(case[0], case[1])
		check_eq(live[1], [0, "tick: " + case[2]])
		await _check_replay(live)


func test_an_action_that_a_script_holds() -> void:
	Input.action_press(&"jump")
	Input.action_press(&"right", 0.5)
	var live := await record_game(_build, LENGTH)
	check_eq(live[1], [0, "tick: jump down, right 0.50"])
	await _check_replay(live)


func test_a_key_that_is_pressed_or_tapped_while_the_scene_loads() -> void:
	var space := [Devices.key(KEY_SPACE, true), Devices.key(KEY_SPACE, false)]
	for count in [1, 2]:
		_during_load.assign(space.slice(0, count))
		var live := await record_game(_build, LENGTH)
		check_eq(live[1], [0, "event: jump down, jump pressed, space"])
		check_eq(live[1 + count], [0, "tick: jump down, space" if count == 1 else "tick: "])
		await _check_replay(live)


func test_a_key_that_is_released_while_the_scene_loads() -> void:
	_send(Devices.key(KEY_SPACE, true))
	_during_load = [Devices.key(KEY_SPACE, false)]
	var live := await record_game(_build, LENGTH)
	check_eq(live.slice(1, 3), [[0, "event: jump released"], [0, "tick: "]])
	await _check_replay(live)


func test_a_key_that_the_watcher_holds_stays_out() -> void:
	var live := await record_game(_build, LENGTH)
	_send(Devices.key(KEY_SPACE, true))
	await frames(2)
	SReplay.play()
	await _check_rest(live)


func test_seeking_back_holds_the_key_again() -> void:
	var live := await _record_holding(Devices.key(KEY_SPACE, true), Devices.key(KEY_SPACE, false))
	SReplay.play()
	await until_tick(RELEASE_TICK + 2)
	SReplay.seek(2)
	await _check_rest(live)


func _record_holding(press: InputEvent, release: InputEvent) -> Array:
	_send(press)
	cues[RELEASE_TICK] = [release]
	return await record_game(_build, LENGTH)


func _check_replay(live: Array) -> void:
	Devices.release_all()
	await frames(2)
	SReplay.play()
	await _check_rest(live)


func _check_rest(live: Array) -> void:
	await SReplay.playback_finished
	check_same(get_tree().current_scene.history.slice(0, live.size()), live, "history")
	check_eq(desyncs, [])
	SReplay.stop()


func _send(event: InputEvent) -> void:
	Input.parse_input_event(event)
	Input.flush_buffered_events()


func _build(level: Workshop) -> void:
	level.note("ready: " + _describe_input(false))
	level.on_tick = func(_delta): level.note("tick: " + _describe_input())
	level.on_frame = func(_delta): level.note("frame: " + _describe_input())
	var listener := Listener.new()
	listener.on_key = func(): level.note("event: " + _describe_input())
	level.add(listener)
	if SReplay.mode == SReplay.Mode.RECORDING:
		for event in _during_load:
			Input.parse_input_event(event)


func _describe_input(with_edges := true) -> String:
	var right := Input.get_action_strength(&"right")
	var facts := {
		"jump down": Input.is_action_pressed(&"jump"),
		"jump pressed": with_edges and Input.is_action_just_pressed(&"jump"),
		"jump released": with_edges and Input.is_action_just_released(&"jump"),
		"right %.2f" % right: right > 0.0,
		"right pressed": with_edges and Input.is_action_just_pressed(&"right"),
		"space": Input.is_key_pressed(KEY_SPACE) and Input.is_physical_key_pressed(KEY_SPACE),
		"pad": Input.is_joy_button_pressed(0, JOY_BUTTON_A),
		"mouse": Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT),
	}
	return ", ".join(facts.keys().filter(func(fact): return facts[fact]))


class Listener:
	extends Node

	var on_key: Callable

	func _input(event: InputEvent) -> void:
		if event is InputEventKey:
			on_key.call()
