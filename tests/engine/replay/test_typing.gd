extends "workshop_test.gd"
## What a player types stays out of a recording.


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


func _add_field(level: Workshop) -> LineEdit:
	var field: LineEdit = level.add(LineEdit.new())
	field.grab_focus()
	field.edit()
	return field
