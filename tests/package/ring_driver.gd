extends Node
## Steers its parent, the car of the tutorial and of the example, round the ring.

const CENTER := Vector2(576, 324)


func _init():
	process_physics_priority = -1


func _physics_process(_delta):
	var car = get_parent()
	var goal = CENTER + (car.position - CENTER).normalized().rotated(0.5) * 230.0
	var turn = car.get_angle_to(goal) * 4.0
	Input.action_press(&"ui_up")
	Input.action_press(&"ui_right", clampf(turn, 0.0, 1.0))
	Input.action_press(&"ui_left", clampf(-turn, 0.0, 1.0))


func _exit_tree():
	for action in [&"ui_up", &"ui_left", &"ui_right"]:
		Input.action_release(action)
