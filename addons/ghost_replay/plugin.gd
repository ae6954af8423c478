@tool
extends EditorPlugin
## Adds the SReplay autoload, the project settings, the editor's tools and the export plugin.

const ExportPlugin := preload("export_plugin.gd")
const GateEditor := preload("editor/gate_editor.gd")
const GhostEditor := preload("editor/ghost_editor.gd")
const RunFile := preload("editor/runs/run_file.gd")
const Runs := preload("editor/runs/runs.gd")
const Settings := preload("settings.gd")

const AUTOLOAD := "SReplay"

var _export_plugin: EditorExportPlugin
var _tools: EditorPlugin
var _gate_tools: GateEditor
var _runs: Runs


func _enter_tree() -> void:
	Settings.add()
	_export_plugin = ExportPlugin.new()
	add_export_plugin(_export_plugin)
	_tools = GhostEditor.new()
	add_child(_tools)
	_gate_tools = GateEditor.new()
	add_child(_gate_tools)
	_runs = Runs.new(self)
	add_child(_runs)
	# Not left to the gate editor: Godot never takes a child plugin off its list of those that draw.
	set_force_draw_over_forwarding_enabled()


func _exit_tree() -> void:
	remove_export_plugin(_export_plugin)
	_export_plugin = null
	_tools.queue_free()
	_gate_tools.queue_free()
	_runs.queue_free()


func _build() -> bool:
	_runs.prepare_run()
	return true


func _handles(object: Object) -> bool:
	return object is RunFile


func _edit(object: Object) -> void:
	if object is RunFile:
		_runs.open((object as Resource).resource_path)


func _forward_canvas_force_draw_over_viewport(overlay: Control) -> void:
	_gate_tools.draw_gates(overlay)


func _enable_plugin() -> void:
	var current := _autoload_path()
	if current.is_empty():
		add_autoload_singleton(AUTOLOAD, _own_path("sreplay.gd"))
		ProjectSettings.save()
	elif current != _own_path("sreplay.gd"):
		var remedy := "Remove it, then disable and enable Ghost Replay."
		push_warning(
			"Ghost Replay: the autoload %s is already %s. %s" % [AUTOLOAD, current, remedy]
		)


func _disable_plugin() -> void:
	Settings.remove()
	if _autoload_path() == _own_path("sreplay.gd"):
		remove_autoload_singleton(AUTOLOAD)
		ProjectSettings.save()


func _own_path(file: String) -> String:
	return (get_script() as Script).resource_path.get_base_dir().path_join(file)


## The script behind the autoload, or "" if there is none. The setting holds a path or a UID.
func _autoload_path() -> String:
	var path := str(ProjectSettings.get_setting("autoload/" + AUTOLOAD, "")).trim_prefix("*")
	var id := ResourceUID.text_to_id(path)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else path
