extends "race_test.gd"

const UI := "res://addons/ghost_replay/ui/ghost_%s.tscn"


func before_each() -> void:
	get_tree().root.size = Vector2i(640, 360)
	DirAccess.remove_absolute("user://ghost_source.txt")


func test_the_picker_applies_and_remembers_its_choice() -> void:
	var course := open({developer_ghost_path = "user://gone.ghost"})
	var picker: GhostPicker = _add("picker", course.race)
	await course.lap(30)
	var labels := range(4).map(picker.get_item_text)
	check_eq(
		labels, ["My best (0:00.500)", "Developer (unavailable)", "Rival (none yet)", "No ghost"]
	)
	check("not found" in picker.get_item_tooltip(1))
	picker.item_selected.emit(2)
	check_eq(course.race.source, RIVAL)
	check_eq(open().race.source, RIVAL, "a later race")
	check_eq(open({use_remembered_source = false}).race.source, BEST)
	check_eq(_add("picker", null).get_selected_id(), RIVAL, "a later menu")
	course.race.source = GhostRace.SOURCE_OFF
	check_eq(picker.get_selected_id(), GhostRace.SOURCE_OFF, "it follows the race")


func test_an_open_picker_is_a_menu_and_not_a_loss_of_focus() -> void:
	var course := open({rules = STRICT})
	var picker: GhostPicker = _add("picker", course.race)
	await course.start()
	picker.show_popup()
	check_eq([course.voids, course.race.can_toggle_ghost()], [["pause"], false])
	picker.get_popup().hide()
	await frames(2)
	check(course.race.can_toggle_ghost())


func test_a_damaged_choice_leaves_the_scenes_own() -> void:
	write("user://ghost_source.txt", "Object(Node)".to_utf8_buffer())
	check_eq(open({source = DEVELOPER}).race.source, DEVELOPER)


func test_the_picker_says_which_ghost_runs_in_place_of_a_missing_one() -> void:
	await make_ghost("user://developer.ghost", 30)
	var settings := {developer_ghost_path = "user://developer.ghost", fall_back_to_developer = true}
	var course := open(settings)
	var picker: GhostPicker = _add("picker", course.race)
	var toggle: GhostToggle = _add("toggle", course.race)
	check_eq(picker.text, "My best (none yet, racing Developer)")
	await course.lap(60)
	check_eq([picker.text, toggle.text], ["My best (0:01.000)", "GHOST ON"])
	picker.item_selected.emit(3)
	await frames(2)
	check_eq([picker.text, toggle.text], ["No ghost", "GHOST OFF"])


func test_a_gamepad_works_the_picker_with_godots_default_actions() -> void:
	var race := open().race
	var picker: GhostPicker = _add("picker", race)
	picker.grab_focus()
	for last: JoyButton in [JOY_BUTTON_A, JOY_BUTTON_B]:
		for button: JoyButton in [JOY_BUTTON_A, JOY_BUTTON_DPAD_DOWN, last]:
			for pressed: bool in [true, false]:
				_send(_button(pressed, button))
				await frames(2)
		check_eq([race.source, picker.get_popup().visible], [DEVELOPER, false])
		check(picker.has_focus())


func test_the_picker_gives_back_the_focus_that_a_click_took_and_answers_to_a_bare_touch() -> void:
	var picker: GhostPicker = _add("picker", open().race)
	var other := Button.new()
	other.position = Vector2(300, 300)
	add_child(other)
	other.grab_focus()
	await frames(2)
	_tap(_click)
	check(picker.get_popup().visible)
	picker.get_popup().hide()
	await frames(2)
	check(other.has_focus())
	Input.emulate_mouse_from_touch = false
	_tap(_touch)
	Input.emulate_mouse_from_touch = true
	check_eq(picker.race.source, DEVELOPER)


func test_the_stock_controls_keep_apart_and_in_any_view_in_either_direction() -> void:
	var course := open()
	await course.lap(30)
	for index in 20:
		course.race.add_rival(course.race.get_best(), "A very long name\nof %d lines" % index)
	var controls := ["hud", "picker", "toggle"].map(_add.bind(course.race))
	controls.append(controls[0]._callout)
	await course.lap(20)
	for size: Vector2i in [Vector2i(320, 180), Vector2i(3840, 2160), Vector2i(390, 844)]:
		for direction in [Window.LAYOUT_DIRECTION_RTL, Window.LAYOUT_DIRECTION_LTR]:
			get_tree().root.size = size
			get_tree().root.set_layout_direction(direction)
			await frames(15)
			var rects := controls.map(func(control): return control.get_global_rect())
			for index in 4:
				var what := "%s %d: %s" % [size, direction, rects]
				check(Rect2(Vector2.ZERO, size).encloses(rects[index]), what)
				check(not rects.slice(0, index).any(rects[index].intersects), what)
			check_eq(
				rects[0].get_center().x > size.x / 2.0, direction == Window.LAYOUT_DIRECTION_RTL
			)


func test_a_control_that_the_game_placed_stays() -> void:
	var placed := _add("hud", open().race)
	placed.position = Vector2(400, 0)
	await frames(3)
	check_eq(placed.position, Vector2(400, 0))


func test_each_player_of_a_split_screen_has_a_toggle() -> void:
	var races := [open().race, open().race]
	for device in 2:
		_add("toggle", races[device]).joy_device = device
		races[device].start_lap()
	for pressed: bool in [true, false]:
		_send(_button(pressed))
	check_eq([races[0].ghost_visible, races[1].ghost_visible], [false, true])


func test_the_key_the_button_and_the_pad_toggle_once_for_each_press() -> void:
	var course := open()
	_add("toggle", course.race)
	await course.start()
	await frames(2)
	for make: Callable in [_key, _button, _touch, _click]:
		_send(make.call(true))
		check(not course.race.ghost_visible, make.get_method())
		_send(make.call(true))
		_send(make.call(false))
		check(not course.race.ghost_visible, "a duplicate press and a release")
		_tap(make)
		check(course.race.ghost_visible, make.get_method())
	var repeat := _key(true)
	repeat.echo = true
	_send(repeat)
	check(course.race.ghost_visible, "a repeat")


func test_a_finger_that_slides_in_does_not_toggle_but_a_second_finger_does() -> void:
	var course := open()
	var toggle: GhostToggle = _add("toggle", course.race)
	await course.start()
	await frames(2)
	_send(_touch(true, Vector2(400, 300)))
	var drag := InputEventScreenDrag.new()
	drag.position = Vector2(20, 20)
	_send(drag)
	check(course.race.ghost_visible)
	_tap(_touch.bind(Vector2(20, 20), 1))
	_send(_touch(false))
	await frames(2)
	check_eq([course.race.ghost_visible, toggle.text], [false, "GHOST OFF"])


func test_nothing_toggles_outside_a_lap_that_is_being_driven() -> void:
	var course := open()
	var race := course.race
	var toggle: GhostToggle = _add("toggle", race)
	var refused := func(when: String):
		await frames(2)
		for make: Callable in [_key, _button, _touch]:
			_tap(make)
			check(race.ghost_visible and toggle.disabled, when)
	await refused.call("in the countdown")
	await course.start()
	get_tree().paused = true
	await refused.call("in a pause")
	get_tree().paused = false
	race.menu_open = true
	await refused.call("in a menu")
	race.menu_open = false
	race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	await refused.call("without the focus")
	race.notification(NOTIFICATION_APPLICATION_FOCUS_IN)
	race.finish_lap()
	await refused.call("after the finish")
	await course.start()
	toggle.hide()
	_tap(_key)
	check(not race.ghost_visible, "the key works with the pad hidden")


func _add(part: String, race: GhostRace) -> Control:
	var control: Control = load(UI % part).instantiate()
	control.race = race
	add_child(control)
	return control


func _send(event: InputEvent) -> void:
	Input.parse_input_event(event)
	Input.flush_buffered_events()


func _tap(make: Callable) -> void:
	_send(make.call(true))
	_send(make.call(false))


func _key(pressed: bool) -> InputEventKey:
	var event := InputEventKey.new()
	event.keycode = KEY_G
	event.pressed = pressed
	return event


func _button(pressed: bool, button := JOY_BUTTON_X) -> InputEvent:
	var event := InputEventJoypadButton.new()
	event.button_index = button
	event.pressed = pressed
	return event


func _touch(pressed: bool, at := Vector2(20, 20), finger := 0) -> InputEvent:
	var event := InputEventScreenTouch.new()
	event.position = at
	event.index = finger
	event.pressed = pressed
	return event


func _click(pressed: bool) -> InputEvent:
	var event := InputEventMouseButton.new()
	event.button_index = MOUSE_BUTTON_LEFT
	event.position = Vector2(20, 20)
	event.pressed = pressed
	return event
