extends Resource
## Leaves a mark if anything makes an instance of it.


func _init():
	Engine.set_meta("marker_ran", true)
