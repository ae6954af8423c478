extends Node2D

var speed := 0.0


func _physics_process(delta: float) -> void:
	var is_on_road := absf(position.distance_to(Vector2(576, 324)) - 230.0) < 65.0
	var top_speed := 360.0 if is_on_road else 100.0
	speed = move_toward(speed, Input.get_axis("ui_down", "ui_up") * top_speed, 400.0 * delta)
	rotation += Input.get_axis("ui_left", "ui_right") * 2.6 * delta
	position += transform.x * speed * delta
