extends "support/replay_benchmark.gd"
## The time that recording and replaying add to a tick.

const ROUNDS := 9


func run() -> void:
	var recording_cases := {NONE: time_recording.bind(NONE, 1800)}
	var replay_cases := {NONE: time_replay.bind(NONE, null, 1800)}
	for system in systems:
		var slow := system == ORIGINAL
		var recording: Variant = await make_recording(system, 2 * MINUTE)
		recording_cases[system] = time_recording.bind(system, 300 if slow else 1800)
		replay_cases[system] = time_replay.bind(system, recording, 60 if slow else 1800)
	var times := added(await medians(recording_cases, ROUNDS))
	report_systems("Added to a tick while recording", "ns", times)
	times = added(await medians(replay_cases, ROUNDS))
	report_systems("Added to a tick at the start of a 2-minute replay", "ns", times)
