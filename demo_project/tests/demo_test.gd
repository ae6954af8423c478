extends EngineTest
## What the demo's tests share: keys, menus and scripted runs.

var runs: ScriptedRuns


func before_each() -> void:
	runs = ScriptedRuns.new()
	add_child(runs)
	Game.show_title()
	await frames(3)


func after_each() -> void:
	Game.show_title()
	await frames(3)


func tap(key: Key) -> void:
	for pressed: bool in [true, false]:
		var event := InputEventKey.new()
		event.keycode = key
		event.physical_keycode = key
		event.pressed = pressed
		Input.parse_input_event(event)
		await frames(2)


## Goes down the open menu to the button whose text starts with [param text], and presses it.
func choose(text: String) -> void:
	for _step in 10:
		var button := get_viewport().gui_get_focus_owner() as Button
		if button and button.text.begins_with(text):
			await tap(KEY_ENTER)
			await frames(3)
			return
		await tap(KEY_DOWN)
	check(false, "the keyboard reaches " + text)


func finish(level_id: String, delay := 0) -> void:
	check(await runs.run(level_id, delay), level_id + " is finished")
	await ticks(160)


func top_screen() -> Node:
	return Game.screens.get_children().back() if Game.screens.get_child_count() else null


func message() -> String:
	return Game.message.get_node("Label").text
