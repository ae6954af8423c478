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


func test_the_hud_shows_the_gap_the_splits_and_either_unit() -> void:
	var course := open({gate_count = 1}, true)
	var hud: GhostHud = _add("hud", course.race)
	for speed: float in [20.0, 10.0]:
		await course.start(speed)
		await ticks(roundi(600 / speed))
		course.race.pass_gate(0)
		await ticks(30 if speed == 10.0 else 90)
		if speed == 20.0:
			course.race.finish_lap()
	hud._process(0.0)
	var rows := ["Time", "0:01.500", "Best", "0:02.000", "Gap", "+0.75", "Distance", "15.0 m"]
	check_eq(_texts(hud), rows + ["Gate 1", "0:01.000", "+0.50", "UNOFFICIAL · RUN ONLY"])
	hud.units = GhostHud.Units.FEET
	hud._process(0.0)
	check("49 ft" in _texts(hud))
	await pause_for(2)
	check(not "49 ft" in _texts(hud), "no distance in a pause")
	hud.compact = true
	course.race.invalidate_lap("[b]cut[/b]")
	await frames(2)
	check_eq(_texts(hud).slice(6), ["Lap void: [b]cut[/b]", "UNOFFICIAL · RUN ONLY"])


func test_the_hud_follows_a_theme_and_outlives_its_race() -> void:
	var course := open({save_directory = "user://hud"})
	var hud: GhostHud = _add("hud", course.race)
	hud.theme = Theme.new()
	hud.theme.set_color(&"note_color", &"GhostHud", Color.GOLD)
	hud.theme.set_font_size(&"note_font_size", &"GhostHud", 31)
	await frames(2)
	var note: Label = hud.find_child("Note", true, false)
	check_eq(note.text, "UNOFFICIAL")
	check_eq(
		[note.get_theme_color(&"font_color"), note.get_theme_font_size(&"font_size")],
		[Color.GOLD, 31]
	)
	course.free()
	await frames(2)
	check_eq(_texts(hud)[1], "–")


func test_the_hud_names_the_rival_and_shows_the_standings_and_the_finish() -> void:
	await make_ghost("user://rival.ghost", 60, 200.0, {metadata = {name = "[b]Ada"}})
	var course := open({rival_ghost_path = "user://rival.ghost", source = RIVAL})
	course.race.medals = {Gold = 0.25, Silver = 0.75}
	course.race.add_rival(course.race.get_ghost(RIVAL), "Bo")
	var hud: GhostHud = _add("hud", course.race)
	hud.show_unofficial = false
	await course.start()
	await ticks(30)
	hud._process(0.0)
	var rows := ["To beat: Silver", "0:00.750", "Gap to [b]Ada", "+0.25", "Distance", "50 px"]
	var table := ["1", "[b]Ada", "+0.25", "2", "Bo", "+0.25", "3", "You", ""]
	check_eq(_texts(hud).slice(4), rows + table + ["RUN ONLY"])
	course.race.finish_lap()
	hud._process(0.0)
	check_eq(_texts(hud).slice(4, 6), ["To beat: Gold", "0:00.250"])
	check_eq(_texts(hud).slice(10, 15), ["Finish", "0:00.500", "-0.50", "1", "You"])


func test_the_stock_controls_do_not_land_on_one_another() -> void:
	var course := open()
	var controls := ["hud", "picker", "toggle"].map(_add.bind(course.race))
	var placed := _add("hud", course.race)
	placed.position = Vector2(400, 0)
	await frames(3)
	for index in 3:
		check(not controls[index].get_rect().intersects(controls[index - 1].get_rect()), str(index))
	check_eq(placed.position, Vector2(400, 0))


func test_each_player_of_a_split_screen_has_a_toggle() -> void:
	var races := [open().race, open().race]
	for device in 2:
		_add("toggle", races[device]).joy_device = device
		races[device].start_lap()
	for pressed: bool in [true, false]:
		_send(_button(pressed))
	check_eq([races[0].ghost_visible, races[1].ghost_visible], [false, true])


func test_times_are_rounded_before_they_are_split() -> void:
	check_eq([59.9996, 733 / 60.0].map(GhostHud.format_time), ["1:00.000", "0:12.217"])
	check_eq([-0.001, -0.25].map(GhostHud.format_gap), ["0.00", "-0.25"])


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


func _texts(node: Node) -> Array:
	var labels := node.find_children("*", "Label", true, false)
	return (
		labels
		. filter(func(label): return label.is_visible_in_tree())
		. map(func(label): return label.text)
	)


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


func _button(pressed: bool) -> InputEvent:
	var event := InputEventJoypadButton.new()
	event.button_index = JOY_BUTTON_X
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
