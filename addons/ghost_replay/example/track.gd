extends Node2D


func _draw() -> void:
	draw_rect(Rect2(0, 0, 1152, 648), Color("3f7d4e"))
	draw_circle(Vector2(576, 324), 230.0, Color("4a4e5a"), false, 130.0, true)
	draw_line(Vector2(576, 29), Vector2(576, 159), Color.WHITE, 6.0)
