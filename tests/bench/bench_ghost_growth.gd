extends "support/ghost_benchmark.gd"
## Ten times the size may cost ten times as much, and no more: ghosts, races and their files.

const HUD := preload("res://addons/ghost_replay/ui/ghost_hud.tscn")

var _walk: GhostData
var _stage: Node


func run() -> void:
	_walk = (await record_minute([ScriptedRunner.new(1)]))[0]
	await _files()
	await _grow("First `play()` of a character of %d moving parts", 40, _first_play.bind(""))
	await _grow("The same, all %d moved under a new node since", 20, _first_play.bind("moved"))
	await _grow("The same, all %d in `renames`", 40, _first_play.bind("renamed"))
	await _grow("Adding, starting and freeing %d players", 200, _come_and_go)
	await _grow("A tick of %d labelled ghosts in one view", 50, _labelled)
	await _grow("Adding %d rivals", 100, _rivals.bind("adding"))
	await _grow("A tick of %d rivals of one sprite", 20, _rivals.bind("tick"))
	await _grow("`get_standings()` with %d rivals", 100, _rivals.bind("standings"))
	await _grow("A frame with a `GhostHud` and %d rivals", 20, _rivals.bind("hud"))
	await _grow("A tick of a race with %d gates", 30, _gates)
	await _grow("Adding %d ghosts to a crowd, and showing them", 1000, _crowd)
	await _grow("`list_ghosts()` of %d files", 100, _listing)


## Reports what `measure` gives for ten times `size`, against what it gives for `size`.
func _grow(work: String, size: int, measure: Callable) -> void:
	var on_stage := func(count: int) -> float:
		_stage = Node2D.new()
		add_child(_stage)
		var time: float = await measure.call(count)
		_stage.free()
		await ticks(1)
		return time
	var times := await medians({small = on_stage.bind(size), large = on_stage.bind(10 * size)}, 3)
	report_share(work % (10 * size), "ns", times.large, "of %d" % size, times.small)


func _files() -> void:
	var runs := {}
	for seconds: int in [30, 300]:
		runs[seconds] = await _record_parts(_make_parts(4), seconds * RATE)
	var copy := GhostData.new()
	var works := {
		"A share code of %d s, there and back":
		func(data: GhostData) -> void: copy.load_from_text(data.save_to_text()),
		"`slice()` of the middle half of %d s":
		func(data: GhostData) -> void: data.slice(data.duration / 4.0, data.duration * 0.75),
		"`get_events()` of %d s with ten a second":
		func(data: GhostData) -> void: data.get_events(),
	}
	for work: String in works:
		await _grow(
			work, 30, func(size: int) -> float: return Meter.time(works[work].bind(runs[size]))
		)


func _make_parts(count: int) -> Node2D:
	var body := Node2D.new()
	for index in count:
		var part := Sprite2D.new()
		part.name = "Part%d" % index
		body.add_child(part)
	return body


## Frees `body` afterwards.
func _record_parts(body: Node2D, length: int) -> GhostData:
	var parts := body.get_children()
	var recorder := GhostRecorder.new()
	body.add_child(recorder)
	add_child(body)
	recorder.start()
	for tick in length:
		for index in parts.size():
			parts[index].position.x = 40.0 * sin(tick * 0.1 + index)
		if tick % 6 == 0:
			recorder.add_event("step", tick)
		await ticks(1)
	var data := recorder.stop()
	body.free()
	return data


func _first_play(count: int, change: String) -> float:
	var player := GhostPlayer.new()
	player.data = await _record_parts(_make_parts(count), 10)
	var body := _make_parts(count)
	if change == "moved":
		var parts := body
		body = Node2D.new()
		body.add_child(parts, true)
	elif change == "renamed":
		var renames := {}
		for part in body.get_children():
			renames[str(part.name)] = "New" + part.name
			part.name = "New" + part.name
		player.renames = renames
	_stage.add_child(body)
	player.source_path = body.get_path()
	_stage.add_child(player)
	var time := Meter.time(player.play.bind(0.0))
	require(player.get_missing_names().is_empty(), "every part plays")
	return time


func _add_players(count: int, source: Node) -> Array[GhostPlayer]:
	var players: Array[GhostPlayer] = []
	for index in count:
		var player := GhostPlayer.new()
		player.source_path = source.get_path()
		player.data = _walk
		_stage.add_child(player)
		player.play(50.0 * index / count)
		players.append(player)
	return players


func _add_character() -> Node:
	var body := _make_parts(1)
	body.add_child(GhostRecorder.new())
	_stage.add_child(body)
	return body


func _come_and_go(count: int) -> float:
	var body := _add_character()
	var start := Meter.cpu_nsec()
	var players := _add_players(count, body)
	await ticks(2)
	for player in players:
		player.free()
	await ticks(1)
	return Meter.cpu_nsec() - start


func _labelled(count: int) -> float:
	_stage.add_child(Camera2D.new())
	_stage.get_child(0).zoom = Vector2.ONE * 0.02
	for player in _add_players(count, _add_character()):
		player.label = "Rival"
	await ticks(3)
	return await time_ticks(30)


func _add_race() -> GhostRace:
	var race := GhostRace.new()
	race.persist_best = false
	race.recorder_path = _add_character().get_child(-1).get_path()
	_stage.add_child(race)
	return race


func _rivals(count: int, work: String) -> float:
	var race := _add_race()
	var adding := Meter.time(
		func() -> void: range(count).map(func(_index: int) -> void: race.add_rival(_walk))
	)
	if work == "adding":
		return adding
	race.start_lap()
	if work == "hud":
		var hud: GhostHud = HUD.instantiate()
		hud.race = race
		_stage.add_child(hud)
	await ticks(2 if work == "standings" else count + 2)
	require(race.get_standings().size() == count + 1, "every rival has a place")
	return Meter.time(race.get_standings) if work == "standings" else await time_ticks(60)


func _gates(count: int) -> float:
	var race := _add_race()
	for index in count:
		var gate := GhostGate2D.new()
		gate.position.x = 100.0 + index * 100.0
		race.add_child(gate)
	race.start_lap()
	await ticks(2)
	return await time_ticks(60)


func _crowd(count: int) -> float:
	var crowd := GhostCrowd.new()
	_stage.add_child(MultiMeshInstance2D.new())
	_stage.get_child(0).add_child(crowd)
	var add := func() -> void:
		for index in count:
			crowd.add_ghost(_walk)
		crowd.seek(30.0)
	return Meter.time(add)


func _listing(count: int) -> float:
	var folder := "user://listed_%d" % count
	if not DirAccess.dir_exists_absolute(folder):
		DirAccess.make_dir_absolute(folder)
		var bytes := _walk.save_to_buffer()
		for index in count:
			FileAccess.open("%s/%d.ghost" % [folder, index], FileAccess.WRITE).store_buffer(bytes)
	return Meter.time(func() -> void: require(GhostRace.list_ghosts(folder).size() == count, "all"))
