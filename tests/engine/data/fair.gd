extends Node2D
## The game of the fixtures `v3/fair.replay` and `v3/clip.ghost`. Changing it breaks them.
##
## It never mentions the addon, and takes no sine, so it plays the same on every system.

var rolls := []
var stalls := {"ducks": [0, 0.5], "name": "fair"}
var prize := Prize.new()
var opened_at := 0
var milliseconds := 0
var language := ""


class Prize:
	var generator := RandomNumberGenerator.new()
	var worth := 0


func _ready():
	randomize()
	opened_at = Time.get_ticks_msec()
	language = TranslationServer.get_locale()
	$Wheel.material = CanvasItemMaterial.new()


func _physics_process(_delta):
	$Wheel.position.x += Input.get_axis(&"ui_left", &"ui_right") * 4.0
	rolls.append(randi() % 100)
	prize.worth += prize.generator.randi() % 10
	stalls.ducks[0] += rolls[-1]
	milliseconds = Time.get_ticks_msec() - opened_at
	$Bar.value = rolls.size()
	queue_redraw()
	if rolls.size() == 20:
		$Wheel.material.blend_mode = CanvasItemMaterial.BLEND_MODE_ADD
		push_warning("The wheel is stuck.")


func _draw():
	draw_circle(Vector2(rolls.size(), 20), 8.0, Color.RED)
