class_name OptionsMenu
extends Menu
## Chooses the ghost and its look.


func _init() -> void:
	super()
	add_label("Options", &"Heading")
	add_label("Ghost to race", &"Note")
	var picker := GhostPicker.new()
	picker.race = Game.course.race if Game.course else null
	add_control(picker)
	add_switch("Beacon instead of a ghost car", &"beacon")
	add_switch("Sound", &"sound")
	add_button("Share ghosts…", func() -> void: open(SharingMenu.new()))
	add_button("Back", _back)
