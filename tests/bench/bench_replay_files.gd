extends "support/replay_benchmark.gd"
## The size of a replay file, and the time to save and load it.


func run() -> void:
	var recordings := {}
	var saves := {}
	var loads := {}
	for system in systems:
		recordings[system] = await make_recording(system, 5 * MINUTE)
		saves[system] = Meter.time.bind(_save.bind(system, recordings[system]))
		loads[system] = Meter.time.bind(_load.bind(system))
	report_systems("Saving 5 minutes", "ns", await medians(saves, 3))
	report_systems("Loading 5 minutes", "ns", await medians(loads, 3))
	report_systems("File size, keys and mouse look", "B/s", _bytes_a_second(5))

	mouse_rate = 0.0
	for system in systems:
		_save(system, await make_recording(system, 2 * MINUTE))
	report_systems("File size, keys only", "B/s", _bytes_a_second(2))


func _bytes_a_second(minutes: int) -> Dictionary:
	var sizes := {}
	for system in systems:
		sizes[system] = FileAccess.get_file_as_bytes(_path(system)).size() / (minutes * 60.0)
	return sizes


func _path(system: String) -> String:
	return "user://%s.replay" % system


## The original has no files of its own: its example game writes gzipped JSON, as here.
func _save(system: String, recording: Variant) -> void:
	if system == OURS:
		require(recording.save(_path(system)) == OK, "the replay saves")
		return
	var bytes: PackedByteArray
	if system == ORIGINAL:
		bytes = JSON.stringify(recording.to_dict()).to_utf8_buffer()
	else:
		bytes = var_to_bytes(recording)
	var file := FileAccess.open(_path(system), FileAccess.WRITE)
	file.store_buffer(bytes.compress(FileAccess.COMPRESSION_GZIP))


func _load(system: String) -> void:
	if system == OURS:
		require(SReplay.Recording.new().load(_path(system)) == OK, "the replay loads")
		return
	var packed := FileAccess.get_file_as_bytes(_path(system))
	var bytes := packed.decompress_dynamic(-1, FileAccess.COMPRESSION_GZIP)
	if system == ORIGINAL:
		var dictionary: Dictionary = JSON.parse_string(bytes.get_string_from_utf8())
		require(systems[system].Recording.from_dict(dictionary) != null, "the JSON loads")
	else:
		require(bytes_to_var(bytes) is Array, "the array loads")
