extends "dash_test.gd"
## A developer's run: drives one lap of the habit that the command line names, and quits at once.


func _ready() -> void:
	get_tree().current_scene = null
	ProjectSettings.set_setting("ghost_replay/replay/verify_laps_in_editor", null)
	await dash(OS.get_cmdline_user_args()[0], tap.bind(KEY_ENTER))
	get_tree().quit()
