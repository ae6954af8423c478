extends Node
## A game that reads the clock and deals, for the check of an export's replay in the editor.

var ticks := 0
var seconds := 0.0
var lap := Lap.new()
var hand := 0
var notifications := 0


func _ready() -> void:
	randomize()
	hand = randi()


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY:
		notifications += 1


func _physics_process(delta: float) -> void:
	ticks += 1
	seconds = Time.get_ticks_usec() / 1e6
	lap.seconds += delta


class Lap:
	var seconds := 0.0
