@tool
extends StaticBody2D
## A block of earth with grass on top. Its origin is its top left corner.

const RADIUS := 7.0
const TUFT: Array[Vector2] = [
	Vector2(-4, 0),
	Vector2(-6, -6),
	Vector2(-2, -3),
	Vector2(0, -9),
	Vector2(2, -3),
	Vector2(6, -6),
	Vector2(4, 0)
]

@export var size := Vector2(200, 400):
	set(value):
		size = value
		if is_node_ready():
			_shape_polygons()
@export var earth := Color("7a5145")
@export var grass := Color("7ccb5e")


func _ready() -> void:
	var box := RectangleShape2D.new()
	box.size = size
	var collider := CollisionShape2D.new()
	collider.shape = box
	collider.position = size / 2.0
	add_child(collider)
	_shape_polygons()


## The ground is polygons, because a clip cannot show what a script draws.
func _shape_polygons() -> void:
	_shape($Earth as Polygon2D, _round(Rect2(Vector2.ZERO, size)), earth.lightened(0.06))
	_shape($Shade as Polygon2D, _round(Rect2(0, 6, size.x, 16)), earth.darkened(0.25))
	var turf := _round(Rect2(-4, -1, size.x + 8, 16))
	# Decoration has its own generator, so that it never changes the game's numbers.
	var random := RandomNumberGenerator.new()
	random.seed = hash(position)
	for tuft in int(size.x / 50.0):
		var foot := Vector2(tuft * 50.0 + random.randf_range(14.0, 36.0), -1.0)
		for point in TUFT:
			turf.append(foot + point)
	_shape($Grass as Polygon2D, turf, grass)


func _shape(part: Polygon2D, outline: PackedVector2Array, color: Color) -> void:
	part.polygon = outline
	part.color = color


## A rectangle with round corners, clockwise from its top right to its top left.
func _round(rect: Rect2) -> PackedVector2Array:
	var core := rect.grow(-RADIUS)
	var outline := PackedVector2Array()
	for corner in 4:
		var center := core.position + core.size * Vector2(int(corner < 2), int(corner in [1, 2]))
		for step in 5:
			outline.append(center + Vector2.UP.rotated((corner + step / 4.0) * PI / 2.0) * RADIUS)
	return outline
