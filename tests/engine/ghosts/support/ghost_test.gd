extends EngineTest
## What the tests of the recorder and the player share.

const Cast := preload("cast.gd")


## Runs a callable on each physics tick.
class Ticker:
	extends Node

	var action: Callable
	var count := 0

	func _physics_process(_delta: float) -> void:
		count += 1
		action.call(count)


func on_each_tick(action: Callable, priority := 0) -> Node:
	var ticker := Ticker.new()
	ticker.action = action
	ticker.process_physics_priority = priority
	add_child(ticker)
	return ticker


## Adds [param body] to the test, with a recorder under it.
func add_recorded(body: Node, settings := {}) -> GhostRecorder:
	var recorder := GhostRecorder.new()
	recorder.name = "GhostRecorder"
	for setting: String in settings:
		recorder.set(setting, settings[setting])
	body.add_child(recorder)
	add_child(body)
	return recorder


## Records [param count] ticks. [param move] gets each tick's number, from 1, at its start.
## [param look] gets the same at its end, and 0 before the first.
func record(recorder: GhostRecorder, count: int, move: Callable, look := Callable()) -> GhostData:
	await ticks()
	var watcher: Node
	if look.is_valid():
		look.call(0)
		watcher = on_each_tick(look, 1000)
	recorder.start()
	for tick in range(1, count + 1):
		move.call(tick)
		await ticks()
	if watcher:
		watcher.free()
	return reloaded(recorder.stop())


## A run along the x axis at 100 pixels a second.
func record_walk(count: int) -> GhostData:
	var body := Node2D.new()
	var rate := float(Engine.physics_ticks_per_second)
	var walk := func(tick: int) -> void: body.position.x = 100.0 * tick / rate
	var data := await record(add_recorded(body), count, walk)
	body.free()
	return data


func reloaded(data: GhostData) -> GhostData:
	var copy := GhostData.new()
	check_eq(copy.load_from_buffer(data.save_to_buffer()), OK, "the run is saved and loaded")
	return copy


## A player of a copy of [param original], which is a node in the tree or a scene.
func add_player(data: GhostData, original: Object, settings := {}) -> GhostPlayer:
	var player := GhostPlayer.new()
	if original is PackedScene:
		player.scene = original
	elif original:
		player.source_path = original.get_path()
	for setting: String in settings:
		player.set(setting, settings[setting])
	player.data = data
	add_child(player)
	return player


## Checks that the puppet looks at each tick as [param seen] says: played through, played
## backwards and after seeks. [param describe] turns a character into an array of values.
func check_playback(
	player: GhostPlayer, seen: Array, describe: Callable, tolerance: float, first := 0
) -> void:
	var rate := float(Engine.physics_ticks_per_second)
	var wrong := []
	var compare := func(tick: int, how: String) -> void:
		var shown: Array = describe.call(player.get_puppet())
		if tick >= first and not _alike(shown, seen[tick], tolerance):
			wrong.append("%s at tick %d: %s, not %s" % [how, tick, shown, seen[tick]])
	player.callback_mode = GhostPlayer.CALLBACK_MANUAL
	player.end_behavior = GhostPlayer.END_HOLD
	player.play()
	for tick in seen.size():
		compare.call(tick, "playing")
		player.advance(1.0 / rate)
	player.speed_scale = -1.0
	player.play()
	for tick in range(seen.size() - 1, -1, -1):
		compare.call(tick, "backwards")
		player.advance(1.0 / rate)
	player.speed_scale = 1.0
	for jump in 60:
		var tick := (jump * 7919) % seen.size()
		player.seek(tick / rate)
		compare.call(tick, "seeking")
	check(wrong.is_empty(), "%d wrong poses\n%s" % [wrong.size(), "\n".join(wrong.slice(0, 4))])


func _alike(shown: Array, wanted: Array, tolerance: float) -> bool:
	for index in wanted.size():
		var distance := _distance(shown[index], wanted[index])
		if not (_equal(shown[index], wanted[index]) or distance <= tolerance):
			return false
	return true
