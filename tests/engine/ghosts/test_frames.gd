# run: --fixed-fps 25
# run: --fixed-fps 144
extends "support/ghost_test.gd"
## What moves in `_process` has a ghost that moves as evenly.


class Glider:
	extends Node2D

	func _process(delta: float) -> void:
		position.x += 600.0 * delta


func test_a_root_and_a_child_that_move_in_frames() -> void:
	var body := Glider.new()
	Cast.add(Cast.add(body, Glider.new(), "Child"), Sprite2D.new(), "Sprite")
	var recorder := add_recorded(body)
	await frames(3)
	var data := await record(recorder, 90, func(_tick: int) -> void: pass)
	for channel: String in ["position", "Child:position"]:
		for tick in range(15, 85):
			var places := [tick, tick + 1].map(
				func(at): return data.sample_channel(channel, at / 60.0).x
			)
			check_near(places[1] - places[0], 10.0, 0.6, "%s at tick %d" % [channel, tick])
