@icon("../icons/GhostSharing.svg")
class_name GhostSharing
extends Node
## Lets the player give a run to a friend and take a friend's, as a file or as a link.
##
## It uses the system's file dialog, and in a browser a download and the browser's file picker. A
## run that is chosen there, dropped on the window or found in the page's address comes as a signal.

## The player has brought a ghost or a clip.
signal ghost_received(data: GhostData)
## The player has brought a replay without a ghost. It can be assigned to
## [code]SReplay.recording[/code].
signal replay_received(recording: SReplayRecording)
## [method export_file] has saved the file, or in a browser begun its download.
signal file_exported(path: String)
## A run could not be exported or received. [param reason] can be shown to the player.
signal failed(reason: String)

const _AUTOLOAD := preload("../sreplay.gd")
const _BROWSER_PAGE := preload("browser_page.gd")
# The root's metadata with the last address, which is read once however many levels have such a
# node. A static variable would make Godot leak scripts in a game whose classes name one another.
const _LAST_FRAGMENT := &"_ghost_last_fragment"

## The page of the game's web version, for [method get_link]. In a browser it may be empty.
@export var page_url := ""
## If [code]true[/code], a file that is dropped on the window is received.
@export var accept_dropped_files := true

var _page: _BROWSER_PAGE


# A script that extends this one cannot replace `_notification`, as it could `_enter_tree`.
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		get_tree().root.files_dropped.connect(_on_files_dropped)
		if OS.has_feature("web"):
			_page = _BROWSER_PAGE.new()
			_page.file_picked.connect(_on_file_picked)
			_page.picking_failed.connect(failed.emit)
			_page.fragment_changed.connect(_read_address)
			_read_address.call_deferred()
	elif what == NOTIFICATION_EXIT_TREE:
		get_tree().root.files_dropped.disconnect(_on_files_dropped)
		_page = null


## Offers [param run], a [GhostData] or an [SReplayRecording], as a file called [param file_name].
func export_file(run: RefCounted, file_name: String) -> void:
	if not _is_run(run):
		return
	file_name = file_name.validate_filename()
	if _page == null:
		var filter := "*." + file_name.get_extension() if "." in file_name else "*"
		_open_dialog(FileDialog.FILE_MODE_SAVE_FILE, filter, file_name, _save.bind(run))
		return
	var bytes: PackedByteArray = run.call(&"save_to_buffer")
	if bytes.is_empty():
		failed.emit(run.call(&"get_error_message"))
		return
	JavaScriptBridge.download_buffer(bytes, file_name)
	file_exported.emit(file_name)


## Asks the player for a file. A browser allows that only just after a click or a key press.
func import_file() -> void:
	if _page:
		_page.pick_file()
	else:
		_open_dialog(FileDialog.FILE_MODE_OPEN_FILE, "*.ghost, *.replay", "", _load)


## Returns a link that opens the game's page with [param run], or an empty string on failure. The
## run is in the link itself, after the [code]#[/code], which browsers do not send to the server.
func get_link(run: RefCounted) -> String:
	var address := _page.get_address() if _page and page_url.is_empty() else page_url
	if address.is_empty():
		push_error("GhostSharing: outside a browser, get_link() needs page_url.")
		return ""
	if not _is_run(run):
		return ""
	var code: String = run.call(&"save_to_text")
	if code.is_empty():
		failed.emit(run.call(&"get_error_message"))
		return ""
	return address.get_slice("#", 0) + "#" + code


## Receives the run in a pasted link or share code.
func import_text(text: String) -> void:
	_receive(&"load_from_text", text)


func _is_run(run: RefCounted) -> bool:
	var is_run := run is GhostData or run is SReplayRecording
	if not is_run:
		failed.emit("There is no run to share.")
	return is_run


func _save(path: String, run: RefCounted) -> void:
	if run.call(&"save", path) == OK:
		file_exported.emit(path)
	else:
		failed.emit(run.call(&"get_error_message"))


func _load(path: String) -> void:
	_receive(&"load", path)


## [param method] is one of the ways to load that ghosts and recordings both have.
func _receive(method: StringName, source: Variant) -> void:
	var ghost := GhostData.new()
	var error: int = ghost.call(method, source)
	if error == OK:
		ghost_received.emit(ghost)
		return
	var recording := _AUTOLOAD.Recording.new()
	if error == ERR_DOES_NOT_EXIST and recording.call(method, source) == OK:
		replay_received.emit(recording)
	else:
		failed.emit(ghost.get_error_message())


func _read_address() -> void:
	if _page == null or _page.get_fragment() == get_tree().root.get_meta(_LAST_FRAGMENT, ""):
		return
	var fragment := _page.get_fragment()
	get_tree().root.set_meta(_LAST_FRAGMENT, fragment)
	# The page may use its address for something else.
	if "GHST" in fragment:
		import_text(fragment)


func _open_dialog(
	mode: FileDialog.FileMode, filter: String, file_name: String, on_chosen: Callable
) -> void:
	var dialog := FileDialog.new()
	dialog.use_native_dialog = true
	dialog.access = FileDialog.ACCESS_FILESYSTEM
	dialog.file_mode = mode
	dialog.filters = [filter]
	dialog.current_dir = OS.get_system_dir(OS.SYSTEM_DIR_DOCUMENTS)
	dialog.current_file = file_name
	# Sharing is usually done from a pause menu.
	dialog.process_mode = Node.PROCESS_MODE_ALWAYS
	dialog.file_selected.connect(on_chosen)
	dialog.file_selected.connect(dialog.queue_free.unbind(1))
	dialog.canceled.connect(dialog.queue_free)
	add_child(dialog)
	dialog.popup_centered_ratio()


func _on_file_picked(bytes: PackedByteArray) -> void:
	_receive(&"load_from_buffer", bytes)


func _on_files_dropped(paths: PackedStringArray) -> void:
	if accept_dropped_files:
		for path in paths:
			_load(path)
