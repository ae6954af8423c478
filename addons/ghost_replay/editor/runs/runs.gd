@tool
extends Node
## Records the editor's runs, and replays one in the debugger when the Runs panel asks.
##
## The game gets its flags through a variable of the environment, so nothing is written into the
## project. `run_store.gd` has the files, `runs_panel.gd` shows them, and `file_loader.gd` lets the
## FileSystem dock list and open them.

const FileLoader := preload("file_loader.gd")
const RunStore := preload("run_store.gd")
const RunsPanel := preload("runs_panel.gd")

## The same as in arguments.rs.
const FLAGS_VARIABLE := "GHOST_REPLAY_FLAGS"

var panel: RunsPanel
var record_switch := CheckButton.new()

var _plugin: EditorPlugin
var _store := RunStore.new()
var _loader := FileLoader.new()
var _debugger := Debugger.new()
## Set while a replay is being started.
var _replay_flags := PackedStringArray()


class Debugger:
	extends EditorDebuggerPlugin

	## A game has stopped or has ended, so its recording has something new.
	signal run_changed

	## The error on whose line a replay has put a breakpoint, if any.
	var error_row := {}

	func _setup_session(id: int) -> void:
		var session := get_session(id)
		session.stopped.connect(run_changed.emit)
		session.breaked.connect(_on_break.bind(id).unbind(1))

	func _on_break(id: int) -> void:
		run_changed.emit()
		if error_row.is_empty():
			return
		# The same line may run for a hundred other nodes, so Continue goes on to the error itself.
		var place := "%s:%d" % [error_row.file, error_row.line]
		if not place in EditorInterface.get_script_editor().get_breakpoints():
			get_session(id).send_message("breakpoint", [error_row.file, error_row.line, false])


func _init(plugin: EditorPlugin) -> void:
	_plugin = plugin
	panel = RunsPanel.new(_store)
	panel.replay_requested.connect(_replay)
	record_switch.text = "Record"
	record_switch.tooltip_text = (
		"Record every run for the Runs panel. A recorded game draws once for each physics tick,\n"
		+ "and its own calls to SReplay.record() and play() do nothing."
	)
	record_switch.focus_mode = Control.FOCUS_NONE
	record_switch.button_pressed = _store.is_recording
	record_switch.toggled.connect(func(is_on: bool) -> void: _store.is_recording = is_on)
	_debugger.run_changed.connect(panel.refresh, CONNECT_DEFERRED)


func _enter_tree() -> void:
	_plugin.add_control_to_container(EditorPlugin.CONTAINER_TOOLBAR, record_switch)
	_plugin.add_control_to_bottom_panel(panel, "Runs")
	_plugin.add_debugger_plugin(_debugger)
	_loader.install()
	# The editor removes all loaders that are scripts just after this signal.
	_files().script_classes_updated.connect(_loader.install, CONNECT_DEFERRED)
	get_window().files_dropped.connect(_on_files_dropped)


func _exit_tree() -> void:
	get_window().files_dropped.disconnect(_on_files_dropped)
	_files().script_classes_updated.disconnect(_loader.install)
	_loader.uninstall()
	_plugin.remove_debugger_plugin(_debugger)
	_plugin.remove_control_from_bottom_panel(panel)
	_plugin.remove_control_from_container(EditorPlugin.CONTAINER_TOOLBAR, record_switch)
	panel.queue_free()
	record_switch.queue_free()


## Call it just before the editor starts the game.
func prepare_run() -> void:
	var flags := _replay_flags
	if flags.is_empty():
		_debugger.error_row = {}
	if flags.is_empty() and _store.is_recording:
		flags = ["--sreplay-record=" + _store.begin_run()]
	OS.set_environment(FLAGS_VARIABLE, "\n".join(flags))
	# The editor starts other processes too.
	OS.unset_environment.call_deferred(FLAGS_VARIABLE)


## Shows a file in the panel.
func open(path: String) -> void:
	_plugin.make_bottom_panel_item_visible(panel)
	panel.open(path)


func _replay(path: String, scene: String, flags: PackedStringArray, error_row: Dictionary) -> void:
	if EditorInterface.is_playing_scene():
		EditorInterface.stop_playing_scene()
		# The debugger takes note of the end later, and would then stop the new game too.
		await get_tree().create_timer(0.2).timeout
	_debugger.error_row = error_row
	_replay_flags = flags.duplicate()
	_replay_flags.append("--sreplay-play=" + ProjectSettings.globalize_path(path))
	_replay_flags.append("--sreplay-ticket=" + _store.make_ticket())
	# The game goes to the recording's scene by itself, if the project allows that.
	if ProjectSettings.get_setting("application/run/main_scene", "") or scene.is_empty():
		EditorInterface.play_main_scene()
	else:
		EditorInterface.play_custom_scene(scene)
	_replay_flags = []


func _on_files_dropped(paths: PackedStringArray) -> void:
	var area := Rect2(Vector2.ZERO, panel.size)
	if panel.is_visible_in_tree() and area.has_point(panel.get_local_mouse_position()):
		for path in paths:
			if FileLoader.is_ours(path):
				panel.open(path)
				_remove_editors_copy(path)


## The editor copies whatever is dropped on its window into the project, where a player's recording
## would be committed and exported. Its file system has not seen the copy yet.
func _remove_editors_copy(path: String) -> void:
	var copy := EditorInterface.get_current_directory().path_join(path.get_file())
	var is_new := _files().get_file_type(copy).is_empty()
	if is_new and FileAccess.file_exists(copy) and ProjectSettings.localize_path(path) != copy:
		DirAccess.remove_absolute(copy)


static func _files() -> EditorFileSystem:
	return EditorInterface.get_resource_filesystem()
