extends "support/replay_benchmark.gd"
## Two hours in one recording, and a short race restarted a thousand times.

const ScriptedRunner := preload("support/scripted_runner.gd")
const TICKS := 120 * MINUTE
const RESTARTS := 1000


func run() -> void:
	await _restarts()
	await _two_hours()


func _restarts() -> void:
	var runner := ScriptedRunner.new()
	ScriptedRunner.dress(runner, ScriptedRunner.make_libraries())
	runner.animated = true
	var recorder := GhostRecorder.new()
	runner.add_child(recorder)
	add_child(runner)
	var player := GhostPlayer.new()
	player.source_path = runner.get_path()
	add_child(player)
	var race := GhostRace.new()
	race.level_id = "restarts"
	race.recorder_path = recorder.get_path()
	race.player_path = player.get_path()
	add_child(race)

	await _race(race, 100)
	var ballast := Meter.fill_heap()
	var before := Meter.memory()
	var objects := Performance.get_monitor(Performance.OBJECT_COUNT)
	await _race(race, RESTARTS)
	var growth := Meter.memory() - before
	ballast.clear()
	objects = Performance.get_monitor(Performance.OBJECT_COUNT) - objects
	require(player.get_puppet() != null, "the best lap is raced")
	report("Memory gained over 1,000 restarts of a race", amount(growth, "B"))
	report("Objects gained over those restarts", "%d" % objects)
	for node: Node in [race, player, runner]:
		node.free()


## Every other lap is abandoned. Each has its own replay recording.
func _race(race: GhostRace, laps: int) -> void:
	for lap in laps:
		await begin_live(OURS)
		race.start_lap()
		await ticks(20)
		if lap % 2 == 0:
			race.finish_lap()
		else:
			race.invalidate_lap()
		await end()


func _two_hours() -> void:
	var runner := ScriptedRunner.new()
	var recorder := GhostRecorder.new()
	recorder.max_duration = 3 * 3600
	runner.add_child(recorder)
	add_child(runner)
	var ballast := Meter.fill_heap()
	var before := Meter.memory()
	await begin_live(OURS)
	recorder.start()
	await ticks(TICKS)
	var memory := Meter.memory() - before
	var ghost := recorder.stop()
	var last_position := runner.position
	runner.free()
	var recording: Variant = await end()
	ballast.clear()
	report("Memory while recording two hours, as a replay and a 2D ghost", amount(memory, "B"))

	require(ghost.save("user://long.ghost") == OK, "the ghost saves")
	require(ghost.load("user://long.ghost") == OK, "the ghost loads")
	require(absf(ghost.duration - 7200.0) < 1e-6, "the ghost lasts two hours")
	var end_position := ghost.sample_transform_2d(7200.0).origin
	require(end_position.distance_to(last_position) <= 0.26, "the ghost ends where the run did")
	require(recording.save("user://long.replay") == OK, "the replay saves")
	var loaded := SReplay.Recording.new()
	require(loaded.load("user://long.replay") == OK, "the replay loads")
	require(loaded.max_tick == recording.max_tick and loaded.max_tick >= TICKS, "every tick")
	for kind: String in ["ghost", "replay"]:
		var size := FileAccess.get_file_as_bytes("user://long." + kind).size()
		report("File size of the two-hour %s" % kind, amount(size, "B"))

	await begin_replay(OURS, loaded)
	await ticks(10)
	SReplay.seek(TICKS)
	await SReplay.seek_finished
	require(absi(SReplay.current_tick - TICKS) <= 1, "the seek reaches the end")
	await end()
