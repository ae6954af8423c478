extends "benchmark.gd"
## Base of the replay benchmarks: one scripted game, run under each replay system in turn.

const Game := preload("game.gd")
const PlainReplay := preload("plain_replay.gd")
const ScriptedInput := preload("scripted_input.gd")

const NONE := "no replay system"
const OURS := "ours"
const PLAIN := "plain GDScript"
const ORIGINAL := "original"

## The systems to compare, by name. Only the one being measured is in the tree.
var systems: Dictionary[String, Node] = {}
var mouse_rate := 60.0
var mouse_rests := true
var game: Game

var _input_source: ScriptedInput
var _current: Node


func _ready() -> void:
	ScriptedInput.new().free()  # Adds the actions.
	systems[OURS] = get_node("/root/SReplay")
	get_tree().root.remove_child(systems[OURS])
	systems[PLAIN] = PlainReplay.new()
	if OS.has_environment("SREPLAY_ORIGINAL"):
		systems[ORIGINAL] = _load_original(OS.get_environment("SREPLAY_ORIGINAL")).new()


func _exit_tree() -> void:
	for system in systems.values():
		system.free()


## Starts the game and its scripted player, with `system` recording if `record` is set.
func begin_live(system: String, record := true) -> void:
	_enter(system)
	await get_tree().physics_frame
	if record and _current != null:
		_current.record(func() -> Variant: return null)
	_input_source = ScriptedInput.new()
	_input_source.mouse_rate = mouse_rate
	_input_source.rests = mouse_rests
	add_child(_input_source)
	await ticks(3)


## Starts the game with `system` playing `recording`.
func begin_replay(system: String, recording: Variant) -> void:
	_enter(system)
	await get_tree().physics_frame
	if _current != null:
		_current.recording = recording
		_current.play(func(_state: Variant) -> void: pass)
	await ticks(3)


## Stops the game, and returns the system's recording.
func end() -> Variant:
	var recording: Variant = null
	if _input_source != null:
		_input_source.free()
	await get_tree().physics_frame
	if _current != null:
		require(game.inputs_seen > 0, "the game saw input")
		_current.stop()
	await ticks(2)
	if _current != null:
		recording = _current.recording
		get_tree().root.remove_child(_current)
	game.free()
	return recording


func make_recording(system: String, count: int) -> Variant:
	await begin_live(system)
	await ticks(count)
	return await end()


## Nanoseconds for a whole tick while recording.
func time_recording(system: String, count: int) -> float:
	await begin_live(system)
	var time := await time_ticks(count)
	await end()
	return time


## Nanoseconds for a whole tick at the start of a replay.
func time_replay(system: String, recording: Variant, count: int) -> float:
	await begin_replay(system, recording)
	var time := await time_ticks(count)
	await end()
	return time


## A row against each baseline.
func report_systems(work: String, unit: String, figures: Dictionary) -> void:
	for baseline: String in [ORIGINAL, PLAIN]:
		if figures.has(baseline):
			report_share(work, unit, figures[OURS], baseline, figures[baseline])


## Takes the cost of the game and the engine off each system's time.
static func added(times: Dictionary) -> Dictionary:
	var result := {}
	for system: String in times:
		result[system] = times[system] - times[NONE]
	return result


func _enter(system: String) -> void:
	_current = systems.get(system)
	game = Game.new()
	if _current != null:
		game.source = _current
		get_tree().root.add_child(_current)
		get_tree().root.move_child(_current, 0)
	if _current is PlainReplay:
		_current.listener = game
	add_child(game)


## The original calls itself by its autoload's name, which is ours here, so a renamed copy runs.
func _load_original(path: String) -> GDScript:
	var source := FileAccess.get_file_as_string(path).replace("SReplay.", "Original.")
	var copy := FileAccess.open("user://original.gd", FileAccess.WRITE)
	copy.store_string(source + '\nconst Original = preload("user://original.gd")\n')
	copy.close()
	return load("user://original.gd")
