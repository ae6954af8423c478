extends "support/replay_benchmark.gd"
## Whether idle nodes make events dearer, with a mouse that reports 1,000 times a second.

const WINDOW := 200

var _idle := Node.new()


func run() -> void:
	mouse_rate = 1000.0
	mouse_rests = false
	for i in 5000:
		_idle.add_child(Node2D.new())
	var recording: Variant = await make_recording(OURS, WINDOW + 60)
	await _compare("recording", time_recording.bind(WINDOW))
	await _compare("replaying", time_replay.bind(recording, WINDOW))
	_idle.free()


func _compare(mode: String, measure: Callable) -> void:
	var cases := {}
	for crowded: bool in [false, true]:
		for system: String in [NONE, OURS]:
			cases[[system, crowded]] = _time.bind(measure, system, crowded)
	var times := await medians(cases, 11)
	report_share(
		"Added to a tick of 1,000 mouse events a second among 5,000 nodes, %s" % mode,
		"ns",
		times[[OURS, true]] - times[[NONE, true]],
		"without the nodes",
		times[[OURS, false]] - times[[NONE, false]]
	)


func _time(measure: Callable, system: String, crowded: bool) -> float:
	if crowded:
		add_child(_idle)
	var time: float = await measure.call(system)
	if crowded:
		remove_child(_idle)
	return time
