extends "replay_test.gd"
## SReplay has all that Input has, and the names that scripts for it expect.


func test_every_method_has_the_same_arguments_and_defaults() -> void:
	var ours := {}
	for method in SReplay.get_method_list():
		ours[method.name] = method
	var theirs := ClassDB.class_get_method_list(&"Input", true)
	check(theirs.size() >= 50, "Input's methods are listed")
	for method in theirs:
		if check(method.name in ours, method.name):
			check_eq(_signature(ours[method.name]), _signature(method), method.name)


func test_every_property_signal_and_constant_is_there() -> void:
	for property in ClassDB.class_get_property_list(&"Input", true):
		check_eq(SReplay.get(property.name), Input.get(property.name), property.name)
	for listed in ClassDB.class_get_signal_list(&"Input", true):
		check(SReplay.has_signal(listed.name), listed.name)
	var enums: Dictionary = SReplay.get_script().get_script_constant_map()
	for enum_name in ClassDB.class_get_enum_list(&"Input", true):
		for constant in ClassDB.class_get_enum_constants(&"Input", enum_name, true):
			var value := ClassDB.class_get_integer_constant(&"Input", constant)
			check_eq(ClassDB.class_get_integer_constant(&"SReplayNode", constant), value, constant)
			check_eq(enums[enum_name][constant], value, constant)


func test_typed_code_survives_the_swap_of_names() -> void:
	var mode: SReplay.MouseMode = SReplay.mouse_mode as SReplay.MouseMode
	SReplay.mouse_mode = SReplay.MOUSE_MODE_VISIBLE
	check_eq(mode, Input.MOUSE_MODE_VISIBLE)
	var pads: Array[int] = SReplay.get_connected_joypads()
	check_eq(pads, Input.get_connected_joypads())
	SReplay.action_press(&"jump", 0.5)
	check_eq(Input.get_action_strength(&"jump"), 0.5)
	SReplay.action_release(&"jump")
	SReplay.use_accumulated_input = false
	check(not Input.use_accumulated_input)
	SReplay.use_accumulated_input = true


func test_modes_change_at_once_and_handlers_may_call_back() -> void:
	var seen := []
	var note := func(old, new): seen.append([old, new, SReplay.mode, SReplay.current_tick])
	SReplay.mode_changed.connect(note)
	SReplay.record()
	await ticks(3)
	SReplay.stop()
	var recording: SReplay.Recording = SReplay.recording
	check_eq(recording.max_tick, 2)
	SReplay.playback_finished.connect(SReplay.stop, CONNECT_ONE_SHOT)
	SReplay.play()
	await SReplay.mode_changed
	SReplay.mode_changed.disconnect(note)
	check_eq(seen, [[0, 1, 1, 0], [1, 0, 0, 0], [0, 2, 2, 0], [2, 0, 0, 0]])


func test_a_call_from_physics_frame_starts_with_that_tick() -> void:
	await ticks()
	SReplay.record()
	await ticks()
	check_eq(SReplay.current_tick, 1, "recording")
	await ticks(5)
	SReplay.stop()
	SReplay.play()
	await ticks()
	check_eq(SReplay.current_tick, 1, "playing")


func test_misuse_logs_one_error_and_changes_nothing() -> void:
	expect_error("SReplay.seek(): call play() first")
	SReplay.seek(3)
	expect_error("get_state must be a valid Callable")
	check_eq(SReplay.record(5), ERR_INVALID_PARAMETER)
	expect_error("there is no scene at")
	check_eq(SReplay.record_scene("res://missing.tscn"), ERR_FILE_NOT_FOUND)
	expect_error("playback_rate must be")
	SReplay.playback_rate = -1 as SReplay.Rate
	check_eq([SReplay.mode, SReplay.playback_rate], [SReplay.Mode.OFF, SReplay.Rate.FULL])
	SReplay.record()
	expect_error("it is recording already")
	check_eq(SReplay.record(), ERR_BUSY)


func _signature(method: Dictionary) -> Array:
	var arguments: Array = method.args.map(func(argument): return [argument.name, argument.type])
	return [arguments, method.default_args.map(_as_float), method.return.type]


func _as_float(value: Variant) -> Variant:
	return float(value) if value is int else value
