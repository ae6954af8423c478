@tool
extends EditorPlugin
## Runs a test inside the editor, once the editor has scanned and imported the project.
##
## A test's `static func set_up_editor()` runs first, and the editor settles again after it.

const QUIET_FRAMES := 30

var _quiet_frames := 0
var _is_set_up := false


# A scan may reload scripts, which would cancel an `await`.
func _process(_delta: float) -> void:
	var files := EditorInterface.get_resource_filesystem()
	var busy := files.is_scanning() or files.get_filesystem().get_subdir_count() == 0
	# An import runs frames of its own, inside the file system's own processing.
	_quiet_frames = 0 if busy or files.is_processing() else _quiet_frames + 1
	if _quiet_frames < QUIET_FRAMES:
		return
	if not _is_set_up:
		_is_set_up = true
		var test := load(OS.get_environment("ENGINE_TEST"))
		if test and test.has_method(&"set_up_editor"):
			_quiet_frames = 0
			test.call(&"set_up_editor")
	else:
		set_process(false)
		var runner := preload("runner.gd").new()
		add_child(runner)
		runner.run()
