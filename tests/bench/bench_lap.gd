extends "support/benchmark.gd"
## The main thread's share of finishing a one-minute lap that is a new best, and so is saved.

const ScriptedDriver := preload("support/scripted_driver.gd")
const ScriptedRunner := preload("support/scripted_runner.gd")
const FRAME := 1e9 / RATE

var _laps := 0


func run() -> void:
	var cases := {"animated 2D character": _time.bind(_runner), "3D car": _time.bind(_driver)}
	var times := await medians(cases, 5)
	for actor: String in times:
		var work := "Finishing a one-minute lap, %s" % actor
		report_share(work, "ns", times[actor], "a 60 Hz frame", FRAME)


func _runner() -> Node:
	var runner := ScriptedRunner.new(_laps)
	ScriptedRunner.dress(runner, ScriptedRunner.make_libraries())
	runner.animated = true
	return runner


func _driver() -> Node:
	return ScriptedDriver.new(_laps)


func _time(make_actor: Callable) -> float:
	_laps += 1
	var actor: Node = make_actor.call()
	var recorder := GhostRecorder.new()
	actor.add_child(recorder)
	add_child(actor)
	var race := GhostRace.new()
	race.level_id = "lap"
	race.save_directory = "user://lap_%d" % _laps
	race.recorder_path = recorder.get_path()
	add_child(race)
	race.start_lap()
	await ticks(MINUTE)
	# The next frame counts too, in case work is put off until then.
	var start := Meter.cpu_nsec()
	race.finish_lap()
	await ticks(1)
	var time := Meter.cpu_nsec() - start
	require(race.get_best() != null, "the lap is a best")
	var directory := race.save_directory
	race.free()
	actor.free()
	require(DirAccess.dir_exists_absolute(directory), "the best is on disk")
	return time
