extends "support/benchmark.gd"
## Opening a race whose folder holds ten five-minute laps, each with its replay.

const ScriptedDriver := preload("support/scripted_driver.gd")
const FOLDER := "user://ten"
const LAPS := 10


func run() -> void:
	await _save_laps()
	var times := await medians({open = Meter.time.bind(_open), load = Meter.time.bind(_load)}, 7)
	var work := "Opening a race with ten five-minute laps that carry replays"
	report_share(work, "ns", times.open, "loading the ten files", times.load)


func _save_laps() -> void:
	var driver := ScriptedDriver.new(1)
	driver.add_child(GhostRecorder.new())
	add_child(driver)
	var race := _make_race()
	race.recorder_path = driver.get_child(-1).get_path()
	SReplay.record()
	await ticks(2)
	race.start_lap()
	for tick in 5 * MINUTE:
		Input.action_press(&"ui_right", absf(sin(tick * 0.05)))
		SReplay.check(&"position", driver.position)
		await ticks(1)
	require(race.finish_lap(), "a best lap")
	SReplay.stop()
	# Attached by hand, since a race warns of a replay that does not start with its scene.
	var path := race.get_best_path()
	race.get_best().replay = SReplay.recording
	require(race.get_best().save(path) == OK, "a lap with a replay")
	for number in range(2, LAPS + 1):
		race.get_best().metadata = {number = number}
		race.get_best().save(FOLDER.path_join("long.%d.ghost" % number))
	race.free()
	driver.free()


func _make_race() -> GhostRace:
	var race := GhostRace.new()
	race.level_id = "long"
	race.save_directory = FOLDER
	race.best_count = LAPS
	add_child(race)
	return race


func _open() -> void:
	var race := _make_race()
	require(race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST) > 299.0, "the best is found")
	race.free()


func _load() -> void:
	for entry: Dictionary in GhostRace.list_ghosts(FOLDER):
		require(GhostData.new().load(entry.path) == OK, "the lap loads")
