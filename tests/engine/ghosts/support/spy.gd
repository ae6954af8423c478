extends CharacterBody2D
## Counts each time that any of its code runs.

static var calls := 0

@export var health := 3.0:
	set(value):
		calls += 1
		health = value


func _init() -> void:
	calls += 1


func _enter_tree() -> void:
	calls += 1
