class_name OptionsMenu
extends Menu
## Chooses the ghost, and shares ghosts.


func _init() -> void:
	super()
	add_label("Options", &"Heading")
	add_label("Ghost to race", &"Note")
	var picker := GhostPicker.new()
	picker.race = Game.course.race if Game.course else null
	add_control(picker)
	add_switch("Beacon instead of a ghost car", &"beacon")
	add_switch("Sound", &"sound")
	add_button("Import a rival's ghost…", Game.sharing.choose_import)
	if Game.course:
		add_button("Export my best ghost…", Game.sharing.choose_export)
	add_button("Back", _back)
	add_label("You can also drop a .ghost file on the window.", &"Note")
