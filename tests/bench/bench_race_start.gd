extends "support/ghost_benchmark.gd"
## The worst frame in which a race's ghosts start, and how rivals' cost grows with their number.

const RIVALS := 20
const MESHES := 40
const CAR_PATH := "user://bench_car.tscn"

var _car: PackedScene


func run() -> void:
	_car = _make_car_scene()
	var ghost: GhostData = (await record_minute([_make_actor()]))[0]
	var times := await medians(
		{
			instantiating = _instantiate,
			at_start = _worst_frame.bind(ghost, false),
			in_mid_lap = _worst_frame.bind(ghost, true),
			next_lap = _next_lap.bind(ghost),
			few = _each_rival.bind(ghost, RIVALS),
			many = _each_rival.bind(ghost, 10 * RIVALS),
			few_plain = time_each.bind(_make_plain_car, RIVALS, 60),
			many_plain = time_each.bind(_make_plain_car, 10 * RIVALS, 60),
			first_best = _first_best,
			ordinary = _ordinary_frame,
		},
		3
	)
	var rows := {
		at_start = "added in the frame of the start",
		in_mid_lap = "added in mid-lap",
		next_lap = "at the start of the next lap",
	}
	for key: String in rows:
		var work := "Worst frame of twenty rivals of %d meshes, %s" % [MESHES, rows[key]]
		report_share(work, "ns", times[key], "instantiating twenty", times.instantiating)
	report_share("A rival's tick, among 200", "ns", times.many, "among 20", times.few)
	# The engine's own work for each mesh grows too, once the meshes no longer fit in the cache.
	var plain := "The same for a car that GDScript moves"
	report_share(plain, "ns", times.many_plain, "among 20", times.few_plain)
	var first := "Worst frame of a finish with a first best, which runs at once"
	report_share(first, "ns", times.first_best, "the worst before, or 1 ms", times.ordinary)


func _make_plain_car() -> Node:
	var car := with_arrays(PlainGhost3D.new())
	car.add_child(_car.instantiate())
	return car


## The longest of the next twenty frames, of which the first has `act` in it.
func _longest_frame(act: Callable) -> float:
	var worst := 0.0
	for frame in 20:
		var start := Meter.cpu_nsec()
		if frame == 0:
			act.call()
		await ticks(1)
		worst = maxf(worst, Meter.cpu_nsec() - start)
	return worst


func _ordinary_frame() -> float:
	var actor := _make_actor()
	add_child(actor)
	await ticks(2)
	var worst := await _longest_frame(func() -> void: pass)
	actor.free()
	return maxf(worst, 1e6)


func _first_best() -> float:
	var race := await _open()
	race.start_lap()
	await ticks(600)
	var cross_line := func() -> void:
		race.finish_lap()
		race.start_lap()
	var worst := await _longest_frame(cross_line)
	require(race.get_node(race.player_path).is_playing(), "the best runs")
	race.free()
	await ticks(2)
	return worst


func _make_car_scene() -> PackedScene:
	var car := Node3D.new()
	var mesh := BoxMesh.new()
	for number in MESHES:
		var part := MeshInstance3D.new()
		part.mesh = mesh
		part.position.x = number
		car.add_child(part, true)
		part.owner = car
	var scene := PackedScene.new()
	scene.pack(car)
	car.free()
	ResourceSaver.save(scene, CAR_PATH)
	return load(CAR_PATH)


func _make_actor() -> Node:
	var actor := ScriptedDriver.new(0)
	actor.add_child(_car.instantiate(), true)
	return actor


func _instantiate() -> float:
	var group := Node.new()
	add_child(group)
	var start := Meter.cpu_nsec()
	for number in RIVALS:
		group.add_child(_car.instantiate())
	await ticks(1)
	var time := float(Meter.cpu_nsec() - start)
	group.free()
	return time


## A race under its own actor, which is freed with it.
func _open() -> GhostRace:
	var actor := _make_actor()
	var recorder := GhostRecorder.new()
	actor.add_child(recorder)
	add_child(actor)
	var race := GhostRace.new()
	var player := GhostPlayer.new()
	player.source_path = actor.get_path()
	add_child(player)
	race.player_path = player.get_path()
	race.tree_exited.connect(player.queue_free)
	race.persist_best = false
	race.recorder_path = recorder.get_path()
	add_child(race)
	race.tree_exited.connect(actor.queue_free)
	await ticks(2)
	return race


## The worst of the frames from the one in which `act` is called until every rival runs.
func _watch(race: GhostRace, act: Callable) -> float:
	var worst := await _longest_frame(act)
	var players := race.find_children("*", "GhostPlayer", true, false)
	var all_run := players.all(func(player: GhostPlayer) -> bool: return player.is_playing())
	require(players.size() == RIVALS and all_run, "every rival runs")
	race.free()
	await ticks(2)
	return worst


func _add_rivals(race: GhostRace, ghost: GhostData, count: int) -> void:
	for number in count:
		race.add_rival(ghost)


func _worst_frame(ghost: GhostData, is_mid_lap: bool) -> float:
	var race := await _open()
	if is_mid_lap:
		race.start_lap()
		await ticks(30)
	var act := func() -> void:
		_add_rivals(race, ghost, RIVALS)
		if not is_mid_lap:
			race.start_lap()
	return await _watch(race, act)


func _next_lap(ghost: GhostData) -> float:
	var race := await _open()
	_add_rivals(race, ghost, RIVALS)
	race.start_lap()
	await ticks(30)
	return await _watch(race, race.start_lap)


func _each_rival(ghost: GhostData, count: int) -> float:
	var race := await _open()
	race.start_lap()
	var without := await time_ticks(60)
	_add_rivals(race, ghost, count)
	await ticks(count)
	var time := await time_ticks(60)
	race.free()
	await ticks(2)
	return (time - without) / count
