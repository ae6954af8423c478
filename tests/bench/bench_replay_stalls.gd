extends "support/benchmark.gd"
## Lockstep on the real clock, while the machine stalls: each tick must still have one whole frame.
# run: --max-fps 200

const SCENE := "res://bench/support/walkers.tscn"
const LENGTH := 70

## Milliseconds to stall for, by the tick.
var _stalls := {}
var _desyncs := 0


## Notes the frames that the game gets.
class Witness:
	extends Node

	var frames: Array[Array] = []

	func _process(delta: float) -> void:
		frames.append([SReplay.current_tick, delta])


func _process(_delta: float) -> void:
	OS.delay_msec(_stalls.get(SReplay.current_tick, 0))
	_stalls.erase(SReplay.current_tick)


func run() -> void:
	SReplay.desync_detected.connect(func(_tick: int, _name: StringName) -> void: _desyncs += 1)
	SReplay.record_game(SCENE)
	await _watch("recording", {10: 40, 20: 400, 21: 1200})
	SReplay.play()
	await _watch("replaying", {30: 300})
	require(_desyncs == 0, "the replay is exact")


func _watch(work: String, stalls: Dictionary) -> void:
	while SReplay.current_tick != 2:
		await ticks(1)
	_stalls = stalls
	var witness := Witness.new()
	get_tree().current_scene.add_child(witness)
	while SReplay.current_tick < LENGTH - (1 if work == "replaying" else 0):
		await ticks(1)
	var wrong := 0
	for index in witness.frames.size():
		wrong += int(witness.frames[index] != [witness.frames[0][0] + index, 1.0 / RATE])
	require(wrong == 0 and _stalls.is_empty(), "one frame of a tick's length after each tick")
	report(
		"Frames out of step after stalls, %s" % work, "%d of %d" % [wrong, witness.frames.size()]
	)
	SReplay.stop()
	await ticks(3)
