extends "support/benchmark.gd"
## The frames that a player feels: a clip's start, a kill-cam's opening, shots, digging, and ghosts
## in a crowded level.

const SIZES: Array[int] = [100, 1000, 10000]

var _texture := PlaceholderTexture2D.new()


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
	for count in SIZES:
		await _clip_of(count)
	await _shots()
	await _digging()
	await _ghosts_among_siblings()


## A tenth of the sprites move.
func _clip_of(count: int) -> void:
	var scene := _level_scene(count)
	var made: Array[Node] = []
	var instantiating := await _worst_frame(
		func() -> void:
			made.append(scene.instantiate())
			add_child(made[0])
	)
	var level := made[0]
	var sprites: Array[Node2D] = []
	sprites.assign(level.get_children())
	var move := func(tick: int) -> void:
		for index in range(0, count, 10):
			sprites[index].position.y = 60.0 * sin(tick * 0.02 + index)
	_each_tick(level, move)
	var bare := await _mean_frame()
	var copies: Array[Transform2D] = []
	copies.resize(count)
	var copy := func(_tick: int) -> void:
		for index in count:
			copies[index] = sprites[index].transform
	var copier := _each_tick(level, copy)
	var copying := await _mean_frame() - bare
	copier.free()

	var recorder := _add_recorder(level)
	var work := "of a clip of %d sprites" % count
	var start := await _worst_frame(recorder.start)
	report_share(
		"The worst frame of `start()` " + work, "ns", start, "instantiating", instantiating
	)
	var tick := await _mean_frame() - bare
	report_share("A tick " + work, "ns", tick, "copying transforms in GDScript", copying)
	var player := GhostPlayer.new()
	player.source_path = level.get_path()
	player.hide_source = true
	add_child(player)
	var open := func() -> void:
		player.data = recorder.get_clip(3.0)
		player.play()
	for which: String in ["first", "second"]:
		await _mean_frame()
		var title := "The %s `get_clip()` and `play()` %s" % [which, work]
		report_share(title, "ns", Meter.time(open), "instantiating", instantiating)
		require(player.is_playing(), "the clip plays")
		player.stop()
	player.free()
	level.free()


func _shots() -> void:
	var shot := _loaded(_sprite(), "shot")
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
	_add_recorder(level).start()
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
	var scene := _loaded(model, "mine")
	var layer: TileMapLayer = scene.instantiate()
	add_child(layer)
	_add_recorder(layer).start()
	await ticks(5)
	var reading := Meter.time(layer.get_tile_map_data_as_array)
	var worst := await _worst_frame(layer.erase_cell.bind(Vector2i(250, 100)), 20)
	var work := "The worst frame after digging one of 100,000 tiles"
	report_share(work, "ns", worst, "reading `tile_map_data`", reading)
	layer.free()


func _ghosts_among_siblings() -> void:
	var level := _level_scene(1000).instantiate()
	add_child(level)
	var hero: Node2D = level.get_child(500)
	var recorder := GhostRecorder.new()
	hero.add_child(recorder)
	recorder.start()
	await ticks(200)
	var data := recorder.stop()
	for index in 20:
		var player := GhostPlayer.new()
		player.source_path = hero.get_path()
		player.data = data
		add_child(player)
		player.play()
	await ticks(40)
	var usual := await time_ticks(30)
	var worst := await _worst_frame(func() -> void: pass, 90)
	var work := "The worst frame of twenty 2D ghosts among 1,000 siblings"
	report_share(work, "ns", worst, "their mean frame", usual)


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


func _add_recorder(level: Node) -> GhostRecorder:
	var recorder := GhostRecorder.new()
	recorder.scope = GhostRecorder.SCOPE_SCENE
	recorder.keep_seconds = 5.0
	level.add_child(recorder)
	return recorder


func _sprite() -> Sprite2D:
	var sprite := Sprite2D.new()
	sprite.texture = _texture
	return sprite


func _level_scene(count: int) -> PackedScene:
	var root := Node2D.new()
	for index in count:
		var sprite := _sprite()
		sprite.name = "Sprite%d" % index
		sprite.position.x = index
		root.add_child(sprite)
		sprite.owner = root
	return _loaded(root, "level%d" % count)


func _loaded(root: Node, title: String) -> PackedScene:
	var scene := PackedScene.new()
	root.name = title
	scene.pack(root)
	scene.take_over_path("res://bench/%s.tscn" % title)
	root.free()
	return scene
