extends VBoxContainer
## A menu before the range, with a button that quits and one that starts a program.


func _ready() -> void:
	_add("Quit", get_tree().quit)
	_add("Site", func() -> void: _open_site())
	_add("Go", get_tree().change_scene_to_file.bind("res://engine/debug/range.tscn"))


func _add(text: String, action: Callable) -> void:
	var button := Button.new()
	button.name = text
	button.text = text
	button.pressed.connect(action)
	add_child(button)


func _open_site() -> void:
	OS.execute("/bin/mkdir", [OS.get_cmdline_user_args()[-1]])
