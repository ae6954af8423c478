extends "replay_test.gd"
## Captures, snapshots, the ring buffer, listeners and privacy, in a game with state callbacks.
# run: --fixed-fps 60
# run: --fixed-fps 20


class Walker:
	extends Node
	var x := 0.0
	var history := []
	var applied := 0
	var events := []
	var on_tick := func(): return null

	func _physics_process(delta: float) -> void:
		if SReplay.mode != SReplay.Mode.OFF:
			x += SReplay.get_axis(&"left", &"right") * delta + randf()
			SReplay.check(&"x", x)
			history.append([x, on_tick.call()])

	func _sreplay_input(event: InputEvent) -> void:
		events.append(event)

	func apply(state: Dictionary) -> void:
		x = state.x
		applied += 1

	func state() -> Dictionary:
		return {x = x}


class Pauser:
	extends Node

	func _sreplay_input(event: InputEvent) -> void:
		if event is InputEventKey and event.keycode == KEY_P and event.pressed:
			get_tree().paused = not get_tree().paused


var _walker: Walker


func before_each() -> void:
	_walker = Walker.new()
	_walker.process_mode = PROCESS_MODE_PAUSABLE
	add_child(_walker)
	hold_key(KEY_D, 5, 170)


func test_captures_are_copied_and_come_back_in_order() -> void:
	var list: Array[int] = []
	_walker.on_tick = func():
		list.append(Time.get_ticks_usec())
		var typed: Array[int] = SReplay.capture(&"list", list)
		var values := [null, Basis(Vector3.UP, list[-1]), {"at": list[-1], 2: NAN}]
		return [typed.duplicate(), values.map(func(it): return SReplay.capture(&"any", it))]
	var live := await _record(20)
	check_same(await _play(), live, "history")
	check_eq(desyncs, [])


func test_an_object_cannot_be_captured() -> void:
	SReplay.record()
	expect_error('SReplay.capture("node")')
	check_eq(SReplay.capture(&"node", self), self)


func test_seeking_restores_a_snapshot_and_normal_play_does_not() -> void:
	var live := await _record(200)
	check_same(await _play(), live, "straight")
	check_eq(_walker.applied, 1, "only the first snapshot is applied")
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play(_walker.apply)
	for tick in [199, 31, 30, 29, 150, 1, 200, 90]:
		_walker.history.clear()
		SReplay.seek(tick)
		await SReplay.seek_finished
		await frames(2)
		check_eq([SReplay.current_tick, _walker.x], [tick, live[tick - 1][0]], "seek")
		check(_walker.history.size() <= 30, "it runs from the snapshot before")
	SReplay.seek(130, false)
	await SReplay.seek_finished
	check_eq([SReplay.current_tick, _walker.x], [120, live[119][0]], "to the snapshot")
	check_eq(desyncs, [])


func test_shift_started_announces_the_snapshot_of_a_seek_before_it_is_applied() -> void:
	var live := await _record(100)
	var shifts := []
	var note := func(state): shifts.append([state, _walker.applied])
	SReplay.shift_started.connect(note)
	SReplay.play(_walker.apply)
	await until_tick(5)
	check_eq(shifts, [], "the first snapshot is no shift")
	SReplay.seek(70)
	await SReplay.seek_finished
	check_eq(shifts, [[{"x": live[59][0]}, 1]])
	check_eq(_walker.applied, 2)
	SReplay.shift_started.disconnect(note)


func test_resync_snapshots_applies_every_snapshot_and_so_mends_a_desync() -> void:
	var live := await _record(100)
	SReplay.resync_snapshots = true
	_walker.on_tick = func(): _walker.x += 5.0 if SReplay.current_tick == 40 else 0.0
	var replayed := await _play()
	SReplay.resync_snapshots = false
	check_eq(_walker.applied, 4, "ticks 0, 30, 60 and 90")
	check(replayed[59][0] != live[59][0], "it was off before the snapshot")
	check_eq([replayed[60][0], replayed[99][0]], [live[60][0], live[99][0]])
	check_eq(desyncs, [[41, &"x"]])


func test_a_stream_plays_before_and_after_it_is_completed() -> void:
	expect_error("start recording first")
	check_eq(SReplay.stream_to("user://stream.replay"), ERR_UNCONFIGURED)
	SReplay.record(_walker.state)
	check_eq(SReplay.stream_to("user://stream.replay"), OK)
	expect_error("no stream yet")
	check_eq(SReplay.stream_to("user://other.replay"), ERR_UNAVAILABLE)
	await until_tick(100)
	var so_far := SReplay.Recording.new()
	check_eq(so_far.load("user://stream.replay"), OK)
	# Tick 100 has begun for the engine, which has run its contact handlers.
	check_eq([so_far.is_incomplete(), so_far.max_tick], [true, 101])
	SReplay.stop()
	var live := _walker.history.duplicate()
	check_eq(SReplay.recording.load("user://stream.replay"), OK)
	check_eq([SReplay.recording.is_incomplete(), SReplay.recording.max_tick], [false, 100])
	check_same(await _play(), live, "the completed file")
	SReplay.recording = so_far
	check_same((await _play()).slice(0, 100), live, "the file that a crash would leave")


func test_a_length_keeps_only_the_last_snapshots() -> void:
	var live := await _record(200, 3)
	check_eq(SReplay.recording.max_tick, 80)
	check_eq(SReplay.recording.user_data, {"x": live[119][0]})
	check_same(await _play(), live.slice(120), "history")
	check_eq(desyncs, [])


func test_save_last_cuts_at_a_snapshot_and_goes_on_recording() -> void:
	SReplay.record(_walker.state)
	await until_tick(160)
	check_eq(SReplay.save_last("user://last.replay", 1.0), OK)
	var live := _walker.history.duplicate()
	await until_tick(180)
	SReplay.stop()
	check_eq(SReplay.recording.max_tick, 180)
	check_eq(SReplay.recording.load("user://last.replay"), OK)
	check_same(await _play(), live.slice(90), "history")


func test_a_pause_key_unpauses_through_a_listener_that_runs_always() -> void:
	add_child(Pauser.new())
	hold_key(KEY_P, 20, 22)
	hold_key(KEY_P, 40, 42)
	var live := await _record(60)
	check_eq(live.size(), 40)
	var heard := _walker.events.map(Devices.describe)
	_walker.events.clear()
	check_same(await _play(), live, "history")
	check_eq(_walker.events.map(Devices.describe), heard, "what a pausable listener hears")


func test_typed_text_is_left_out_unless_the_game_asks() -> void:
	var field := LineEdit.new()
	add_child(field)
	_walker.on_tick = func(): return SReplay.is_key_pressed(KEY_Q)
	for wanted in [false, true]:
		ProjectSettings.set_setting("ghost_replay/replay/record_typed_text", wanted)
		field.grab_focus()
		field.edit()
		cues.clear()
		hold_key(KEY_Q, 5, 8)
		await _record(20)
		check(field.text.ends_with("Q"), "it was typed")
		field.release_focus()
		_walker.events.clear()
		var replayed := await _play()
		check_eq(replayed.any(func(entry): return entry[1]), wanted, "the key's state")
		check_eq(_walker.events.is_empty(), not wanted, "the key's release")
	ProjectSettings.set_setting("ghost_replay/replay/record_typed_text", null)


func test_a_limit_stops_the_recording_with_a_signal_and_a_valid_file() -> void:
	ProjectSettings.set_setting("ghost_replay/limits/max_duration_seconds", 1.0)
	SReplay.record()
	var reason: String = await SReplay.recording_failed
	check("duration limit" in reason, reason)
	check_eq([SReplay.mode, SReplay.recording.max_tick], [SReplay.Mode.OFF, 60])
	check_eq(SReplay.recording.save("user://limit.replay"), OK)
	ProjectSettings.set_setting("ghost_replay/limits/max_duration_seconds", null)


func _record(length: int, snapshots := 0) -> Array:
	_walker.history.clear()
	SReplay.record(_walker.state, snapshots)
	await until_tick(length)
	stop_and_reload()
	return _walker.history.duplicate()


func _play() -> Array:
	_walker.history.clear()
	SReplay.play(_walker.apply)
	await SReplay.playback_finished
	SReplay.stop()
	return _walker.history.duplicate()
