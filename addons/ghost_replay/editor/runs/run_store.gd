@tool
extends RefCounted
## The files of the Runs panel: the last runs, which lie outside version control, and those that the
## user has opened.
##
## A run is `TIME-PID.replay`, one for each instance. `TIME.json` has the hashes of the scripts that
## they started with.

const KEPT_RUNS := 20
const KEPT_OPENED := 10
const SECTION := "ghost_replay"
const SHRUNK := ".shrunk.replay"

## Whether the editor's runs are recorded. It is this user's choice, and not the project's.
var is_recording: bool:
	get:
		return _settings().get_project_metadata(SECTION, "records_runs", false)
	set(value):
		_settings().set_project_metadata(SECTION, "records_runs", value)

var _folder := ProjectSettings.globalize_path(
	EditorInterface.get_editor_paths().get_project_settings_dir().path_join("ghost_replay_runs")
)


## Returns the path for a new run. The game puts its process id for `{pid}`.
func begin_run() -> String:
	DirAccess.make_dir_recursive_absolute(_folder)
	_remove_old_runs()
	var now := Time.get_datetime_string_from_system().replace("-", "").replace(":", "")
	var file := FileAccess.open(_folder.path_join(now + ".json"), FileAccess.WRITE)
	if file:
		file.store_string(JSON.stringify(hash_scripts()))
	return _folder.path_join(now + "-{pid}.replay")


## Returns the path of a new file, which the one instance that is to play a replay will remove.
func make_ticket() -> String:
	DirAccess.make_dir_recursive_absolute(_folder)
	var path := _folder.path_join("ticket")
	FileAccess.open(path, FileAccess.WRITE)
	return path


## All files to show, the newest first.
func list() -> Array[String]:
	var paths: Array[String] = []
	paths.assign(_opened().filter(FileAccess.file_exists) + _own_files("replay"))
	paths.sort_custom(_is_newer)
	return paths


func add(path: String) -> void:
	var others := _opened().filter(func(it: String) -> bool: return it != path)
	if path.get_base_dir() != _folder:
		_settings().set_project_metadata(SECTION, "opened", ([path] + others).slice(0, KEPT_OPENED))


## Where the shrunk form of a replay goes.
func shrunk_path(path: String) -> String:
	DirAccess.make_dir_recursive_absolute(_folder)
	return _folder.path_join(path.get_file().trim_suffix(SHRUNK).trim_suffix(".replay") + SHRUNK)


## A short name for the list: the time of a run, or the name of any other file.
func title_of(path: String) -> String:
	var start := _start_of(path)
	if start.is_empty():
		return path.get_file()
	var clock := "%s:%s:%s" % [start.substr(9, 2), start.substr(11, 2), start.substr(13, 2)]
	var is_today := start.begins_with(Time.get_date_string_from_system().replace("-", ""))
	var day := "" if is_today else "%s-%s " % [start.substr(4, 2), start.substr(6, 2)]
	return day + clock + (" shrunk" if path.ends_with(SHRUNK) else "")


## The scripts that differ from those that a run started with. [param now] is from
## [method hash_scripts]. Of any other file that is not known.
func changed_scripts(path: String, now: Dictionary) -> Array:
	var hashes_path := _folder.path_join(_start_of(path) + ".json")
	if not FileAccess.file_exists(hashes_path):
		return []
	var json := JSON.new()
	json.parse(FileAccess.get_file_as_string(hashes_path))
	var then: Dictionary = json.data if json.data is Dictionary else {}
	return then.keys().filter(func(script: String) -> bool: return then[script] != now.get(script))


## The hash of each script of the project, by its path.
func hash_scripts() -> Dictionary:
	var hashes := {}
	var folders := [EditorInterface.get_resource_filesystem().get_filesystem()]
	while folders and folders[-1]:
		var folder: EditorFileSystemDirectory = folders.pop_back()
		for index in folder.get_subdir_count():
			folders.append(folder.get_subdir(index))
		for index in folder.get_file_count():
			var path := folder.get_file_path(index)
			if path.get_extension() in ["gd", "cs"]:
				hashes[path] = FileAccess.get_md5(path)
	return hashes


## Such as `20270102T093011`, or empty if the file is none of the editor's runs.
func _start_of(path: String) -> String:
	var start := path.get_file().get_slice("-", 0).get_slice(".", 0)
	var is_time := start.length() == 15 and start.replace("T", "").is_valid_int()
	return start if is_time and path.get_base_dir() == _folder else ""


func _remove_old_runs() -> void:
	var runs := _own_files("replay")
	runs.sort_custom(_is_newer)
	for path: String in runs.slice(KEPT_RUNS - 1):
		DirAccess.remove_absolute(path)
	var starts := runs.slice(0, KEPT_RUNS - 1).map(_start_of)
	for path: String in _own_files("json"):
		if not _start_of(path) in starts:
			DirAccess.remove_absolute(path)


func _own_files(extension: String) -> Array:
	if not DirAccess.dir_exists_absolute(_folder):
		return []
	var paths := Array(DirAccess.get_files_at(_folder)).map(
		func(file: String) -> String: return _folder.path_join(file)
	)
	return paths.filter(func(path: String) -> bool: return path.get_extension() == extension)


func _opened() -> Array:
	return Array(_settings().get_project_metadata(SECTION, "opened", []))


static func _is_newer(one: String, other: String) -> bool:
	var times := [FileAccess.get_modified_time(one), FileAccess.get_modified_time(other)]
	return one > other if times[0] == times[1] else times[0] > times[1]


static func _settings() -> EditorSettings:
	return EditorInterface.get_editor_settings()
