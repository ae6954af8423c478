class_name TitleMenu
extends Menu
## Chooses a course.


func _init() -> void:
	super()
	_frame.anchor_right = 0.48
	add_label("Platformer", &"Note")
	add_button("Meadow", Game.play.bind("meadow"))
	add_button("Ruins", Game.play.bind("ruins"))
	add_label("3D time trial", &"Note")
	add_button("Circuit", Game.play.bind("circuit"))
	add_control(HSeparator.new())
	add_button("Bug reports", func() -> void: open(BugReportsMenu.new()))
	add_button("Options", func() -> void: open(OptionsMenu.new()))
	if not OS.has_feature("web"):
		add_button("Quit", func() -> void: get_tree().quit())


func _back() -> void:
	pass
