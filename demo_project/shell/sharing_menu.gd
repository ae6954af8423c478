class_name SharingMenu
extends Menu
## Gives the player's best to a friend, and takes a friend's, as a code or as a file.


func _init() -> void:
	super()
	add_label("Share ghosts", &"Heading")
	if Game.course:
		add_button("Copy my best as a code", _copy)
		add_button("Export my best as a file…", Game.sharing.choose_export)
	add_button("Paste a rival's code", _paste)
	add_button("Import a rival's file…", Game.sharing.choose_import)
	var name_field := LineEdit.new()
	name_field.placeholder_text = "Your name, for your rivals to see"
	name_field.max_length = 24
	name_field.text = Settings.player_name
	name_field.text_changed.connect(func(text: String) -> void: Settings.player_name = text)
	add_control(name_field)
	add_button("Back", _back)
	add_label("You can also drop a .ghost file on the window.", &"Note")


func _copy() -> void:
	var code := Game.sharing.get_code()
	if code:
		DisplayServer.clipboard_set(code)
		Game.message.say("A code of %d characters is on the clipboard." % code.length())


func _paste() -> void:
	Game.sharing.import_code(DisplayServer.clipboard_get())
