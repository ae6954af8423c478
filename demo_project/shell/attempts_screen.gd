class_name AttemptsScreen
extends Screen
## Reloads the course, and shows every kept run on it at once.


func _ready() -> void:
	var runs := Game.course.race.get_best_runs()
	add_caption("Attempts: %d    Esc: back" % runs.size())
	Game.course_entered.connect(_on_course_entered.bind(runs), CONNECT_ONE_SHOT)
	get_tree().paused = false
	get_tree().reload_current_scene()


func _on_course_entered(runs: Array[GhostData]) -> void:
	Game.course.show_attempts(runs)
