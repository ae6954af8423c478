extends "support/ghost_benchmark.gd"
## What must not walk a whole level on a timer: 2D ghosts among many siblings, and `hide_source`.

const GHOSTS := 20

var _texture := PlaceholderTexture2D.new()


func run() -> void:
	_texture.take_over_path("res://bench/dot.tres")
	for count: int in [1000, 10000]:
		for spawns: bool in [false, true]:
			var what := "%d nodes, %s" % [count, "one spawned each tick" if spawns else "at rest"]
			await _among_siblings(count, spawns, what)
			await _hiding(count, spawns, what)


func _among_siblings(count: int, spawns: bool, what: String) -> void:
	var level := _add_level(count)
	var hero := level.get_child(count >> 1)
	var data := await _record(hero, GhostRecorder.SCOPE_CHARACTER)
	var without := await _frames(level, spawns)
	for index in GHOSTS:
		_play(data, hero, level)
	var with := await _frames(level, spawns)
	var work := "Worst frame of twenty 2D ghosts among %s" % what
	report_share(work, "ns", with.worst, "without ghosts", without.worst)
	report_share("Their mean frame", "ns", with.mean, "without ghosts", without.mean)
	level.free()


func _hiding(count: int, spawns: bool, what: String) -> void:
	var level := _add_level(count)
	var player := _play(await _record(level, GhostRecorder.SCOPE_SCENE), level, self)
	var without := await _frames(level, spawns)
	player.hide_source = true
	var with := await _frames(level, spawns)
	var work := "Worst frame of a clip with `hide_source`, %s" % what
	report_share(work, "ns", with.worst, "without it", without.worst)
	report_share("Its mean frame", "ns", with.mean, "without it", without.mean)
	player.free()
	level.free()


func _add_level(count: int) -> Node:
	var root := Node2D.new()
	for index in count:
		var sprite := Sprite2D.new()
		sprite.texture = _texture
		sprite.name = str(index)
		root.add_child(sprite)
		sprite.owner = root
	var scene := PackedScene.new()
	scene.pack(root)
	scene.take_over_path("res://bench/siblings.tscn")
	root.free()
	var level := scene.instantiate()
	level.set_meta(&"scene", scene)
	add_child(level)
	return level


func _record(target: Node, scope: int) -> GhostData:
	var recorder := GhostRecorder.new()
	recorder.scope = scope
	target.add_child(recorder)
	recorder.start()
	await ticks(20)
	return recorder.stop()


## It plays slowly, so that it does not end.
func _play(data: GhostData, source: Node, parent: Node) -> GhostPlayer:
	var player := GhostPlayer.new()
	player.source_path = source.get_path()
	player.data = data
	player.speed_scale = 0.01
	parent.add_child(player)
	player.play()
	return player


## The mean frame, and the worst of 40. Other work on the machine slows single frames too, so the
## worst is the median of three.
func _frames(level: Node, spawns: bool) -> Dictionary:
	var worsts := []
	var total := 0.0
	for stretch in 4:
		var times := []
		for frame in 40:
			var start := Meter.cpu_nsec()
			var shot := Node2D.new()
			if spawns:
				level.add_child(shot)
			await ticks(1)
			# A headless game draws nothing, and would skip the work that is done for a picture.
			RenderingServer.frame_pre_draw.emit()
			shot.free()
			times.append(Meter.cpu_nsec() - start)
		if stretch > 0:
			worsts.append(times.max())
			total += times.reduce(func(sum: float, time: float) -> float: return sum + time)
	return {worst = median(worsts), mean = total / 120.0}
