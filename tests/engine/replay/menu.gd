extends Node
## A game that knows nothing of SReplay: a menu, whose button shows a loading screen for a frame and
## then changes to the arena.

const Arena := preload("arena.gd")
const Devices := preload("devices.gd")
const Diarist := preload("diarist.gd")


func _ready() -> void:
	Devices.add_actions()
	Arena.input = Input
	var button := Button.new()
	button.size = Vector2(100, 40)
	button.pressed.connect(_start)
	add_child(button)
	var field := LineEdit.new()
	field.position = Vector2(0, 100)
	add_child(field)
	var diarist := Diarist.new()
	diarist.name = "Diarist"
	field.text_changed.connect(func(text): diarist.typed = text)
	get_tree().root.add_child.call_deferred(diarist)
	if "--jump-while-loading" in OS.get_cmdline_user_args():
		Input.parse_input_event(Devices.key(KEY_SPACE, true))


func _start() -> void:
	await RenderingServer.frame_post_draw
	get_tree().change_scene_to_file("res://engine/replay/arena.tscn")
