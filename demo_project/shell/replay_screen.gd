class_name ReplayScreen
extends Screen
## Plays the run that just ended, under the addon's viewer.


func _ready() -> void:
	add_caption("Replay    Space: pause    , .: step    - +: speed    Esc: back")
	get_tree().paused = false
	SReplay.play()


func _back() -> void:
	SReplay.stop()
	# Otherwise the course would carry on from here with live input.
	get_tree().paused = true
	super()
