@tool
extends EditorExportPlugin
## Packs the project's ghosts and replays, which Godot leaves out because they are not resources.
##
## A preset's exclude filter and `.gdignore` files keep them out, as they do any other file.

const EXTENSIONS: Array[String] = ["ghost", "replay"]


func _get_name() -> String:
	return "GhostReplay"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	var preset := get_export_preset()
	# Godot itself packs what the include filter matches.
	var filters := preset.get_exclude_filter() + "," + preset.get_include_filter()
	_add_folder("res://", filters.split(",", false))


func _add_folder(folder: String, skipped: PackedStringArray) -> void:
	for file in DirAccess.get_files_at(folder):
		var path := folder.path_join(file)
		if file.get_extension().to_lower() in EXTENSIONS and not _matches(path, skipped):
			add_file(path, FileAccess.get_file_as_bytes(path), false)
	for child in DirAccess.get_directories_at(folder):
		var path := folder.path_join(child)
		if not child.begins_with(".") and not _is_ignored(path):
			_add_folder(path, skipped)


static func _is_ignored(folder: String) -> bool:
	return (
		FileAccess.file_exists(folder.path_join(".gdignore"))
		or FileAccess.file_exists(folder.path_join("project.godot"))
	)


static func _matches(path: String, filters: PackedStringArray) -> bool:
	for filter in filters:
		var pattern := filter.strip_edges()
		if path.matchn(pattern) or path.trim_prefix("res://").matchn(pattern):
			return true
	return false
