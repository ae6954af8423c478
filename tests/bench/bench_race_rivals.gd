extends "support/ghost_benchmark.gd"
## What twenty rivals add to a frame: their ghosts, their gaps and one call of `get_standings()`.

const RIVALS := 20
const FRAME := 1e9 / RATE


func run() -> void:
	var actors := {"3D car": ScriptedDriver.new, "animated 2D character": _runner}
	for title: String in actors:
		var make_actor: Callable = actors[title]
		var ghosts := await record_minute(range(RIVALS).map(make_actor))
		var cases := {with = _time.bind(make_actor, ghosts), without = _time.bind(make_actor, [])}
		var times := await medians(cases, 5)
		var work := "Twenty rivals with standings, %s" % title
		report_share(work, "ns", times.with - times.without, "a 60 Hz frame", FRAME)


func _runner(number: int) -> Node:
	var runner := ScriptedRunner.new(number)
	ScriptedRunner.dress(runner, ScriptedRunner.make_libraries())
	runner.animated = true
	return runner


func _time(make_actor: Callable, ghosts: Array) -> float:
	var actor: Node = make_actor.call(0)
	actor.add_child(GhostRecorder.new())
	add_child(actor)
	var race := GhostRace.new()
	race.persist_best = false
	race.recorder_path = actor.get_child(-1).get_path()
	add_child(race)
	var players := ghosts.map(race.add_rival)
	race.start_lap()
	await ticks(10)
	get_tree().process_frame.connect(race.get_standings)
	var time := await time_ticks(1200)
	require(race.get_standings().size() == ghosts.size() + 1, "every rival has a place")
	require(players.all(func(player: GhostPlayer) -> bool: return player.is_playing()), "all run")
	race.free()
	actor.free()
	return time
