extends "circuit_test.gd"
## What the tests that drive `dash.gd` share.

const Dash := preload("dash.gd")
const LAP := "user://dash.ghost"


func after_each() -> void:
	Dash.ignores_rules = false
	Dash.pace_setting = 1.0
	get_tree().paused = false
	await super()


## Records a lap of the scene with this habit into [constant LAP], and returns its time.
## [param play] is awaited once the lap runs.
func dash(habit: String, play := func(): pass, start: Callable = SReplay.record_scene) -> float:
	start.call("res://engine/verify/dash_%s.tscn" % habit)
	while not (get_tree().current_scene is Dash and get_tree().current_scene.race.is_running()):
		await ticks(1)
	var race: GhostRace = get_tree().current_scene.race
	await ticks(3)
	await play.call()
	while race.is_running():
		await ticks(1)
	await frames(1)
	check_eq(race.export_best(LAP), OK, race.get_void_reason())
	var time := race.get_lap_time()
	SReplay.stop()
	get_tree().unload_current_scene()
	return time


## Presses and releases a key, as a keyboard does between two frames.
func tap(keycode: Key) -> void:
	for is_down: bool in [true, false]:
		var event := InputEventKey.new()
		event.keycode = keycode
		event.pressed = is_down
		Input.parse_input_event(event)


## Opens the pause menu for some ticks, [param count] times.
func pause_often(count: int) -> void:
	for _toggle in 2 * count:
		await frames(1)
		tap(KEY_ESCAPE)
		await ticks(4)


## Waits for the runner to trip, and has a menu pause the game for longer than its stun lasts.
func pause_while_stunned() -> void:
	while not get_tree().current_scene.has_tripped:
		await ticks(1)
	await ticks(2)
	await frames(1)
	get_tree().paused = true
	await ticks(45)
	await frames(1)
	get_tree().paused = false
