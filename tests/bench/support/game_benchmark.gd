extends "benchmark.gd"
## Base of the benchmarks that compare a level under `record_game()` with the same level alone.

const STAGE := "res://bench/support/stage.tscn"


## Loads the empty level, and calls `measure` with it. Returns what that gives.
func in_plain_game(measure: Callable) -> float:
	get_tree().change_scene_to_file(STAGE)
	await ticks(5)
	return await _measure_and_unload(measure)


## The same while it is recorded.
func in_recorded_game(measure: Callable) -> float:
	SReplay.record_game(STAGE)
	while SReplay.current_tick < 5:
		await ticks(1)
	return await _measure_and_unload(measure)


func _measure_and_unload(measure: Callable) -> float:
	var figure: float = await measure.call(get_tree().current_scene)
	SReplay.stop()
	get_tree().unload_current_scene()
	await ticks(2)
	return figure
