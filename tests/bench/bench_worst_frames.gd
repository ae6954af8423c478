extends "support/clip_benchmark.gd"
## The frames that a player feels: a clip's start, a kill-cam's opening, shots and digging.

const SIZES: Array[int] = [100, 1000, 10000]

var _texture := PlaceholderTexture2D.new()
var _box := BoxMesh.new()


## Runs a callable on each physics tick.
class Ticker:
	extends Node

	var action: Callable
	var tick := 0

	func _physics_process(_delta: float) -> void:
		tick += 1
		action.call(tick)


func run() -> void:
	_texture.take_over_path("res://bench/dot.tres")
	_box.take_over_path("res://bench/box.tres")
	for count in SIZES:
		await _clip_of(level_scene(Node2D.new(), count, _sprite), "%d sprites" % count)
	await _clip_of(level_scene(Node3D.new(), 1000, _mesh), "1000 meshes")
	await _shots()
	await _digging()


## A tenth of the nodes move.
func _clip_of(scene: PackedScene, title: String) -> void:
	var made: Array[Node] = []
	var instantiating := await _worst_frame(
		func() -> void:
			made.append(scene.instantiate())
			add_child(made[0])
	)
	var level := made[0]
	var parts := level.get_children()
	var move := func(tick: int) -> void:
		for index in range(0, parts.size(), 10):
			parts[index].position.y = 60.0 * sin(tick * 0.02 + index)
	_each_tick(level, move)
	var bare := await _mean_frame()
	var copy := _copier_2d(parts) if level is Node2D else _copier_3d(parts)
	var copier := _each_tick(level, copy)
	var copying := await _mean_frame() - bare
	copier.free()

	var recorder := _recorder()
	var work := "of a clip of " + title
	var add_and_start := func() -> void:
		level.add_child(recorder)
		recorder.start()
	var start := await _worst_frame(add_and_start)
	report_share(
		"The worst frame of `start()` " + work, "ns", start, "instantiating", instantiating
	)
	var tick := await _mean_frame() - bare
	report_share("A tick " + work, "ns", tick, "copying transforms in GDScript", copying)
	var player := GhostPlayer.new()
	player.source_path = level.get_path()
	player.hide_source = true
	add_child(player)
	var ahead := await _worst_frame(func() -> void: pass, 200)
	var making := "The worst frame while a player makes its copy " + work
	report_share(making, "ns", ahead, "instantiating", instantiating)
	var calls := [0.0]
	var open := func() -> void:
		player.data = recorder.get_clip(3.0)
		player.play()
	for which: String in ["first", "second"]:
		await _mean_frame()
		var frame := await _worst_frame(func() -> void: calls[0] = Meter.time(open))
		var opening := "%s `get_clip()` and `play()` %s" % [which, work]
		report_share("The " + opening, "ns", calls[0], "instantiating", instantiating)
		report_share("The whole frame of the " + opening, "ns", frame, "the same", instantiating)
		require(player.is_playing(), "the clip plays")
		player.stop()
	player.free()
	level.free()


func _shots() -> void:
	var shot := loaded(_sprite(), "shot")
	var level := Node2D.new()
	add_child(level)
	var flying: Array[Node2D] = []
	var fire := func(_tick: int) -> void:
		for index in 10:
			flying.append(shot.instantiate())
			level.add_child(flying[-1])
		for bullet in flying:
			bullet.position.x += 5.0
		while flying.size() > 300:
			flying.pop_front().queue_free()
	_each_tick(level, fire)
	await ticks(60)
	var bare := await _mean_frame()
	_start_recorder(level)
	await ticks(60)
	var work := "A frame with ten new shots a tick, 300 alive"
	report_share(work, "ns", await _mean_frame(), "without a recorder", bare)
	level.free()


func _digging() -> void:
	var source := TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(
		Image.create_empty(16, 16, false, Image.FORMAT_L8)
	)
	source.create_tile(Vector2i.ZERO)
	var model := TileMapLayer.new()
	model.tile_set = TileSet.new()
	model.tile_set.add_source(source, 0)
	for cell in 100_000:
		model.set_cell(Vector2i(cell % 500, floori(cell / 500.0)), 0, Vector2i.ZERO)
	var scene := loaded(model, "mine")
	var layer: TileMapLayer = scene.instantiate()
	add_child(layer)
	_start_recorder(layer)
	await ticks(5)
	var reading := Meter.time(layer.get_tile_map_data_as_array)
	var worst := await _worst_frame(layer.erase_cell.bind(Vector2i(250, 100)), 20)
	var work := "The worst frame after digging one of 100,000 tiles"
	report_share(work, "ns", worst, "reading `tile_map_data`", reading)
	layer.free()


## The longest of the next `count` frames, of which the first has `work` in it.
func _worst_frame(work: Callable, count := 5) -> float:
	await ticks(1)
	var worst := 0.0
	for frame in count:
		var start := Meter.cpu_nsec()
		if frame == 0:
			work.call()
		await ticks(1)
		worst = maxf(worst, Meter.cpu_nsec() - start)
	return worst


## A game waits for the screen, which gives other threads time. This loop has to be told to.
func _mean_frame() -> float:
	var start := Meter.cpu_nsec()
	for step in 25:
		await ticks(8)
		OS.delay_msec(8)
	return (Meter.cpu_nsec() - start) / 200.0


func _each_tick(parent: Node, action: Callable) -> Node:
	var ticker := Ticker.new()
	ticker.action = action
	parent.add_child(ticker)
	return ticker


func _start_recorder(level: Node) -> void:
	var recorder := _recorder()
	level.add_child(recorder)
	recorder.start()


func _recorder() -> GhostRecorder:
	var recorder := GhostRecorder.new()
	recorder.scope = GhostRecorder.SCOPE_SCENE
	recorder.keep_seconds = 5.0
	return recorder


func _sprite() -> Sprite2D:
	var sprite := Sprite2D.new()
	sprite.texture = _texture
	return sprite


func _copier_2d(parts: Array[Node]) -> Callable:
	var nodes: Array[Node2D] = []
	var copies: Array[Transform2D] = []
	nodes.assign(parts)
	copies.resize(parts.size())
	return func(_tick: int) -> void:
		for index in nodes.size():
			copies[index] = nodes[index].transform


func _copier_3d(parts: Array[Node]) -> Callable:
	var nodes: Array[Node3D] = []
	var copies: Array[Transform3D] = []
	nodes.assign(parts)
	copies.resize(parts.size())
	return func(_tick: int) -> void:
		for index in nodes.size():
			copies[index] = nodes[index].transform


func _mesh() -> MeshInstance3D:
	var mesh := MeshInstance3D.new()
	mesh.mesh = _box
	return mesh
