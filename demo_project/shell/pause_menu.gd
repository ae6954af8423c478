class_name PauseMenu
extends Menu
## Pauses the game for as long as it is open.


func _init() -> void:
	super()
	add_label("Paused", &"Heading")
	add_button("Resume", _back)
	add_button("Restart", Game.play.bind(Game.course.race.level_id))
	add_button("Options", func() -> void: open(OptionsMenu.new()))
	add_button("Title screen", Game.show_title)
	add_label("F9 saves the last %d seconds as a bug report." % BugReports.SECONDS, &"Note")


func _enter_tree() -> void:
	get_tree().paused = true


func _back() -> void:
	get_tree().paused = false
	super()
