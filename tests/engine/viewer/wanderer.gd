extends Node2D
## A game whose every tick and frame depends on the random numbers. It logs where it has been.

static var places = {}

var tick = 0


func _physics_process(_delta):
	tick += 1
	$Body.position.x = 100 + randi() % 400
	$Hud/Score.text = str(tick)
	places[tick] = $Body.position.x
	if tick == 40:
		Engine.time_scale = 2.0
	if tick == 60:
		Engine.time_scale = 1.0
