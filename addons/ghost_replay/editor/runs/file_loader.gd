@tool
extends ResourceFormatLoader
## Has the FileSystem dock list `.replay` and `.ghost` files, and open them on a double-click.
##
## It exists in the editor only, and reads nothing: a game loads these files through `load()` of
## [GhostData] and of a recording.

const RunFile := preload("run_file.gd")

const EXTENSIONS: Array[String] = ["ghost", "replay"]


static func is_ours(path: String) -> bool:
	return path.get_extension().to_lower() in EXTENSIONS


func install() -> void:
	if not _is_installed():
		ResourceLoader.add_resource_format_loader(self)


func uninstall() -> void:
	if _is_installed():
		ResourceLoader.remove_resource_format_loader(self)


func _is_installed() -> bool:
	return EXTENSIONS[0] in ResourceLoader.get_recognized_extensions_for_type("")


func _get_recognized_extensions() -> PackedStringArray:
	return EXTENSIONS


func _handles_type(type: StringName) -> bool:
	return type == &"Resource"


func _get_resource_type(path: String) -> String:
	return "Resource" if is_ours(path) else ""


# With this, the editor puts no `.uid` file beside each of them.
func _get_resource_uid(_path: String) -> int:
	return ResourceUID.INVALID_ID


func _load(_path: String, _original: String, _use_threads: bool, _cache_mode: int) -> Variant:
	return RunFile.new()
