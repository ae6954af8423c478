extends "support/ghost_benchmark.gd"
## What a GhostHud adds to a frame of a race against twenty rivals.

const HUD := preload("res://addons/ghost_replay/ui/ghost_hud.tscn")
const RIVALS := 20
const FRAME := 1e9 / RATE


func run() -> void:
	get_tree().root.size = Vector2i(1920, 1080)
	var ghosts := await record_minute(range(RIVALS).map(ScriptedDriver.new))
	var car: Node = ScriptedDriver.new(0)
	car.add_child(GhostRecorder.new())
	add_child(car)
	var race := GhostRace.new()
	race.persist_best = false
	race.recorder_path = car.get_child(-1).get_path()
	add_child(race)
	ghosts.map(race.add_rival)
	race.start_lap()
	var times := await medians({with = _time.bind(race), without = _time.bind(null)}, 9)
	require(race.get_standings().size() == RIVALS + 1, "every rival has a place")
	var work := "A GhostHud with twenty rivals, without drawing"
	report_share(work, "ns", times.with - times.without, "a 60 Hz frame", FRAME)
	race.free()
	car.free()


func _time(race: GhostRace) -> float:
	var layer := CanvasLayer.new()
	add_child(layer)
	if race != null:
		var hud: GhostHud = HUD.instantiate()
		hud.race = race
		layer.add_child(hud)
	await ticks(10)
	var time := await time_ticks(180)
	layer.free()
	return time
