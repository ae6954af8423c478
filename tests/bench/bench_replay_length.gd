extends "support/replay_benchmark.gd"
## What a long recording costs in memory, and in time for each tick of its replay.

const WINDOW := 1500


func run() -> void:
	var memory := {}
	var recordings := {}
	var ballast := []
	for system in systems:
		await make_recording(system, 60)
	for system in systems:
		# The original needs a gigabyte for 30 minutes, and its memory grows evenly.
		var minutes := 2 if system == ORIGINAL else 30
		ballast.append(Meter.fill_heap())
		var before := Meter.memory()
		recordings[system] = await make_recording(system, minutes * MINUTE)
		memory[system] = (Meter.memory() - before) * 30.0 / minutes
	report_systems("Memory for 30 minutes of keys and mouse", "B", memory)

	var short: Variant = await make_recording(OURS, 30 * RATE)
	var cases := {
		NONE: time_replay.bind(NONE, null, WINDOW),
		"short": time_replay.bind(OURS, short, WINDOW),
		"long": time_replay.bind(OURS, recordings[OURS], WINDOW),
	}
	var times := added(await medians(cases, 15))
	var work := "Added to a tick of a 30-minute replay"
	report_share(work, "ns", times.long, "30-second replay", times.short)
