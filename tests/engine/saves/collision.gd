extends Node2D
## Is killed in an area's handler, before any script has polled in that tick.

var _ticks := 0


func _ready() -> void:
	var wall := _add_area()
	wall.position.x = 100.0
	wall.area_entered.connect(_crash.unbind(1))
	_add_area()
	if "--record-scene" in OS.get_cmdline_user_args() and SReplay.mode == SReplay.Mode.OFF:
		SReplay.record_scene(scene_file_path)
		SReplay.stream_to("user://crash.replay")


func _physics_process(_delta: float) -> void:
	_ticks += 1
	get_child(1).position.x += 10.0


func _crash() -> void:
	printerr("crashed in tick %d" % _ticks)
	OS.kill(OS.get_process_id())


func _add_area() -> Area2D:
	var area := Area2D.new()
	var shape := CollisionShape2D.new()
	shape.shape = CircleShape2D.new()
	area.add_child(shape)
	add_child(area)
	return area
