extends Node
## Plays user://run.replay, and quits during it or just after. As an autoload, it saves on exit.

var coins := 0


func _ready() -> void:
	ProjectSettings.set_setting("autoload/" + name, "*res://none.gd")
	get_tree().current_scene = null
	preload("../replay/devices.gd").add_actions()
	var recording := SReplay.Recording.new()
	recording.load("user://run.replay")
	SReplay.recording = recording
	SReplay.play()
	await get_tree().scene_changed
	get_tree().current_scene.tree_exiting.connect(_save.bind("progress"))
	coins += 1
	await get_tree().process_frame
	await get_tree().process_frame
	if "--stop" in OS.get_cmdline_user_args():
		SReplay.stop()
	get_tree().quit()


func _exit_tree() -> void:
	_save("coins")


func _save(file: String) -> void:
	FileAccess.open("user://" + file, FileAccess.WRITE).store_string(str(coins))
