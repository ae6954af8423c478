@tool
extends EditorExportPlugin
## Packs the project's ghosts and replays, but for its tests, and what replays of format version 2
## need of its scripts' source. Fails an export whose game could not load the addon.
##
## A preset's exclude filter and `.gdignore` files keep them out, as they do any other file.

const EXTENSIONS: Array[String] = ["ghost", "replay"]
## The same as in script_traits.rs. It is hidden, as games list their own folders.
const EXTRACTS := "res://.godot/ghost_replay"
const MANIFEST := "ghost_replay.gdextension"
const ARCHITECTURES: Array[String] = [
	"x86_32", "x86_64", "arm32", "arm64", "rv64", "ppc64", "loongarch64", "wasm32"
]


func _get_name() -> String:
	return "GhostReplay"


func _export_begin(features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	var preset := get_export_preset()
	# Godot itself packs what the include filter matches.
	var filters := preset.get_exclude_filter() + "," + preset.get_include_filter()
	_add_folder("res://", filters.split(",", false))

	var manifest := (get_script() as Script).resource_path.get_base_dir().path_join(MANIFEST)
	if _matches(manifest, preset.get_exclude_filter().split(",", false)):
		return
	var problem := _find_problem(manifest, features)
	if not problem.is_empty():
		var platform := get_export_platform()
		platform.add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, "Ghost Replay", problem)
		# A plugin cannot end an export, and Godot exits with 0 whatever the messages say. But an
		# export does fail on a library that is not there.
		add_shared_object(manifest.get_base_dir().path_join("no_library_for_this_export"), [], "")


# The editor knows these files as resources, and would pack them a second time.
func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	var included := get_export_preset().get_include_filter().split(",", false)
	if path.get_extension().to_lower() in EXTENSIONS and not _matches(path, included):
		skip()


## Why a game with these features could not load the library, and what to do. Empty if it can.
func _find_problem(manifest: String, features: PackedStringArray) -> String:
	var problems := PackedStringArray()
	# Godot 4.4 has no feature tag for this option.
	if "web" in features and not get_option(&"variant/extensions_support"):
		problems.append("Turn on Variant > Extensions Support in this export preset.")
	var missing := _architectures_without_library(manifest, features)
	if not missing.is_empty() and "double" in features:
		problems.append("Its libraries are for single precision, and this Godot has double.")
	elif not missing.is_empty():
		var remedy := (
			"There is no library for %s (%s). Install a release of Ghost Replay that has one, "
			+ "or build one as its manual says under Contributing, or choose another architecture."
		)
		problems.append(remedy % [get_export_platform().get_os_name(), ", ".join(missing)])
	if problems.is_empty():
		return ""
	var way_out := "To export a game that does not use the addon, exclude %s/* in the preset."
	problems.append(way_out % manifest.get_base_dir().trim_prefix("res://"))
	return "The exported game could not load Ghost Replay. " + " ".join(problems)


static func _architectures_without_library(
	manifest: String, features: PackedStringArray
) -> PackedStringArray:
	var config := ConfigFile.new()
	config.load(manifest)
	var missing := PackedStringArray()
	for architecture in ARCHITECTURES:
		if architecture in features and not _has_library(config, manifest, features, architecture):
			missing.append(architecture)
	return missing


static func _has_library(
	config: ConfigFile, manifest: String, features: PackedStringArray, architecture: String
) -> bool:
	var fits := func(tag: String) -> bool:
		return tag == architecture or (tag in features and not tag in ARCHITECTURES)
	for key in config.get_section_keys("libraries"):
		var path: String = config.get_value("libraries", key)
		if path.is_relative_path():
			path = manifest.get_base_dir().path_join(path)
		# Apple's frameworks are folders.
		var exists := FileAccess.file_exists(path) or DirAccess.dir_exists_absolute(path)
		if exists and Array(key.split(".")).all(fits):
			return true
	return false


func _add_folder(folder: String, skipped: PackedStringArray) -> void:
	for file in DirAccess.get_files_at(folder):
		var path := folder.path_join(file)
		if file.get_extension().to_lower() in EXTENSIONS and not _matches(path, skipped):
			if not _is_test(path):
				add_file(path, FileAccess.get_file_as_bytes(path), false)
		elif file.get_extension() == "gd":
			_add_extract(path)
	for child in DirAccess.get_directories_at(folder):
		var path := folder.path_join(child)
		if not child.begins_with(".") and not _is_ignored(path):
			_add_folder(path, skipped)


func _add_extract(script_path: String) -> void:
	# By name, so that the plugin still loads in an editor that lacks the library.
	if not ClassDB.class_exists(&"SReplayNode"):
		return
	var source := FileAccess.get_file_as_string(script_path)
	var extract: String = ClassDB.class_call_static(&"SReplayNode", &"_extract_of_script", source)
	if not extract.is_empty():
		add_file(EXTRACTS.path_join(script_path.md5_text()), extract.to_utf8_buffer(), false)


## Whether it is the replay of a test, or of a run in which that failed.
static func _is_test(path: String) -> bool:
	var rules := path.get_basename().trim_suffix(".failed") + ".toml"
	return path.get_extension() == "replay" and FileAccess.file_exists(rules)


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
