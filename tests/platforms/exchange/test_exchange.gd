extends "../../engine/replay/workshop_test.gd"
## Prints scripted runs as share codes, and plays those that another system printed.

const Course := preload("../../engine/race/course.gd")
const SmallGames := preload("small_games.gd")
const RECEIVED := "res://platforms/exchange/received.txt"
const GAME_TICKS := 1800
const LAP_TICKS := 120

var _games := SmallGames.new()


func test_records_runs_for_another_system() -> void:
	var course := _open_course()
	check(await course.lap(LAP_TICKS, 100.0), "the lap counts")
	print("[run] ghost ", course.race.get_best().save_to_text())
	for kind in SmallGames.KINDS:
		_script_keys()
		await record_scene(_games.build.bind(kind), GAME_TICKS)
		SReplay.recording.user_data = {end = _games.state}
		print("[run] ", kind, " ", SReplay.recording.save_to_text())
		await after_each()


func test_plays_the_runs_of_another_system() -> void:
	var codes := {}
	for line in FileAccess.get_file_as_string(RECEIVED).split("\n"):
		codes[line.get_slice(" ", 0)] = line.get_slice(" ", 1)
	await _race(codes.ghost)
	for kind in SmallGames.KINDS:
		await _replay(kind, codes[kind])


func _race(code: String) -> void:
	var rival := GhostData.new()
	check_eq(rival.load_from_text(code), OK, rival.get_error_message())
	check_eq(rival.save("user://rival.ghost"), OK, rival.get_error_message())
	var course := _open_course({rival_ghost_path = "user://rival.ghost"})
	course.race.source = GhostRace.SOURCE_RIVAL
	await course.start(50.0)
	await ticks(LAP_TICKS / 2)
	check_near(course.puppet.position.x, 100.0, 0.25, "where the rival is after a second")
	check_near(course.race.get_gap(), 0.5, 0.02, "the gap at half its speed")
	course.queue_free()


## Another system may play it differently, but never in silence.
func _replay(kind: String, code: String) -> void:
	var recording := SReplay.Recording.new()
	check_eq(recording.load_from_text(code), OK, recording.get_error_message())
	Workshop.build = _games.build.bind(kind)
	SReplay.recording = recording
	SReplay.play()
	while desyncs.is_empty() and SReplay.current_tick < GAME_TICKS:
		await ticks()
	if desyncs.is_empty():
		check_eq(_games.state, recording.user_data.end, kind)
	print("[replayed] %s: %s" % [kind, "tick %d" % desyncs[0][0] if desyncs else "exact"])
	await after_each()


func _open_course(settings := {}) -> Course:
	var course := Course.new(settings.merged({max_hitch = 1000.0}))
	add_child(course)
	return course


func _script_keys() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 7
	for code in [KEY_A, KEY_D, KEY_W, KEY_SPACE]:
		var tick := random.randi_range(2, 40)
		while tick < GAME_TICKS - 100:
			var release := tick + random.randi_range(5, 70)
			hold_key(code, tick, release)
			tick = release + random.randi_range(5, 70)
