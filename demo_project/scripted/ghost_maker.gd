extends ScriptedRuns
## [code]-- --make-ghosts[/code]: writes the developer and medal ghosts, and the attract replay.

## How far the pedal is pressed for each of the circuit's medals.
const MEDALS: Dictionary[String, float] = {"gold": 0.9375, "silver": 0.8125, "bronze": 0.6875}


func _ready() -> void:
	await get_tree().process_frame
	race_settings = {&"persist_best": false, &"developer_ghost_path": "", &"medals": {}}
	var problem := await _make_ghosts()
	if problem.is_empty():
		problem = await _make_attract_replay()
	quit(problem)


func _make_ghosts() -> String:
	var problem := ""
	for level_id: String in Game.COURSES:
		problem += await _make_ghost(level_id, level_id)
	for medal in MEDALS:
		effort = MEDALS[medal]
		problem += await _make_ghost("circuit", "circuit_" + medal)
	return problem


func _make_ghost(level_id: String, file_name: String) -> String:
	if not await run(level_id):
		return "The scripted player did not finish %s." % file_name
	var race := Game.course.race
	var path := "res://ghosts/%s.ghost" % file_name
	if race.export_best(path) != OK:
		return race.get_error_message()
	print("%s: %.3f s, %d bytes" % [path, race.get_total_time(), FileAccess.get_size(path)])
	return ""


func _make_attract_replay() -> String:
	# A late start, so that the developer ghost is seen running ahead.
	if not await run("meadow", 20):
		return "The scripted player did not finish the attract run."
	await get_tree().create_timer(0.9, false, true).timeout
	SReplay.stop()
	if SReplay.recording.save(AttractScreen.REPLAY) != OK:
		return SReplay.recording.get_error_message()
	print("%s: %d bytes" % [AttractScreen.REPLAY, FileAccess.get_size(AttractScreen.REPLAY)])
	return ""
