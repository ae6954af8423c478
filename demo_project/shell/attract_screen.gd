class_name AttractScreen
extends Screen
## Plays a shipped replay until it ends or any key is pressed.

const REPLAY := "res://ghosts/attract.replay"


func _ready() -> void:
	var recording := SReplay.Recording.new()
	if recording.load(REPLAY) != OK:
		Game.message.say(recording.get_error_message())
		queue_free()
		return
	add_caption("Demo    Press any key")
	Game.course_entered.connect(_on_course_entered)
	SReplay.playback_finished.connect(_back)
	SReplay.recording = recording
	SReplay.play()


# Replayed events go to _sreplay_input, so whatever arrives here is a real person's.
func _input(event: InputEvent) -> void:
	if event.is_pressed():
		get_viewport().set_input_as_handled()
		_back()


func _on_course_entered() -> void:
	Game.course.race.source = GhostRace.SOURCE_DEVELOPER


func _back() -> void:
	Game.show_title()
