extends "sandbox_test.gd"
## A sandbox on a system that keeps user:// in one place, as Android and iOS do.


func _init() -> void:
	super()
	ProjectSettings.set_setting("_custom_features", "mobile")


func test_the_real_files_wait_inside_the_user_folder() -> void:
	await record_scene(func(_level): pass, 2)
	var folder := OS.get_user_data_dir()
	_write("progress", "own")
	SReplay.play()
	check_eq([OS.get_user_data_dir(), _read(".ghost_replay/aside/progress")], [folder, "own"])
	SReplay.stop()
	check_eq(DirAccess.get_directories_at("user://.ghost_replay"), PackedStringArray())
