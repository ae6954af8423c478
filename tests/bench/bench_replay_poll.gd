extends "support/replay_benchmark.gd"
## One `is_action_pressed(action)` from GDScript, inside a tick, in each mode.

const POLLS := 30000
const ROUNDS := 7


func run() -> void:
	var recordings := {NONE: null}
	for system in systems:
		recordings[system] = await make_recording(system, 120)
	for mode: String in ["off", "recording", "replaying"]:
		var cases := {}
		for system: String in recordings:
			cases[system] = _time.bind(system, mode, recordings[system])
		var times := await medians(cases, ROUNDS)
		report_systems("One poll, %s" % mode, "ns", times)
		report_share("One poll, %s" % mode, "ns", times[OURS], "`Input`", times[NONE])


func _time(system: String, mode: String, recording: Variant) -> float:
	if mode == "replaying":
		await begin_replay(system, recording)
	else:
		await begin_live(system, mode == "recording")
	await ticks(20)
	await get_tree().physics_frame
	var loop := _poll_other.bind(systems.get(system))
	if system in [NONE, OURS]:
		loop = _poll_ours if system == OURS else _poll_input
	var time := Meter.time(loop) - Meter.time(_poll_nothing)
	await end()
	return time / POLLS


func _poll_nothing() -> bool:
	var pressed := false
	for i in POLLS:
		pressed = true
	return pressed


func _poll_input() -> bool:
	var pressed := false
	for i in POLLS:
		pressed = Input.is_action_pressed(&"fire")
	return pressed


func _poll_ours() -> bool:
	var pressed := false
	for i in POLLS:
		pressed = SReplay.is_action_pressed(&"fire")
	return pressed


func _poll_other(system: Node) -> bool:
	var pressed := false
	for i in POLLS:
		pressed = system.is_action_pressed(&"fire")
	return pressed
