extends "support/clip_benchmark.gd"
## Recording and playing a level of 900 sprites, of which 100 move.

const COUNT := 900
const MOVING := 100
const FRAME := 1e9 / RATE

## `CLIP_MINUTES` in the environment shortens the long recording.
var _minutes := maxi(
	4, int(OS.get_environment("CLIP_MINUTES")) if OS.has_environment("CLIP_MINUTES") else 60
)
var _scene: PackedScene
var _shot: PackedScene


## Moves its first sprites, and with a `shot` fires ten a second, each of which lives for a second.
class Level:
	extends Node2D

	var shot: PackedScene
	var _tick := 0

	@onready var _movers := get_children().slice(0, MOVING)

	func _physics_process(_delta: float) -> void:
		_tick += 1
		for index in MOVING:
			var angle := _tick * (0.01 + index * 0.0003)
			_movers[index].position = Vector2(index * 9 + 80 * cos(angle), 300 + 60 * sin(angle))
		if shot != null and _tick % 6 == 0:
			var node := shot.instantiate()
			add_child(node)
			var flight := node.create_tween()
			flight.tween_property(node, "position", Vector2(_tick % 700, 500), 1.0)
			flight.tween_callback(node.queue_free)


## The least that a recorder in GDScript does.
class TransformCopier:
	extends Node

	var _copies: Array[Transform2D] = []

	@onready var _nodes: Array[Node2D] = _find_nodes()

	func _physics_process(_delta: float) -> void:
		for index in COUNT:
			_copies[index] = _nodes[index].transform

	func _find_nodes() -> Array[Node2D]:
		var nodes: Array[Node2D] = []
		nodes.assign(get_parent().get_children().slice(0, COUNT))
		_copies.resize(COUNT)
		return nodes


func run() -> void:
	_scene = level_scene(Node2D.new(), COUNT, Sprite2D.new)
	_shot = loaded(Sprite2D.new(), "shot")
	var cases := {
		"bare": _time_level.bind(Node.new),
		"plain": _time_level.bind(TransformCopier.new),
		"ours": _time_level.bind(_recorder),
	}
	var each := await medians(cases, 7)
	var work := "Recording a tick of 900 nodes, of which 100 move"
	var baseline := "copying their transforms in GDScript"
	report_share(work, "ns", each.ours - each.bare, baseline, each.plain - each.bare)
	await _long_recording()


func _long_recording() -> void:
	var level := _add_level()
	level.shot = _shot
	var recorder := _recorder()
	level.add_child(recorder)
	await ticks(MINUTE)
	var memory := Meter.memory()
	var times := []
	var clip: GhostData
	for minute in _minutes - 1:
		await ticks(MINUTE + minute)
		# A game waits for the screen, so the thread that fits the curves is never far behind.
		OS.delay_msec(50)
		var start := Meter.cpu_nsec()
		clip = recorder.get_clip(5.0)
		times.append(Meter.cpu_nsec() - start)
		if minute == 1:
			memory = Meter.memory()
	require(recorder.is_recording() and clip.duration == 5.0, "it is still recording")
	report(
		"Memory gained from minute 3 to minute %d" % _minutes, amount(Meter.memory() - memory, "B")
	)
	report_share("`get_clip(5.0)`", "ns", median(times), "a 60 Hz frame", FRAME)
	var size := clip.save_to_buffer().size() / 5.0
	report("That clip's file, with ten shots a second", amount(size, "B/s"))
	var player := GhostPlayer.new()
	player.source_path = level.get_path()
	player.data = clip
	add_child(player)
	report("Its first `play()`, which copies the level", amount(Meter.time(player.play), "ns"))
	var seeks := range(100).map(
		func(step: int) -> float: return Meter.time(player.seek.bind(fmod(step * 1.93, 5.0)))
	)
	report_share("The slowest of 100 seeks", "ns", seeks.max(), "a 60 Hz frame", FRAME)
	player.free()
	level.free()


func _add_level() -> Node:
	var level := _scene.instantiate()
	level.set_script(Level)
	add_child(level)
	return level


func _recorder() -> GhostRecorder:
	var recorder := GhostRecorder.new()
	recorder.scope = GhostRecorder.SCOPE_SCENE
	recorder.keep_seconds = 10.0
	recorder.ready.connect(recorder.start)
	return recorder


## The main thread's nanoseconds for a tick of the level with a node from `make` in it.
func _time_level(make: Callable) -> float:
	var level := _add_level()
	level.add_child(make.call())
	await ticks(30)
	# A game waits for the screen, which gives other threads time. This loop has to be told to.
	var start := Meter.cpu_nsec()
	for _step in 150:
		await ticks(8)
		OS.delay_msec(2)
	var time := (Meter.cpu_nsec() - start) / 1200.0
	level.free()
	return time
