extends "../race/race_test.gd"

var _sharing: GhostSharing
var _heard := []


func before_each() -> void:
	_heard.clear()
	_sharing = GhostSharing.new()
	for each in [&"ghost_received", &"replay_received", &"file_exported", &"failed"]:
		_sharing.connect(each, func(value): _heard.append([each, value]))
	add_child(_sharing)


func test_an_exported_ghost_comes_back_by_dialog_drop_and_link() -> void:
	var course := open()
	await course.lap(12)
	var best := course.race.get_best()
	_sharing.export_file(best, "../best.ghost")
	check_eq(_sharing.get_child(-1).current_file, ".._best.ghost")
	await _choose("user://best.ghost")
	check_eq(_heard.pop_front(), [&"file_exported", "user://best.ghost"])
	_sharing.import_file()
	await _choose("user://best.ghost")
	_drop("user://best.ghost")
	_sharing.page_url = "https://example.org/game/#old"
	var link := _sharing.get_link(best)
	check(link.begins_with("https://example.org/game/#GHST"), link)
	_sharing.import_text(link)
	check_eq(_heard.map(func(it): return it[0]), range(3).map(func(_n): return &"ghost_received"))
	check(_heard.all(func(it): return it[1].save_to_buffer() == best.save_to_buffer()))


func test_a_replay_arrives_ready_to_play() -> void:
	SReplay.record()
	await ticks(5)
	SReplay.stop()
	SReplay.recording.save("user://bug.replay")
	_drop("user://bug.replay")
	check_eq(_heard[0][0], &"replay_received")
	SReplay.recording = _heard[0][1]
	check(SReplay.recording == _heard[0][1])


func test_a_failure_gives_its_cause() -> void:
	write("user://notes.ghost", "These are my notes, and no ghost.".to_utf8_buffer())
	_drop("user://notes.ghost")
	_sharing.export_file(null, "best.ghost")
	_sharing.accept_dropped_files = false
	_drop("user://notes.ghost")
	check_eq(_heard.map(func(it): return it[0]), [&"failed", &"failed"])
	check("notes.ghost" in _heard[0][1] and "no run" in _heard[1][1], str(_heard))


func test_an_android_document_is_not_taken_for_a_folder() -> void:
	var course := open()
	await course.lap(5)
	var best := course.race.get_best()
	check_eq(best.save("content://provider/document/7"), ERR_FILE_CANT_OPEN)
	check("Android" in best.get_error_message(), best.get_error_message())


func _choose(path: String) -> void:
	_sharing.get_child(-1).file_selected.emit(path)
	await frames(2)


func _drop(path: String) -> void:
	get_window().files_dropped.emit(PackedStringArray([path]))
