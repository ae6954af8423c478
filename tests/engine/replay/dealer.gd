extends Node
## Deals in the function that calls randomize(), and reads the clock before it is ready.

var made_at := Time.get_ticks_usec()


func _ready() -> void:
	seed(1)
	randomize()
	print("hand:", [randi(), randi()])
