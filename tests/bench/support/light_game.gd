extends Node2D
## A light unchanged game: one sprite that is steered at random, with a score and a timer.

var score := 0
var seconds := 0.0

var _sprite := Sprite2D.new()


func _ready() -> void:
	add_child(_sprite)
	_count()


func _physics_process(delta: float) -> void:
	_sprite.position += Vector2(Input.get_axis(&"ui_left", &"ui_right"), randf() - 0.5) * delta


func _process(delta: float) -> void:
	seconds += delta


func _count() -> void:
	score += 1
	get_tree().create_timer(1.0).timeout.connect(_count)
