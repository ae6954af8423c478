class_name Course
extends Node
## What the platformer levels and the circuit share: a countdown, and a GhostRace with its gates.
##
## A course has no menus and never asks whether it is being replayed, so the same scene serves
## for play, "watch replay", attract mode and [code]ghost verify[/code].

## The last lap is over.
signal finished

const TICKS_PER_COUNT := 40
const BANNER_TICKS := 60
## How long the list of keys stays after the start.
const KEYS_TICKS := 180

## The time of each lap so far, until the race is void.
var lap_times: Array[float] = []
## Whether the race was a new best.
var improved := false

var _countdown := 3 * TICKS_PER_COUNT
var _banner_ticks := 0
var _has_started := false
var _is_finished := false

@onready var race: GhostRace = $Race
@onready var recorder: GhostRecorder = $Recorder
@onready var ghost: GhostPlayer = $Ghost
@onready var hud: CanvasLayer = $Hud
@onready var _banner: Label = $Hud/Banner
@onready var _keys: Label = $Hud/Keys


func _ready() -> void:
	race.gate_passed.connect(Sounds.play.bind(&"gate").unbind(3))
	race.lap_started.connect(_on_lap_started)
	race.lap_finished.connect(_on_lap_finished)
	Game.enter(self)


func _physics_process(_delta: float) -> void:
	_banner_ticks -= 1
	_banner.visible = _banner_ticks > 0
	_keys.visible = _countdown > -KEYS_TICKS
	if _countdown == 0:
		_has_started = true
		_set_controllable(true)
		race.start_lap()
	elif _has_started and not is_racing() and not _is_finished:
		_finish()
	elif _countdown > 0 and _countdown % TICKS_PER_COUNT == 0:
		_announce(str(roundi(float(_countdown) / TICKS_PER_COUNT)), &"count")
	_countdown -= 1


func is_racing() -> bool:
	return race.is_running()


func is_finished() -> bool:
	return _is_finished


## Plays runs at once, instead of a race. The player's node follows the first.
func show_attempts(runs: Array[GhostData]) -> void:
	_countdown = -1
	hud.hide()
	var crowd: GhostCrowd = $Crowd
	for index in range(1, runs.size()):
		crowd.add_ghost(runs[index], Color.from_hsv(0.5 + index * 0.13, 0.55, 1.0, 0.7))
	var leader := GhostPlayer.new()
	var racer := recorder.get_node(recorder.target_path)
	racer.process_mode = PROCESS_MODE_DISABLED
	leader.target_path = racer.get_path()
	leader.data = runs[0]
	leader.end_behavior = GhostPlayer.END_HOLD
	add_child(leader)
	var loop := create_tween().set_loops().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
	loop.tween_callback(crowd.play)
	loop.tween_callback(leader.play)
	loop.tween_interval(runs[0].duration + 4.0)


## Gives the player control, or takes it away.
func _set_controllable(_controllable: bool) -> void:
	pass


func _announce(text: String, sound: StringName) -> void:
	_banner.text = text
	_banner_ticks = BANNER_TICKS
	Sounds.play(sound)


func _finish() -> void:
	_is_finished = true
	_announce("Finish!", &"finish")
	_set_controllable(false)
	finished.emit()


func _on_lap_started() -> void:
	var lap := race.get_current_lap()
	_announce("Go!" if lap == 1 else "Lap %d of %d" % [lap, race.lap_count], &"go")


func _on_lap_finished(time: float, is_best: bool) -> void:
	lap_times.append(time)
	improved = is_best
