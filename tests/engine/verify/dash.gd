extends Node2D
## A dash to a finish gate, written as games commonly are. Each scene beside it turns on one habit.

const LENGTH := 120.0

## A cheat's copy of the game, or another player's settings. A verifying process has the defaults.
static var ignores_rules := false
static var pace_setting := 1.0

## Whether the lap starts after three idle timers, and not in `_ready`.
@export var counts_down := false
## Whether the lap starts at once, and default timers hold the runner back and then trip it up.
@export var waits_for_timers := false
## Whether the runner itself polls `Input` for the pause key, after it has moved.
@export var polls_pause := false
@export var steers_by_input := false
@export var moves_in_frames := false
## The key under which `_ready` captures the runner's pace, if it does.
@export var captured := &""
@export var is_strict := false

var race := GhostRace.new()
var runner := Node2D.new()

var _pace := 1.0
var _is_held := false


class Resumer:
	extends Node

	var _was_paused := false

	func _physics_process(_delta: float) -> void:
		if _was_paused and Input.is_action_just_pressed(&"ui_cancel"):
			get_tree().paused = false
		_was_paused = get_tree().paused


func _ready() -> void:
	var recorder := GhostRecorder.new()
	runner.add_child(recorder, true)
	add_child(runner, true)
	var finish := GhostGate2D.new()
	finish.role = GhostGate2D.ROLE_FINISH
	finish.position.x = LENGTH
	race.add_child(finish, true)
	race.recorder_path = recorder.get_path()
	race.attach_replay = true
	race.persist_best = false
	race.max_hitch = 1000.0
	race.rules = (
		GhostRace.RULES_STRICT if is_strict and not ignores_rules else GhostRace.RULES_CASUAL
	)
	add_child(race, true)
	if polls_pause:
		var resumer := Resumer.new()
		resumer.process_mode = PROCESS_MODE_ALWAYS
		add_child(resumer, true)
	if captured:
		_pace = SReplay.capture(captured, pace_setting)
	if counts_down:
		for _count in 3:
			await get_tree().create_timer(0.4, false).timeout
	race.start_lap()
	if waits_for_timers:
		for seconds in [0.53, 0.31, 0.17]:
			_is_held = not _is_held
			await get_tree().create_timer(seconds).timeout
		_is_held = false


func _physics_process(delta: float) -> void:
	if not moves_in_frames:
		_move(delta)
		SReplay.check(&"runner", runner.position)
	if polls_pause and Input.is_action_just_pressed(&"ui_cancel"):
		get_tree().paused = true


func _process(delta: float) -> void:
	if moves_in_frames:
		_move(delta)


func _sreplay_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_accept"):
		runner.position.x += 0.1


func _move(delta: float) -> void:
	if race.is_running() and not _is_held:
		var source: Object = Input if steers_by_input else SReplay
		runner.position.x += (
			(119.0 + 60.0 * source.get_action_strength(&"ui_right")) * _pace * delta
		)
