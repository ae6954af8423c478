class_name ReplayScreen
extends Screen
## Plays SReplay's recording, under the addon's viewer.

## The player has gone back.
signal closed

const VIEWER := preload("res://addons/ghost_replay/ui/sreplay_viewer.tscn")


func _ready() -> void:
	var viewer := VIEWER.instantiate() as SReplayViewer
	viewer.close_requested.connect(_back)
	add_child(viewer)
	add_caption("Space: pause    Comma, period: step    Esc: back")
	get_tree().paused = false
	if SReplay.play() != OK:
		Game.message.say("This replay cannot be played.")
		_back.call_deferred()


func _back() -> void:
	SReplay.stop()
	# Otherwise the course would carry on from here with live input.
	get_tree().paused = true
	if Game.course:
		Game.course.hud.hide()
	super()
	closed.emit()
