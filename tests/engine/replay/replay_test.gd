extends EngineTest
## What the replay tests share.

const Devices := preload("devices.gd")
const ARENA := "res://engine/replay/arena.tscn"

## Each [tick, key] that [signal SReplayNode.desync_detected] gave.
var desyncs := []
## Events to send, by the tick that they come before.
var cues := {}


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS


func _ready() -> void:
	Devices.add_actions()
	SReplay.desync_detected.connect(func(tick, key): desyncs.append([tick, key]))


func _physics_process(_delta: float) -> void:
	if SReplay.mode == SReplay.Mode.RECORDING:
		for event in cues.get(SReplay.current_tick + 1, []):
			Input.parse_input_event(event)
		cues.erase(SReplay.current_tick + 1)


func after_each() -> void:
	SReplay.stop()
	SReplay.playback_rate = SReplay.Rate.FULL
	get_tree().paused = false
	get_tree().unload_current_scene()
	Devices.release_all()
	desyncs.clear()
	cues.clear()
	await ticks(2)
	await frames(2)


## Holds a key from one tick to another of the next recording.
func hold_key(code: Key, from: int, to: int) -> void:
	cues.get_or_add(from, []).append(Devices.key(code, true))
	cues.get_or_add(to, []).append(Devices.key(code, false))


func until_tick(tick: int) -> void:
	while SReplay.current_tick < tick and SReplay.mode != SReplay.Mode.OFF:
		await get_tree().physics_frame


## Stops, and passes the recording through a file.
func stop_and_reload() -> void:
	SReplay.stop()
	var copy := SReplay.Recording.new()
	check_eq(copy.load_from_buffer(SReplay.recording.save_to_buffer()), OK, "reload")
	SReplay.recording = copy


## Records the arena, and returns its log.
func record_arena(length: int) -> Array:
	# A fast replay may have left this frame hundreds of ticks to run.
	await frames()
	SReplay.record_scene(ARENA)
	await until_tick(length)
	stop_and_reload()
	return get_tree().current_scene.history.duplicate()


## Plays the recording to its end, and returns the scene's log.
func play_scene(rate := SReplay.Rate.FULL) -> Array:
	SReplay.playback_rate = rate
	SReplay.play()
	await SReplay.playback_finished
	var history: Array = get_tree().current_scene.history.duplicate()
	SReplay.stop()
	return history


func check_same(actual: Array, expected: Array, what: String) -> void:
	for index in mini(actual.size(), expected.size()):
		if var_to_bytes(actual[index]) != var_to_bytes(expected[index]):
			var entry = expected[index]
			if entry is Dictionary:
				for key in entry:
					check_eq(
						actual[index][key], entry[key], "%s, entry %d, %s" % [what, index, key]
					)
			check(false, "%s, entry %d: %s, not %s" % [what, index, actual[index], entry])
			return
	check_eq(actual.size(), expected.size(), what + ": entries")
