extends Node
## A game that drives one lap with bones, of as many ticks as its argument says, and quits at once.

const Course := preload("course.gd")


func _ready() -> void:
	var course := Course.new({save_directory = "user://shared", best_count = 3}, true)
	course.add_bones()
	add_child(course)
	var counted: bool = await course.lap(int(OS.get_cmdline_user_args()[0]))
	get_tree().quit(0 if counted else 1)
