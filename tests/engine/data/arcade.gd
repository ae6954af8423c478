extends Node2D
## The game of the fixtures `arcade.replay` and `clip.ghost`. Changing it breaks them.
##
## It never mentions the addon, and takes no sine, so it plays the same on every system.

var rolls := []
var generator := RandomNumberGenerator.new()
var frames := 0


func _ready():
	generator.randomize()
	$Ship.position.y = FileAccess.get_file_as_string("user://arcade/height.txt").to_int()
	$Timer.timeout.connect(_fire)


func _physics_process(_delta):
	$Ship.position.x += Input.get_axis(&"ui_left", &"ui_right") * 4.0
	rolls.append(randi() % 100)
	for shot in $Shots.get_children():
		shot.position.y -= 10.0
		if shot.position.y < 0.0:
			shot.queue_free()


func _process(_delta):
	frames += 1


func _fire():
	var shot := Polygon2D.new()
	shot.polygon = [Vector2.ZERO, Vector2(4, 0), Vector2(2, 8)]
	shot.position = $Ship.position + Vector2(generator.randi() % 20, 0)
	$Shots.add_child(shot)
	$Score.text = "[b]%d[/b]" % frames
