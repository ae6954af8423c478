extends "../verify/dash.gd"
## The dash, with a rewind on a held action.


class Rewinder:
	extends GhostRewind

	func _physics_process(_delta: float) -> void:
		rewinding = SReplay.is_action_pressed(&"ui_left")


func _ready() -> void:
	add_child(Rewinder.new(), true)
	super()
