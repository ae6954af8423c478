# display
extends "workshop_test.gd"
## A replay neither reads nor changes the watcher's clipboard.


func test_a_paste_gives_stars_and_a_cut_leaves_the_clipboard() -> void:
	for kind in [LineEdit, TextEdit]:
		var build := func(level):
			var field: Control = level.add(kind.new())
			field.grab_focus()
			level.on_tick = func(_delta):
				if level.tick in [8, 22]:
					level.note(field.text)
		_shortcut(KEY_V, 5)
		_shortcut(KEY_A, 10)
		_shortcut(KEY_C, 14)
		_shortcut(KEY_X, 18)
		DisplayServer.clipboard_set("hello")
		check_eq(await record_game(build, 25), [[8, "hello"], [22, ""]])
		DisplayServer.clipboard_set("the watcher's secret")
		check_eq(await play_scene(), [[8, "*****"], [22, ""]])
		check_eq(DisplayServer.clipboard_get(), "the watcher's secret")


func test_a_replayed_shortcut_changes_a_field_as_the_engine_does() -> void:
	var cases := {
		"a line is cut": [TextEdit, {}, [KEY_X]],
		"and pasted as a line": [TextEdit, {}, [KEY_C, KEY_V]],
		"a line of code is cut": [CodeEdit, {}, [KEY_X]],
		"a secret is not cut": [LineEdit, {secret = true}, [KEY_A, KEY_X]],
		"nothing is pasted": [LineEdit, {}, [KEY_A, KEY_V]],
		"nothing is pasted over lines": [TextEdit, {}, [KEY_A, KEY_V]],
	}
	for title: String in cases:
		var case: Array = cases[title]
		var build := func(level):
			var field: Control = level.add(case[0].new())
			field.text = "**" if field is LineEdit else "**\n***"
			for property: String in case[1]:
				field.set(property, case[1][property])
			field.grab_focus()
			field.set_caret_column(1)
			level.on_tick = func(_delta): level.note(field.text)
		cues.clear()
		for index: int in case[2].size():
			_shortcut(case[2][index], 1 + index * 2)
		DisplayServer.clipboard_set("")
		var live := await record_game(build, 6)
		check_same(await play_scene(), live, title)


func _shortcut(code: Key, tick: int) -> void:
	for pressed in [true, false]:
		var event := Devices.key(code, pressed)
		event.ctrl_pressed = true
		event.unicode = 0
		cues.get_or_add(tick, []).append(event)
