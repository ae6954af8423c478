extends "support/clip_benchmark.gd"
## The frames that a player feels: a clip's start, a kill-cam's opening, shots and digging.

const SIZES: Array[int] = [100, 1000, 10000]
const LEVELS_A_SIZE := 5
const COPYING := "copying transforms in GDScript"
## Each row of a level, with its baseline.
const ROWS: Dictionary[String, String] = {
	"The worst frame of `start()`": "instantiating",
	"A tick": COPYING,
	"The worst frame while a player makes its copy": "instantiating",
	"The whole frame of the first `get_clip()` and `play()`": "instantiating",
	"The whole frame of the second `get_clip()` and `play()`": "instantiating",
}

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
		await _clips_of(level_scene(Node2D.new(), count, _sprite), "%d sprites" % count)
	await _clips_of(level_scene(Node3D.new(), 1000, _mesh), "1000 meshes")
	await _shots()
	await _digging()


## A single frame's time varies by a factor of two, so each row is the median of several levels.
func _clips_of(scene: PackedScene, title: String) -> void:
	var levels: Array[Dictionary] = []
	for index in LEVELS_A_SIZE:
		levels.append(await _clip_of(scene))
	var typical := func(row: String) -> float:
		return median(levels.map(func(level: Dictionary) -> float: return level[row]))
	for row in ROWS:
		var work := "%s of a clip of %s" % [row, title]
		report_share(work, "ns", typical.call(row), ROWS[row], typical.call(ROWS[row]))
	if scene.get_state().get_node_count() == SIZES[0] + 1:
		var row: String = ROWS.keys()[0]
		var work := "%s of a process's first clip, of %s" % [row, title]
		report_share(work, "ns", levels[0][row], ROWS[row], levels[0][ROWS[row]])


## The time of each row and each baseline, in a level of which a tenth moves.
func _clip_of(scene: PackedScene) -> Dictionary[String, float]:
	var times: Array[float] = []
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
	var add_and_start := func() -> void:
		level.add_child(recorder)
		recorder.start()
	times.append(await _worst_frame(add_and_start))
	times.append(await _mean_frame() - bare)
	var player := GhostPlayer.new()
	player.source_path = level.get_path()
	player.hide_source = true
	add_child(player)
	times.append(await _worst_frame(func() -> void: pass, 200))
	var open := func() -> void:
		player.data = recorder.get_clip(3.0)
		player.play()
	for opening in 2:
		await _mean_frame()
		times.append(await _worst_frame(open))
		require(player.is_playing(), "the clip plays")
		player.stop()
	player.free()
	level.free()
	var named: Dictionary[String, float] = {"instantiating": instantiating, COPYING: copying}
	for place in times.size():
		named[ROWS.keys()[place]] = times[place]
	return named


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
	var bare: Array[float] = []
	var recorded: Array[float] = []
	for index in LEVELS_A_SIZE:
		bare.append(await _mean_frame())
		var recorder := _start_recorder(level)
		await ticks(60)
		recorded.append(await _mean_frame())
		recorder.free()
	var work := "A frame with ten new shots a tick, 300 alive"
	report_share(work, "ns", median(recorded), "without a recorder", median(bare))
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


func _start_recorder(level: Node) -> GhostRecorder:
	var recorder := _recorder()
	level.add_child(recorder)
	recorder.start()
	return recorder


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
