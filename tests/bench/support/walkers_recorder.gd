extends "benchmark.gd"
## Records ten minutes of the walkers into a file.

const FILE := "user://walkers.replay"
const LENGTH := 10 * MINUTE


func run() -> void:
	SReplay.record_scene("res://bench/support/walkers.tscn")
	while SReplay.current_tick < LENGTH:
		await ticks(1)
	SReplay.stop()
	SReplay.recording.save(FILE)
