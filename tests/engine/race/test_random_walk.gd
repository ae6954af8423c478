extends "race_test.gd"
## Seeded walks over the race's public API, with frees, reparents and calls from handlers. A panic
## or a logged error fails them, and so does a best that gets slower.

const SIGNALS := {
	lap_started = 0,
	lap_finished = 2,
	race_finished = 2,
	lap_invalidated = 1,
	gate_passed = 3,
	best_changed = 1,
	ghosts_changed = 0,
}
const QUERIES := [
	"get_gap",
	"get_distance",
	"get_standings",
	"get_best",
	"get_best_runs",
	"get_last_run",
	"get_attempts",
	"get_best_path",
	"get_medal_times",
	"toggle_ghost",
	"clear_rivals",
]

var _random := RandomNumberGenerator.new()
var _course: Course
var _rivals := []
var _handler_calls := 0
var _fastest := INF
var _finishes := 0


func test_no_sequence_of_calls_breaks_a_race() -> void:
	for walk in 6:
		_random.seed = walk
		_fastest = INF
		_open(walk)
		for step in 700:
			if not is_instance_valid(_course.race) or _course.race.is_queued_for_deletion():
				_course.free()
				_open(walk)
			_handler_calls = 3
			_act(false)
			if _random.randf() < 0.5:
				_handler_calls = 3
				await ticks(1)
		_course.free()
		get_tree().paused = false
		var kept := GhostRace.list_ghosts("user://walk%d" % walk)
		check_eq(kept.map(func(entry): return entry.time).min(), _fastest, "the best on disk")
	check(_finishes > 50, "only %d laps were finished" % _finishes)


func _open(walk: int) -> void:
	_course = open({save_directory = "user://walk%d" % walk, attempt_count = 3}, walk % 2 == 1)
	_course.rolls = true
	_course.speed = 30.0
	_course.race.recorder_path = _course.recorder.get_path()
	_course.race.player_path = _course.player.get_path()
	_course.race.best_changed.connect(_on_best_changed)
	_course.race.lap_finished.connect(func(_time, _is_best): _finishes += 1)
	if walk == 5:
		_course.add_bones()
	for title: String in SIGNALS:
		_course.race.connect(
			title, _on_signal.unbind(SIGNALS[title]) if SIGNALS[title] else _on_signal
		)


func _on_best_changed(data: GhostData) -> void:
	_fastest = minf(_fastest, data.get_lap_time())


func _on_signal() -> void:
	_handler_calls -= 1
	if _handler_calls >= 0 and _course.race.is_inside_tree():
		_act(true)


func _act(in_handler: bool) -> void:
	var race := _course.race
	var child: Node = _pick(race.get_children() + _rivals.filter(is_instance_valid) + [null])
	match _random.randi_range(0, 23):
		0, 1, 2:
			race.start_lap(_random.randf() * 0.01)
		3, 4, 5:
			race.pass_gate(race.get_next_gate(), _random.randf() * 0.01)
		6, 7, 8:
			race.finish_lap(_random.randf() * 0.01)
		9, 10, 11:
			race.call(_pick(QUERIES))
		12:
			(
				_pick(
					[race.abandon_lap, race.reset, race.invalidate_lap, race.add_penalty.bind(0.5)]
				)
				. call()
			)
		13:
			_rivals.append(race.add_rival(race.get_last_run()))
		14:
			race.source = _random.randi_range(0, 3)
			race.medals = {Gold = race.get_best()} if race.get_best() else {Tin = 1.0}
		15:
			race.set(_pick(["lap_count", "rules", "best_count"]), _pick([0, 0, 1, 2]))
		16:
			var switches := ["menu_open", "ghost_visible", "fixed_memory", "separate_flying_laps"]
			race.set(_pick(switches), _random.randf() < 0.3)
		17:
			_course.add_gate(_course.runner.position.x + _random.randf() * 4.0, _random.randi() % 4)
		18, 19:
			if child:
				child.free()
		20:
			_replace_runner()
		21:
			race.reparent(_pick([_course, _course.puppet]))
		22:
			# Godot lets nothing change the tree while it tells the nodes of a pause.
			_handler_calls = 0
			get_tree().paused = _random.randf() < 0.2
			_course.runner.process_mode = _pick([0, 0, 0, PROCESS_MODE_DISABLED])
		23:
			if _random.randf() < 0.2:
				race.call("queue_free" if in_handler else "free")


func _replace_runner() -> void:
	var runner: Node = ClassDB.instantiate(_course.runner.get_class())
	runner.position = _course.runner.position
	_course.runner.free()
	runner.name = "Runner"
	_course.runner = runner
	_course.add_child(runner)


func _pick(choices: Array) -> Variant:
	return choices[_random.randi() % choices.size()]
