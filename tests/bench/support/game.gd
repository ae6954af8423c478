extends Node
## The least that a first-person game does with input: eight actions a tick, and mouse look.

## `Input`, or a replay system that stands in for it.
var source: Object = Input
## How many polls and events showed input, as proof that the source delivers it.
var inputs_seen := 0
var look := Vector2.ZERO


func _ready() -> void:
	set_process_unhandled_input(source == Input)


func _physics_process(_delta: float) -> void:
	if (
		int(source.get_vector(&"left", &"right", &"forward", &"back") != Vector2.ZERO)
		+ int(source.is_action_just_pressed(&"jump"))
		+ int(source.is_action_pressed(&"crouch"))
		+ int(source.is_action_just_pressed(&"use"))
		+ int(source.is_action_pressed(&"fire"))
	):
		inputs_seen += 1


func _unhandled_input(event: InputEvent) -> void:
	_sreplay_input(event)


func _sreplay_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion:
		look += event.screen_relative
		inputs_seen += 1
