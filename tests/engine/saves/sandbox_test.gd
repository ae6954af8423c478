extends "../replay/workshop_test.gd"
## What the replayed game saves is thrown away, and what the player saves meanwhile is kept.

const PLACES: Array[String] = ["ready", "tick", "frame", "event", "await", "timer", "thread"]


class Options:
	extends Node
	var on_key: Callable

	func _input(event: InputEvent) -> void:
		if event is InputEventKey and event.pressed:
			on_key.call()


func test_the_replayed_game_cannot_write_the_real_saves_from_anywhere() -> void:
	hold_key(KEY_X, 3, 4)
	await record_scene(_save_everywhere, 12)
	check_eq(PLACES.map(_read), PLACES.map(func(_it): return "game"), "live")
	for place in PLACES:
		_write(place, "own")
	DirAccess.remove_absolute("user://tick")
	var history := await play_scene()
	check_eq(history[0][1], "own", "the replay starts with a copy")
	check_eq(PLACES.map(_read), PLACES.map(func(it): return "" if it == "tick" else "own"))


func test_the_player_saves_from_real_input_and_from_an_explicit_call() -> void:
	await record_scene(_save_everywhere, 20)
	for file: String in ["tick", "volume", "language"]:
		_write(file, "own")
	var options := Options.new()
	options.on_key = _write.bind("volume", "changed")
	add_child(options)
	SReplay.play()
	await get_tree().create_timer(0.1).timeout
	Input.parse_input_event(Devices.key(KEY_M, true))
	SReplay.call_with_real_saves(_write.bind("language", "changed"))
	await SReplay.playback_finished
	SReplay.stop()
	options.free()
	check_eq(["tick", "volume", "language"].map(_read), ["own", "changed", "changed"])


func _save_everywhere(level: Workshop) -> void:
	level.note(_read("ready"))
	_write("ready", "game")
	level.on_frame = func(_delta): _write("frame", "game")
	level.on_event = func(_event): _write("event", "game")
	level.on_tick = func(_delta):
		_write("tick", "game")
		if level.tick == 2:
			get_tree().process_frame.connect(_write.bind("await", "game"), CONNECT_ONE_SHOT)
			get_tree().create_timer(0.02).timeout.connect(_write.bind("timer", "game"))
			WorkerThreadPool.wait_for_task_completion(
				WorkerThreadPool.add_task(_write.bind("thread", "game"))
			)


func _write(file: String, text: String) -> void:
	FileAccess.open("user://" + file, FileAccess.WRITE).store_string(text)


func _read(file: String) -> String:
	return FileAccess.get_file_as_string("user://" + file)
