# display
extends "support/game_benchmark.gd"
## What idle visibility notifiers and silent sound players add to a recorded frame, in a window.

const COUNT := 10_000


func run() -> void:
	get_window().size = Vector2i(64, 64)
	for type: StringName in [&"VisibleOnScreenNotifier2D", &"AudioStreamPlayer"]:
		var cases := {}
		for count: int in [0, COUNT]:
			cases[["plain", count]] = in_plain_game.bind(_frame_among.bind(type, count))
			cases[["ours", count]] = in_recorded_game.bind(_frame_among.bind(type, count))
		var times := await medians(cases, 3)
		var plain: float = times[["plain", COUNT]] - times[["plain", 0]]
		var ours: float = times[["ours", COUNT]] - times[["ours", 0]]
		var work := "A recorded frame, for each of %d idle `%s`s" % [COUNT, type]
		report_share(work, "ns", ours / COUNT, "the same unrecorded", maxf(plain / COUNT, 1.0))


func _frame_among(stage: Node, type: StringName, count: int) -> float:
	for index in count:
		var node: Node = ClassDB.instantiate(type)
		node.set(&"position", Vector2(1000 + index, 0))
		stage.add_child(node)
	await ticks(10)
	return await time_ticks(60)
