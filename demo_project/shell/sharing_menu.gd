class_name SharingMenu
extends Menu
## Gives the player's best to a friend, and takes a friend's, as a code, a link or a file.


func _init() -> void:
	super()
	add_label("Share ghosts", &"Heading")
	if Game.course:
		add_button("Copy my best as a " + _text_kind(), _copy)
		add_button("Export my best as a file…", Game.sharing.export_best)
	add_button("Paste a rival's code", _paste)
	add_button("Import a rival's file…", Game.sharing.import_file)
	var name_field := LineEdit.new()
	name_field.placeholder_text = "Your name, for your rivals to see"
	name_field.max_length = 24
	name_field.text = Settings.player_name
	name_field.text_changed.connect(func(text: String) -> void: Settings.player_name = text)
	add_control(name_field)
	add_button("Back", _back)
	add_label("You can also drop a .ghost file on the window.", &"Note")


func _text_kind() -> String:
	return "link" if OS.has_feature("web") else "code"


func _copy() -> void:
	var text := Game.sharing.get_text()
	if text:
		DisplayServer.clipboard_set(text)
		Game.message.say(
			"A %s of %d characters is on the clipboard." % [_text_kind(), text.length()]
		)


func _paste() -> void:
	Game.sharing.import_text(DisplayServer.clipboard_get())
