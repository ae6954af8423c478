extends "support/ghost_test.gd"
## Seeded random calls on a recorder, a player and a crowd, with frees, reparents and calls from
## handlers. Misuse may be logged; nothing else may be, and the nodes must still work afterwards.
# godot 4.5

const SEEDS := 12
const STEPS := 700

var _random := RandomNumberGenerator.new()
var _runs: Array[GhostData] = []
var _nodes := {}
var _depth := 0
var _listener := Listener.new()


## Keeps our own messages about misuse, so that the test can announce them.
class Listener:
	extends Logger

	var messages := PackedStringArray()

	func _log_error(_function, _file, _line, code, rationale, _notify, _type, _traces) -> void:
		var text: String = rationale if rationale else code
		# Godot warns of the tracks whose nodes the walk has freed.
		if text.begins_with("Ghost") or "couldn't resolve track" in text:
			messages.append(text.left(10))


func test_no_sequence_of_calls_breaks_the_nodes() -> void:
	var hero := Cast.hero()
	var recorder := add_recorded(hero)
	var act := func(tick: int) -> void:
		hero.position.x = tick
		hero.get_node("Move").play("run")
		recorder.add_event("step", tick)
	_runs = [await record(recorder, 20, act), await record_walk(9), null, GhostData.new()]
	hero.free()
	OS.add_logger(_listener)
	for seed_value in SEEDS:
		_random.seed = seed_value
		_depth = 0
		for step in STEPS:
			_act()
			if step % 4 == 0:
				await ticks()
		_depth = 99
		get_tree().paused = false
		await ticks(2)
		await _check_that_they_work()
	OS.remove_logger(_listener)
	for message in _listener.messages:
		expect_error(message)


func _check_that_they_work() -> void:
	for title: String in ["Body", "Recorder", "Player", "Crowd"]:
		_node(title).process_mode = PROCESS_MODE_INHERIT
		_node(title).reparent(self)
	var body: Node2D = _node("Body")
	var recorder: GhostRecorder = _node("Recorder")
	recorder.target_path = body.get_path()
	recorder.scope = GhostRecorder.SCOPE_CHARACTER
	recorder.keep_seconds = 0.0
	var data := await record(recorder, 6, func(tick: int) -> void: body.global_position.x = tick)
	var player: GhostPlayer = _node("Player")
	player.target_path = ^""
	player.relative_to_path = ^""
	player.source_path = body.get_path()
	player.data = data
	player.seek(0.05)
	check_near(player.get_puppet().global_position.x, 3.0, 0.25)


func _act() -> void:
	var recorder: GhostRecorder = _node("Recorder")
	var player: GhostPlayer = _node("Player")
	var crowd: GhostCrowd = _node("Crowd")
	var playing: Node = _pick([player, player, crowd])
	var time: float = _pick([0.0, 0.1, 0.3, -1.0, 9.0, NAN, INF])
	var path: NodePath = _pick([^"", ^"..", _node("Body").get_path(), _node("Own").get_path()])
	var calls: Array[Callable] = [
		recorder.start,
		recorder.cancel,
		recorder.mark_teleport,
		recorder.add_event.bind("event", time),
		recorder.set.bind("target_path", path),
		recorder.set.bind("scope", _pick([0, 0, 1])),
		recorder.set.bind("keep_seconds", _pick([0.0, 0.1])),
		_keep_run.bind(recorder.stop),
		_keep_run.bind(recorder.get_clip.bind(time)),
		player.set.bind(_pick(["style", "camera_mode", "render_layers"]), _pick([0, 1, 2])),
		player.set.bind("hide_source", _pick([true, false])),
		player.set.bind("relative_to_path", _pick([^"", ^"", path])),
		playing.play,
		playing.play.bind(time),
		playing.pause,
		playing.stop,
		playing.seek.bind(time),
		playing.advance.bind(time),
		playing.set.bind("speed_scale", _pick([1.0, -1.0, 30.0])),
		playing.set.bind(_pick(["loop", "ghost_visible"]), _pick([true, false])),
		playing.set.bind("callback_mode", _pick([0, 0, 1, 2])),
		playing.set.bind("end_behavior", _pick([0, 1])),
		player.set.bind("data", _pick(_runs)),
		player.set.bind(_pick(["source_path", "target_path", "fade_target_path"]), path),
		player.set.bind("label", _pick(["", "Best"])),
		player.set.bind("tint", _pick([Color.RED, Color(1, 1, 1, 0.5)])),
		player.set.bind("fade_distance", _pick([0.0, 30.0])),
		player.get_missing_names,
		_use_puppet.bind(player),
		crowd.add_ghost.bind(_pick(_runs)),
		crowd.clear,
		_change_body,
		_change_tree,
	]
	_pick(calls).call()


func _keep_run(take: Callable) -> void:
	var run: GhostData = take.call()
	if run:
		_runs.append(run)


func _use_puppet(player: GhostPlayer) -> void:
	var puppet := player.get_puppet()
	if not puppet or not puppet is Node2D or puppet == self or puppet == _nodes.get("Target"):
		return
	if _random.randf() < 0.3:
		_free(puppet)
	elif not puppet.visibility_changed.is_connected(_on_signal):
		puppet.visibility_changed.connect(_on_signal)


func _change_body() -> void:
	var body: Node2D = _node("Body")
	body.position.x = _random.randf_range(0.0, 100.0)
	var part := body.get_node_or_null(_pick(["Flip/Sword", "Attack", "Extra", "Flip"]))
	if part:
		_free(part)
	else:
		Cast.add(body, Sprite2D.new(), "Extra")


func _change_tree() -> void:
	var node := _node(_pick(["Body", "Own", "Recorder", "Player", "Crowd", "Target"]))
	var parent := _node(_pick(["Body", "Own", "Target"]))
	match _random.randi() % 5:
		0:
			_free(node)
		1:
			node.process_mode = _pick([PROCESS_MODE_INHERIT, PROCESS_MODE_DISABLED])
		2:
			get_tree().paused = _random.randf() < 0.2
		_:
			if _depth == 0 and node != parent and not node.is_ancestor_of(parent):
				node.reparent(_pick([parent, self]))


## Godot itself refuses to free a node that is emitting a signal.
func _free(node: Node) -> void:
	if _depth > 0 or _random.randf() < 0.5:
		node.queue_free()
	else:
		_depth += 99
		node.free()
		_depth -= 99


func _on_signal(_first: Variant = null, _second: Variant = null) -> void:
	var are_all_there := _nodes.values().all(
		func(node: Variant) -> bool: return is_instance_valid(node) and node.is_inside_tree()
	)
	if _depth < 3 and are_all_there:
		_depth += 1
		_act()
		_depth -= 1


## The node of that name, made anew if it was freed.
func _node(title: String) -> Node:
	if not is_instance_valid(_nodes.get(title)):
		var makers := {
			Recorder = GhostRecorder.new,
			Player = GhostPlayer.new,
			Crowd = GhostCrowd.new,
			Target = MultiMeshInstance2D.new,
		}
		var node: Node = makers.get(title, Cast.hero).call()
		for signal_name: String in ["finished", "event_reached", "recording_failed"]:
			if node.has_signal(signal_name):
				node.connect(signal_name, _on_signal)
		_nodes[title] = node
		Cast.add(self, node, title)
	return _nodes[title]


func _pick(choices: Array) -> Variant:
	return choices[_random.randi() % choices.size()]
