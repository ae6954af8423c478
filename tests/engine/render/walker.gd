extends Polygon2D


func _physics_process(_delta):
	position.x += 10.0
	if position.x == 50.0:
		$Hum.play()
