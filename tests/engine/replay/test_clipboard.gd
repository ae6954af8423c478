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
	# The clipboard is empty until the third. The fourth pastes a whole line.
	var cases := [
		[LineEdit.new, [KEY_A, KEY_V]],
		[TextEdit.new, [KEY_A, KEY_V]],
		[TextEdit.new, [KEY_X]],
		[TextEdit.new, [KEY_C, KEY_V]],
		[CodeEdit.new, [KEY_X]],
		[_secret_field, [KEY_A, KEY_X]],
	]
	var build := func(level):
		var fields := cases.map(func(it): return level.add(it[0].call()))
		for field: Control in fields:
			field.text = "**" if field is LineEdit else "**\n***"
			field.set_caret_column(1)
		level.on_tick = func(_delta):
			level.note(fields.map(func(it): return it.text))
			if level.tick % 3 == 0 and level.tick < 18:
				fields[level.tick / 3].grab_focus()
	for index in cases.size():
		for code: Key in cases[index][1]:
			_shortcut(code, 3 * index + 2)
	DisplayServer.clipboard_set("")
	var live := await record_game(build, 20)
	check_eq(live[-1][1], ["**", "**\n***", "***", "**\n**\n***", "***", "**"])
	check_same(await play_scene(), live, "texts")


func _secret_field() -> LineEdit:
	var field := LineEdit.new()
	field.secret = true
	return field


func _shortcut(code: Key, tick: int) -> void:
	for pressed in [true, false]:
		var event := Devices.key(code, pressed)
		event.ctrl_pressed = true
		event.unicode = 0
		cues.get_or_add(tick, []).append(event)
