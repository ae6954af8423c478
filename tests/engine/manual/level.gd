extends Node2D
## A game that reads its input through SReplay.


func _physics_process(_delta):
	position.x += 2.0 * SReplay.get_axis(&"ui_left", &"ui_right")
	SReplay.check(&"position", position)
