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


func _shortcut(code: Key, tick: int) -> void:
	for pressed in [true, false]:
		var event := Devices.key(code, pressed)
		event.ctrl_pressed = true
		event.unicode = 0
		cues.get_or_add(tick, []).append(event)
