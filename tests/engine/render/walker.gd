extends Polygon2D


func _physics_process(_delta):
	position.x += 10.0
