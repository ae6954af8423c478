extends Node
## The autoload that plays the tester's part for test_bug_report.gd, while the game is recorded.

const KEY_AT_TICK := {30: KEY_RIGHT, 150: KEY_SPACE}


func _init():
	add_to_group(&"sreplay_ignore")


func _process(_delta):
	var replay = get_node("/root/SReplay")
	if replay.mode != replay.Mode.RECORDING:
		return
	if replay.current_tick in KEY_AT_TICK:
		var event = InputEventKey.new()
		event.keycode = KEY_AT_TICK[replay.current_tick]
		event.pressed = true
		Input.parse_input_event(event)
	if replay.current_tick == 240:
		get_tree().quit()
