extends EngineTest

const Probe = preload("probe.gd")
const MARKER = 'Object(Resource,"script":Resource("res://engine/exchange/marker.gd"))'


func before_each():
	Probe.add_actions()


func after_each():
	SReplay.stop()
	await ticks(2)


func test_the_originals_dictionary_replays_what_its_game_saw():
	var fixture = _fixture()
	var recording: SReplay.Recording = SReplay.Recording.from_dict(fixture.recording)
	check_eq(recording.max_tick, Probe.TICKS)
	check_eq(recording.user_data, {"tick": 0.0})
	var seen = await _play(recording)
	check_eq(seen.ticks, fixture.seen.ticks)
	check_eq(seen.events, fixture.seen.events)
	check_eq(seen.idle_jumps, fixture.seen.idle_jumps)


func test_the_originals_snapshots_serve_a_seek():
	var states = []
	SReplay.recording = SReplay.Recording.from_dict(_fixture().recording)
	SReplay.play(states.append)
	await ticks(70)
	states.clear()
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.seek(10)
	await SReplay.seek_finished
	check_eq(states, [{"tick": 0.0}])
	check_eq(SReplay.current_tick, 10)
	SReplay.playback_rate = SReplay.Rate.FULL


func test_json_and_gzip_change_nothing():
	await ticks()
	var probe = Probe.new()
	probe.is_live = true
	add_child(probe)
	SReplay.record()
	await ticks(20)
	Input.action_press("right", 0.1234567)
	await ticks(Probe.TICKS - 20)
	SReplay.stop()
	Input.action_release("right")
	var recording = SReplay.recording
	recording.user_data = [Probe.sample(0), 0.1 + 0.2]
	var dict = recording.to_dict()
	dict["player"] = "a key of the game's"

	var packed = JSON.stringify(dict).to_utf8_buffer().compress(FileAccess.COMPRESSION_GZIP)
	var json = packed.decompress_dynamic(1 << 20, FileAccess.COMPRESSION_GZIP)
	var copy = SReplay.Recording.from_dict(JSON.parse_string(json.get_string_from_utf8()))
	check_eq(copy.save_to_buffer(), recording.save_to_buffer())
	check_eq(copy.user_data, [Probe.sample(0), 0.1 + 0.2])
	check_eq((await _play(copy)).ticks, probe.seen.ticks)


func test_an_empty_recording_stays_empty():
	check(SReplay.Recording.from_dict(SReplay.Recording.new().to_dict()).is_empty())


func test_a_damaged_dictionary_is_refused_with_the_cause_and_changes_nothing():
	var recording = SReplay.Recording.from_dict(_fixture().recording)
	var ours = recording.to_dict()
	var wrong_type = _fixture().recording
	wrong_type.physics_deltas[2].tick = "soon"
	var causes = {
		"not a dictionary": null,
		"not a recording": {"score": 3},
		"cut short": ours.merged({"data": ours.data.left(40)}, true),
		"data is missing": {"format": ours.format},
		"physics_deltas[2]: tick is not a whole number": wrong_type,
	}
	for cause in causes:
		check(recording.load_from_dict(causes[cause]) != OK, cause)
		check(cause in recording.get_error_message(), recording.get_error_message())
		expect_error(cause)
		check_eq(SReplay.Recording.from_dict(causes[cause]), null)
	check_eq(recording.to_dict(), ours)


func test_a_value_that_describes_an_object_is_refused_and_its_script_never_runs():
	var edits = [
		func(dict): dict.physics_deltas[0].changes.Captures = '{"sample": %s}' % MARKER,
		func(dict): dict.idle_deltas[0].changes.LastMouseVelocity = MARKER,
		func(dict): dict.idle_input_events[0].events[0].properties = '{"script": %s}' % MARKER,
		func(dict): dict.snapshots[1].idle_input_state.captures = MARKER,
		func(dict): dict.snapshots[0].physics_input_state.last_mouse_velocity = MARKER,
		func(dict): dict.user_data = RefCounted.new(),
	]
	var recording = SReplay.Recording.new()
	for edit in edits:
		var dict = _fixture().recording
		edit.call(dict)
		check_eq(recording.load_from_dict(dict), ERR_FILE_CORRUPT)
		check("object" in recording.get_error_message().to_lower(), recording.get_error_message())
	check(recording.load_from_dict(recording.to_dict().merged({"data": MARKER}, true)) != OK)
	check(not Engine.has_meta("marker_ran"), "the marker did not run")

	str_to_var(MARKER)
	check(Engine.has_meta("marker_ran"), "Godot's own parser does run it")


func _fixture():
	return JSON.parse_string(FileAccess.get_file_as_string("res://engine/exchange/original.json"))


func _play(recording):
	await ticks()
	var probe = Probe.new()
	add_child(probe)
	SReplay.recording = recording
	SReplay.play()
	await ticks(Probe.TICKS + 1)
	return probe.seen
