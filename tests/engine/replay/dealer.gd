extends Node
## Deals in the function that calls randomize(), and reads the clock before it is ready.

static var decks := 1

var made_at := Time.get_ticks_usec()
var history := []


func _ready() -> void:
	seed(1)
	randomize()
	history = [randi(), randi()]
	print("hand:", history)
