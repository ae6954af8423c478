extends Node
## A game that saves a megabyte over a best run, and quits.

const BEST := "user://killed/hill.ghost"


func _ready() -> void:
	var data := GhostData.new()
	data.load(BEST)
	var noise := PackedInt32Array()
	for index in 200_000:
		noise.append(randi())
	data.metadata = {noise = noise}
	data.save(BEST)
	get_tree().quit()
