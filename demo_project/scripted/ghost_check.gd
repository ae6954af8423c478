extends ScriptedRuns
## [code]-- --scripted[/code]: plays a level, saves its ghost, loads it, races it and reports.

const LEVEL := "meadow"
const PATH := "user://scripted-run.ghost"

var _positions: Dictionary[int, Vector2] = {}
var _largest_error := 0.0
var _compared := 0
var _developer_distance := 0.0


func _ready() -> void:
	await get_tree().process_frame
	var problem := await _record()
	if problem.is_empty():
		problem = await _race()
	print("scripted run failed" if problem else "scripted run passed")
	quit(problem)


func _record() -> String:
	race_settings = {&"source": GhostRace.SOURCE_DEVELOPER}
	Game.course_entered.connect(_print_saved_best, CONNECT_ONE_SHOT)
	if not await run(LEVEL, 30, _note_position):
		return "The scripted player did not reach the flag."
	var race := Game.course.race
	if _developer_distance == 0.0:
		return "The developer ghost did not run. " + race.get_ghost_problem(race.source)
	print(
		(
			"developer ghost: %s, %.3f s"
			% [race.developer_ghost_path, race.get_ghost_time(race.source)]
		)
	)
	var data := race.get_last_run()
	if not data:
		return "The lap was void: " + race.get_void_reason()
	data.replay = null
	if data.save(PATH) != OK:
		return data.get_error_message()
	print("ghost: ", ProjectSettings.globalize_path(PATH))
	print("size: %d bytes for %.3f s" % [FileAccess.get_size(PATH), data.duration])
	return ""


func _race() -> String:
	race_settings = {&"source": GhostRace.SOURCE_RIVAL, &"rival_ghost_path": PATH}
	if not await run(LEVEL, 60, _compare_position):
		return "The scripted player did not reach the flag beside its ghost."
	if _compared < _positions.size():
		return "The ghost ran on %d of %d ticks." % [_compared, _positions.size()]
	print("largest position error: %.3f px" % _largest_error)
	if _largest_error > 0.25:
		return "The ghost strayed past the recorder's tolerance."
	return ""


func _print_saved_best() -> void:
	var best := Game.course.race.get_best()
	print("saved best: ", "%.3f" % best.duration if best else "none")


func _note_position() -> void:
	_positions[_lap_tick()] = (Game.course.get_node(^"Player") as Player).global_position
	if Game.course.race.get_distance() > 0.0:
		_developer_distance = Game.course.race.get_distance()


func _compare_position() -> void:
	var puppet := Game.course.ghost.get_puppet() as Node2D
	if puppet and puppet.is_visible_in_tree() and _positions.has(_lap_tick()):
		var error := puppet.global_position.distance_to(_positions[_lap_tick()])
		_largest_error = maxf(_largest_error, error)
		_compared += 1


func _lap_tick() -> int:
	return roundi(Game.course.race.get_lap_time() * Engine.physics_ticks_per_second)
