extends "replay_test.gd"
## Random input, with every query on every tick compared: Input against SReplay while live, and live
## against replayed.
# run: --fixed-fps 60
# run: --fixed-fps 15
# run: --fixed-fps 180

const ACTIONS := [&"left", &"right", &"up", &"down", &"jump", &"ui_left", &"ui_cancel"]
const LENGTH := 50


class Probe:
	extends Node
	var on_ticks := []
	var on_frames := []
	var events := []
	var unlike_input := []

	func _physics_process(_delta: float) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			on_ticks.append(_answers())

	func _process(_delta: float) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			on_frames.append(_answers())

	func _sreplay_input(event: InputEvent) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			var between := [on_ticks.size(), Engine.is_in_physics_frame()]
			events.append(_answers().merged({at = between, event = Devices.describe(event)}))

	func _answers() -> Dictionary:
		var answers := _ask(SReplay)
		if SReplay.mode == SReplay.Mode.RECORDING:
			if var_to_bytes(answers) != var_to_bytes(_ask(Input)):
				unlike_input.append([answers, _ask(Input)])
		answers.velocity = SReplay.get_last_mouse_velocity()
		answers.pointer = [SReplay.get_mouse_position(), SReplay.get_global_mouse_position()]
		answers.random = randi() if Engine.is_in_physics_frame() else 0
		return answers

	func _ask(input: Object) -> Dictionary:
		var answers := {}
		for action in ACTIONS:
			for exact in [false, true]:
				answers["%s %s" % [action, exact]] = [
					input.is_action_pressed(action, exact),
					input.is_action_just_pressed(action, exact),
					input.is_action_just_released(action, exact),
					input.get_action_strength(action, exact),
					input.get_action_raw_strength(action, exact),
				]
		answers.sticks = [
			input.get_axis(&"left", &"right"),
			input.get_vector(&"left", &"right", &"up", &"down"),
			input.get_vector(&"left", &"right", &"up", &"down", 0.1),
			input.get_joy_axis(0, JOY_AXIS_LEFT_X),
		]
		answers.buttons = [
			input.is_key_pressed(KEY_A),
			input.is_physical_key_pressed(KEY_D),
			input.is_key_label_pressed(KEY_W),
			input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT),
			input.is_joy_button_pressed(0, JOY_BUTTON_A),
			input.get_mouse_button_mask(),
			input.is_anything_pressed(),
		]
		answers.others = [input.mouse_mode, input.get_gravity(), input.get_connected_joypads()]
		return answers


var _random := RandomNumberGenerator.new()


# The same noise goes on while replaying, where none of it may get through.
func _process(_delta: float) -> void:
	_make_noise()


func _physics_process(_delta: float) -> void:
	_make_noise()


func test_every_answer_and_event_replays_at_any_speed() -> void:
	for noise_seed in [1, 2]:
		_random.seed = noise_seed
		var live := await _record()
		check_eq(live.unlike_input, [], "answers while recording")
		check(live.events.size() > 15, "the noise makes events")
		for rate in [
			SReplay.Rate.HALF if noise_seed == 1 else SReplay.Rate.FULL, SReplay.Rate.TIMES_64
		]:
			var replayed := await _play(rate)
			check_same(replayed.on_ticks, live.on_ticks, "ticks at rate %d" % rate)
			check_same(replayed.events, live.events, "events at rate %d" % rate)


func test_idle_frames_see_what_they_saw_live() -> void:
	_random.seed = 3
	var live := await _record()
	var replayed := await _play(SReplay.Rate.FULL)
	check_same(replayed.on_frames.slice(0, live.on_frames.size()), live.on_frames, "frames")


func _record() -> Probe:
	await frames()
	await ticks()
	var probe := Probe.new()
	add_child(probe)
	SReplay.record()
	await until_tick(LENGTH)
	await frames()
	stop_and_reload()
	remove_child(probe)
	return _kept(probe)


func _play(rate: SReplay.Rate) -> Probe:
	await frames()
	await ticks()
	var probe := Probe.new()
	add_child(probe)
	SReplay.playback_rate = rate
	SReplay.play()
	await SReplay.playback_finished
	check(not SReplay.is_anything_pressed(), "nothing is pressed after the end")
	check_eq(SReplay.mode, SReplay.Mode.REPLAYING)
	SReplay.stop()
	remove_child(probe)
	return _kept(probe)


func _kept(probe: Probe) -> Probe:
	probe.process_mode = PROCESS_MODE_DISABLED
	add_child(probe)
	return probe


func _make_noise() -> void:
	while SReplay.mode != SReplay.Mode.OFF and _random.randf() < 0.35:
		Input.parse_input_event(Devices.random_event(_random))
	if SReplay.mode != SReplay.Mode.OFF and _random.randf() < 0.05:
		Input.action_press(&"down", _random.randf())
		Input.set_gravity(Vector3(_random.randf(), 0, -9.8))
