extends "workshop_test.gd"
## What a player types stays out of a recording.


class DrawnField:
	extends Node

	var takes_events := false

	func _input(event: InputEvent) -> void:
		if event is InputEventKey and event.pressed:
			get_parent().note(char(event.unicode))
			if takes_events:
				get_viewport().set_input_as_handled()


func test_an_action_that_the_game_polls_meanwhile_is_kept_out_and_others_are_not() -> void:
	var build := func(level):
		_add_field(level)
		level.on_tick = func(_delta):
			for action in [&"up", &"ui_down"]:
				if SReplay.is_action_just_pressed(action):
					level.note(action)
	hold_key(KEY_W, 5, 8)
	hold_key(KEY_DOWN, 12, 14)
	check_eq(await record_scene(build, 20), [[5, &"up"], [12, &"ui_down"]])
	check_eq(await play_scene(), [[12, &"ui_down"]])


func test_a_key_that_repeats_after_its_field_has_let_go_is_still_typed() -> void:
	var build := func(level):
		var field := _add_field(level)
		level.on_tick = func(_delta):
			if level.tick == 7:
				field.release_focus()
		level.on_event = func(event): level.note(event.as_text())
	var repeat := Devices.key(KEY_Q, true)
	repeat.echo = true
	hold_key(KEY_Q, 5, 14)
	cues[10] = [repeat]
	check_eq((await record_scene(build, 20)).size(), 2, "the game hears the repeat and the release")
	check_eq(await play_scene(), [])


func test_a_letter_that_the_game_never_asked_for_is_not_stored() -> void:
	hold_key(KEY_Z, 5, 8)
	await record_scene(func(_level): pass, 12)
	Workshop.build = func(level):
		level.on_tick = func(_delta):
			if SReplay.is_key_pressed(KEY_Z):
				level.note("down")
	check_eq(await play_scene(), [])


func test_a_field_that_the_game_draws_itself_gets_stars_also_for_letters_that_actions_use() -> void:
	var build := func(level): level.add(DrawnField.new())
	_type_q_and_w()
	check_eq(await record_game(build, 15), [[5, "Q"], [9, "W"]])
	check_eq(await play_scene(), [[5, "*"], [9, "*"]])
	await _check_that_up_is_not_stored()
	_type_q_and_w()
	await record_scene(build, 15)
	await _check_that_up_is_not_stored()


func test_a_game_that_reads_every_letter_keeps_those_that_it_steers_by() -> void:
	for source: Object in [Input, SReplay]:
		var build := func(level):
			level.add(DrawnField.new())
			level.on_tick = func(_delta): source.get_axis(&"down", &"up")
		_type_q_and_w()
		await record_game(build, 15)
		check_eq(await play_scene(), [[5, "*"], [9, "W"]])


func test_a_drawn_field_that_takes_its_events_hides_even_a_letter_that_is_polled() -> void:
	var build := func(level):
		level.add(DrawnField.new()).takes_events = true
		level.on_tick = func(_delta): Input.is_action_pressed(&"up")
	_type_q_and_w()
	await record_game(build, 15)
	check_eq(await play_scene(), [[5, "*"], [9, "*"]])


func _type_q_and_w() -> void:
	hold_key(KEY_Q, 5, 7)
	hold_key(KEY_W, 9, 11)


## Plays the recording to a game that has no field, and asks for the action of W.
func _check_that_up_is_not_stored() -> void:
	var presses := []
	Workshop.build = func(level):
		level.on_tick = func(_delta):
			if SReplay.is_action_pressed(&"up") or SReplay.is_key_pressed(KEY_W):
				presses.append(level.tick)
	SReplay.play()
	await SReplay.playback_finished
	SReplay.stop()
	check_eq(presses, [])


func _add_field(level: Workshop) -> LineEdit:
	var field: LineEdit = level.add(LineEdit.new())
	field.grab_focus()
	field.edit()
	return field
