extends CharacterBody2D
## The game of the fixture `dice.replay`. Changing it breaks that fixture.

var rolls := []


func _physics_process(_delta):
	position += SReplay.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down") * 4.0
	rolls.append(randi())
	SReplay.check(&"state", [position, rolls[-1]])


func _sreplay_input(event):
	if event is InputEventMouseMotion:
		position += event.relative
	rolls.append(randi())
