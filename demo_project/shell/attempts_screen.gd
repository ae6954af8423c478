class_name AttemptsScreen
extends Screen
## Reloads the course, and shows every kept attempt on it at once, the failed ones too.


func _ready() -> void:
	var runs := Game.course.race.get_attempts()
	runs.sort_custom(func(a: GhostData, b: GhostData) -> bool: return _rank(a) < _rank(b))
	add_caption("Attempts: %d    Esc: back" % runs.size())
	Game.course_entered.connect(_on_course_entered.bind(runs), CONNECT_ONE_SHOT)
	get_tree().paused = false
	get_tree().reload_current_scene()


func _rank(run: GhostData) -> float:
	return INF if run.metadata.has("void_reason") else run.get_lap_time()


func _on_course_entered(runs: Array[GhostData]) -> void:
	Game.course.show_attempts(runs)
