class_name Sharing
extends Node
## Exports and imports ghosts: as codes, and as files by dialog or by a drop on the window.

const PASTED_PATH := "user://pasted.ghost"


func _ready() -> void:
	get_window().files_dropped.connect(_on_files_dropped)


func choose_export() -> void:
	_choose_file(FileDialog.FILE_MODE_SAVE_FILE, Game.course.race.level_id + ".ghost", export_best)


func choose_import() -> void:
	_choose_file(FileDialog.FILE_MODE_OPEN_FILE, "", import_rival)


func export_best(path: String) -> void:
	var race := Game.course.race
	_sign_best()
	if race.export_best(path) == OK:
		Game.message.say("Your best ghost is saved as " + path)
	else:
		Game.message.say("Not exported: " + race.get_error_message())


## The best as a share code, or "". It leaves out the replay, which would not fit in a chat.
func get_code() -> String:
	var best := _sign_best()
	if not best:
		Game.message.say("You have no best here yet.")
		return ""
	var ghost := GhostData.new()
	ghost.load_from_buffer(best.save_to_buffer())
	ghost.replay = null
	return ghost.save_to_text()


func import_code(text: String) -> void:
	var data := GhostData.new()
	if data.load_from_text(text) == OK and data.save(PASTED_PATH) == OK:
		await import_rival(PASTED_PATH)
	else:
		Game.message.say("Not imported: " + data.get_error_message())


## Makes a file the rival on the course on screen. On the title screen, starts the file's course.
func import_rival(path: String) -> void:
	if not Game.course and not await _start_course_of(path):
		return
	var race := Game.course.race
	if race.import_ghost(path) == OK:
		race.source = GhostRace.SOURCE_RIVAL
		GhostRace.remember_source(race.source)
		var time := GhostHud.format_time(race.get_ghost_time(race.source))
		var rival := str(race.get_ghost(race.source).metadata.get("name", path.get_file()))
		Game.message.say("Your rival is now %s (%s)." % [rival.left(24), time])
	else:
		Game.message.say("Not imported: " + race.get_error_message())


## Puts the player's name on the best, which may have been driven before there was one.
func _sign_best() -> GhostData:
	var best := Game.course.race.get_best()
	if best and Settings.player_name:
		best.metadata["name"] = Settings.player_name
	return best


func _start_course_of(path: String) -> bool:
	var data := GhostData.new()
	if data.load(path) != OK:
		Game.message.say("Not imported: " + data.get_error_message())
	elif not Game.COURSES.has(data.level_id):
		Game.message.say("Not imported: this ghost is from another game.")
	else:
		await Game.play(data.level_id)
		return true
	return false


func _choose_file(mode: FileDialog.FileMode, file_name: String, on_chosen: Callable) -> void:
	var dialog := FileDialog.new()
	dialog.use_native_dialog = true
	dialog.access = FileDialog.ACCESS_FILESYSTEM
	dialog.file_mode = mode
	dialog.filters = ["*.ghost;Ghosts"]
	dialog.current_dir = OS.get_system_dir(OS.SYSTEM_DIR_DOCUMENTS)
	dialog.current_file = file_name
	dialog.file_selected.connect(on_chosen)
	dialog.file_selected.connect(dialog.queue_free.unbind(1))
	dialog.canceled.connect(dialog.queue_free)
	add_child(dialog)
	dialog.popup_centered_ratio()


func _on_files_dropped(paths: PackedStringArray) -> void:
	import_rival(paths[0])
