extends "support/game_benchmark.gd"
## Loading a level of scripted nodes under `record_game()`, and the ticks that follow.

const Dicer := preload("support/dicer.gd")


func run() -> void:
	for count: int in [300, 3000, 30_000]:
		var level := _pack_level(count)
		var cases := {
			plain = in_plain_game.bind(_worst_frame_of_load.bind(level)),
			ours = in_recorded_game.bind(_worst_frame_of_load.bind(level)),
		}
		var times := await medians(cases, 5 if count < 10_000 else 1)
		var work := "The worst frame of loading %d scripted nodes under `record_game`" % count
		report_share(work, "ns", times.ours, "a plain load", times.plain)
	var busy := _pack_level(3000)
	var tick_cases := {
		plain = in_plain_game.bind(_tick_among.bind(busy)),
		ours = in_recorded_game.bind(_tick_among.bind(busy)),
	}
	var added := await medians(tick_cases, 3)
	var among := "Added to a recorded game's tick, among 3000 scripted nodes"
	report_share(among, "ns", added.ours - added.plain, "a 60 Hz frame", 1e9 / RATE)


func _pack_level(count: int) -> PackedScene:
	var root := Node2D.new()
	for index in count:
		var node := Dicer.new()
		node.name = "Guard%d" % index
		root.add_child(node)
		node.owner = root
	var level := PackedScene.new()
	level.pack(root)
	root.free()
	return level


func _worst_frame_of_load(stage: Node, level: PackedScene) -> float:
	var start := Meter.cpu_nsec()
	stage.add_child(level.instantiate())
	await ticks(1)
	var worst := float(Meter.cpu_nsec() - start)
	for i in 20:
		worst = maxf(worst, await time_ticks(1))
	return worst


func _tick_among(stage: Node, level: PackedScene) -> float:
	stage.add_child(level.instantiate())
	await ticks(20)
	return await time_ticks(200)
