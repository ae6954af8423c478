@tool
extends StaticBody2D
## A block of earth with grass on top. Its origin is its top left corner.

@export var size := Vector2(200, 400):
	set(value):
		size = value
		queue_redraw()
@export var earth := Color("7a5145")
@export var grass := Color("7ccb5e")


func _ready() -> void:
	var box := RectangleShape2D.new()
	box.size = size
	var collider := CollisionShape2D.new()
	collider.shape = box
	collider.position = size / 2.0
	add_child(collider)


func _draw() -> void:
	_draw_rounded(Rect2(Vector2.ZERO, size), earth)
	# Decoration has its own generator, so that drawing never changes the game's numbers.
	var random := RandomNumberGenerator.new()
	random.seed = hash(position)
	for _stone in int(size.x * (size.y - 50.0) / 7000.0):
		var x := random.randf_range(8.0, size.x - 36.0)
		var y := random.randf_range(30.0, size.y - 20.0)
		_draw_rounded(Rect2(x, y, random.randf_range(14.0, 28.0), 10.0), earth.lightened(0.09))
	_draw_rounded(Rect2(0, 6, size.x, 16), earth.darkened(0.25))
	_draw_rounded(Rect2(-4, -1, size.x + 8, 16), grass)
	for _tuft in int(size.x / 50.0):
		var foot := Vector2(random.randf_range(8.0, size.x - 8.0), 2.0)
		for lean: float in [-5.0, 0.0, 5.0]:
			draw_line(foot, foot + Vector2(lean, absf(lean) * 0.6 - 11.0), grass, 2.0, true)


func _draw_rounded(rect: Rect2, color: Color) -> void:
	var style := StyleBoxFlat.new()
	style.bg_color = color
	style.corner_detail = 4
	style.set_corner_radius_all(8)
	draw_style_box(style, rect)
