extends GhostRewind
## Runs a level backwards while the key is held, with its clock and its ghost.

var _course: Course


func _init(course: Course) -> void:
	_course = course
	name = "Rewind"
	speed_scale = 2.0


func _physics_process(_delta: float) -> void:
	rewinding = _course.is_racing() and SReplay.is_action_pressed(&"recover")
