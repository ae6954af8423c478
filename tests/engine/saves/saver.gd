extends Node
## Saves on its second tick, and on its third is killed if the command line says so.

var _ticks := 0


func _physics_process(_delta: float) -> void:
	_ticks += 1
	if _ticks == 2:
		FileAccess.open("user://progress", FileAccess.WRITE).store_string("replayed")
		print("saved")
	if _ticks == 3 and "--kill" in OS.get_cmdline_user_args():
		OS.kill(OS.get_process_id())
