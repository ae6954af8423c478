class_name ScriptedPlayer
extends Node
## Plays its parent course by pressing actions, so the game and SReplay see ordinary input.

## Ticks to idle after the start signal, for a slower run.
var delay := 0
## How far a driver presses the pedal, from 0 to 1.
var effort := 1.0

var _held: Dictionary[StringName, float] = {}


func _init() -> void:
	# Godot reports a press as "just pressed" on the next tick, so press at the end of this one.
	process_physics_priority = 1000


func _physics_process(_delta: float) -> void:
	var racing := (get_parent() as Course).is_racing()
	if racing:
		delay -= 1
	_hold(_decide() if racing and delay < 0 else {})


func _exit_tree() -> void:
	_hold({})


## The actions to hold on the next tick, each with its strength.
func _decide() -> Dictionary:
	return {}


func _hold(actions: Dictionary) -> void:
	for action in _held:
		if not actions.has(action):
			Input.action_release(action)
	for action: StringName in actions:
		if _held.get(action) != actions[action]:
			Input.action_press(action, actions[action] as float)
	_held.assign(actions)
