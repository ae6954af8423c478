extends "support/ghost_benchmark.gd"
## A thousand GhostPlayer nodes that share one ghost, against the same in GDScript.

const PlainAnimatedGhost := preload("support/plain_animated_ghost.gd")
const COUNT := 1000
const ROUNDS := 7

var _libraries := ScriptedRunner.make_libraries()
var _ghost: GhostData


func run() -> void:
	_ghost = (await record_minute([ScriptedRunner.new(1)]))[0]
	await _compare("poses only", Node2D.new, PlainGhost2D.new, 300)

	var runner := _dressed(ScriptedRunner.new.bind(1))
	runner.animated = true
	_ghost = (await record_minute([runner]))[0]
	var ours := _dressed.bind(Node2D.new)
	var plain := _dressed.bind(PlainAnimatedGhost.new)
	await _compare("two AnimationPlayers and a flip", ours, plain, 180)


func _compare(what: String, ours: Callable, plain: Callable, window: int) -> void:
	var probe := _with_player(ours)
	add_child(probe)
	await ticks(60)
	require(probe.position.distance_to(arrays.positions[60]) < 30.0, "the ghost follows its run")
	probe.free()
	var cases := {
		"ours": time_each.bind(_with_player.bind(ours), COUNT, window),
		"plain": time_each.bind(func() -> Node: return with_arrays(plain.call()), COUNT, window),
	}
	var each := await medians(cases, ROUNDS)
	var work := "Each of 1,000 `GhostPlayer` nodes, %s" % what
	report_share(work, "ns", each.ours, PLAIN, each.plain)


func _dressed(make: Callable) -> Node2D:
	var body: Node2D = make.call()
	ScriptedRunner.dress(body, _libraries)
	return body


func _with_player(make: Callable) -> Node2D:
	var body: Node2D = make.call()
	var player := GhostPlayer.new()
	player.target_path = ^".."
	player.data = _ghost
	player.autoplay = true
	body.add_child(player)
	return body
