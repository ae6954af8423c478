extends Node
## A game that notes each change of the focus, by notification and by signal.

var history := []


func _ready() -> void:
	get_window().focus_exited.connect(func(): history.append("signal"))


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_APPLICATION_FOCUS_OUT:
			history.append("application")
		NOTIFICATION_WM_WINDOW_FOCUS_OUT:
			history.append("window")
