extends Node2D
## A square that SReplay's input moves to the right. With `fault_tick` set, it stumbles there.

var fault_tick = -1
var tick = 0


func _physics_process(_delta):
	position.x += SReplay.get_action_strength("ui_right") + float(tick == fault_tick)
	tick += 1
	SReplay.check("x", position.x)


func _draw():
	draw_rect(Rect2(0, 100, 32, 32), Color.ORANGE)


func get_state():
	return [tick, position.x]


func apply_state(state):
	tick = state[0]
	position.x = state[1]
