extends Node2D
## Draws its shots itself, and counts what else of it is run.

static var other_calls := 0
static var drawn := {}

@export var tint := Color.RED
var shots: Array[Shot] = []
var scores := {}


class Shot:
	var place: Vector2
	var body := RID()

	func _init(start: Vector2) -> void:
		place = start


func _enter_tree() -> void:
	other_calls += 1


func _ready() -> void:
	other_calls += 1


func _exit_tree() -> void:
	other_calls += 1


func _process(_delta: float) -> void:
	other_calls += 1


func _draw() -> void:
	drawn[get_instance_id()] = shots.map(func(shot: Shot) -> float: return roundf(shot.place.x))
	for shot in shots:
		draw_circle(shot.place, 4.0, tint)
