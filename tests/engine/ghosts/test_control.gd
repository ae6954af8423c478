extends "support/ghost_test.gd"
## Playback controls, signals, handlers that call back, and misuse.

var _body: Node2D
var _recorder: GhostRecorder
var _heard := []


func before_each() -> void:
	_body = Node2D.new()
	_recorder = add_recorded(_body)
	_heard = []


func test_events_fire_once_when_played_through() -> void:
	var player := await _player_with_events()
	for speed in [1.0, 0.3, 50.0]:
		_heard.clear()
		player.speed_scale = speed
		player.play()
		await player.finished
		check_eq(_heard, [[&"coin", 10], [&"coin", 20], [&"coin", 30], "end"], str(speed))
	_heard.clear()
	player.seek(0.0)
	player.seek(0.4)
	player.speed_scale = -1.0
	player.play()
	await player.finished
	check_eq(_heard, ["end"], "seeking and going backwards")


func test_a_loop_never_finishes() -> void:
	var player := await _player_with_events()
	player.loop = true
	player.play()
	await ticks(75)
	check_eq(_heard.size(), 7)
	check_near(player.get_puppet().position.x, 15.0, 0.25)


func test_the_ghost_hides_after_its_end_and_returns() -> void:
	var player := await _player_with_events()
	var puppet: Node2D = player.get_puppet()
	var steps := [
		[func() -> void: pass, false],
		[player.play, true],
		[player.pause, true],
		[player.set.bind("ghost_visible", false), false],
		[player.set.bind("ghost_visible", true), true],
		[player.seek.bind(9.0), false],
		[player.seek.bind(0.1), true],
		[player.play.bind(0.4), true],
		[player.advance.bind(1.0), false],
		[player.set.bind("end_behavior", GhostPlayer.END_HOLD), true],
		[player.stop, false],
		[player.play, true],
		[player.set.bind("data", null), false],
	]
	for index in steps.size():
		steps[index][0].call()
		check_eq(puppet.visible, steps[index][1], "step %d" % index)


func test_players_share_a_run_and_can_change_it() -> void:
	var sprite := Cast.add(_body, Sprite2D.new(), "Sprite")
	var plain := await record_walk(30)
	var flipped := await record(_recorder, 30, func(_tick: int) -> void: sprite.flip_h = true)
	var players := [add_player(flipped, _body), add_player(flipped, _body)]
	for player: GhostPlayer in players:
		player.seek(0.25)
	players[0].data = plain
	check_near(players[0].get_puppet().position.x, 25.0, 0.25)
	check(not players[0].get_puppet().get_node("Sprite").flip_h, "the last run leaves no trace")
	check(players[1].get_puppet().get_node("Sprite").flip_h)


func test_held_actions_are_recorded() -> void:
	_recorder.actions = ["ui_left", "ui_right"]
	var press := func(tick: int) -> void:
		if tick == 10:
			Input.action_press("ui_right")
		elif tick == 20:
			Input.action_release("ui_right")
	var data := await record(_recorder, 30, press)
	for tick in 31:
		var held := ["ui_right"] if tick in range(10, 20) else []
		check_eq(data.get_held_actions(tick / 60.0), PackedStringArray(held), "tick %d" % tick)


func test_a_file_that_is_not_there_yet_is_quiet() -> void:
	var player := add_player(null, _body, {autoplay = true})
	player.ghost_path = "user://later.ghost"
	player.play()
	check(not player.is_playing() and "later.ghost" in player.get_error_message())
	(await record_walk(5)).save("user://later.ghost")
	player.play()
	check(player.is_playing() and player.get_error_message() == "")


func test_a_copy_made_before_the_character_is_ready_gets_what_it_adds() -> void:
	var data := await record_walk(10)
	var level := Node.new()
	var settings := {data = data, source_path = ^"../Late", autoplay = true}
	var player: GhostPlayer = Cast.add(level, GhostPlayer.new(), "Ghost", settings)
	var late := Cast.add(level, Node2D.new(), "Late")
	late.ready.connect(func() -> void: Cast.add(late, Sprite2D.new(), "Sprite"))
	add_child(level)
	await ticks(2)
	check(player.get_puppet().has_node("Sprite") and player.get_puppet().visible)


func test_a_script_on_the_player_may_have_a_ready() -> void:
	var script := GDScript.new()
	script.source_code = "extends GhostPlayer\nfunc _ready():\n\tlabel = 'Ready'"
	script.reload()
	var settings := {data = await record_walk(10), source_path = _body.get_path(), autoplay = true}
	var player: GhostPlayer = Cast.add(self, script.new(), "Scripted", settings)
	check(player.is_playing() and player.label == "Ready")


func test_handlers_may_call_back() -> void:
	var data := (await _player_with_events()).data
	var calls: Array[Callable] = [
		func(player: GhostPlayer) -> void: player.stop(),
		func(player: GhostPlayer) -> void: player.play(0.1),
		func(player: GhostPlayer) -> void: player.seek(0.45),
		func(player: GhostPlayer) -> void: player.advance(0.2),
		func(player: GhostPlayer) -> void: player.data = null,
		func(player: GhostPlayer) -> void: player.source_path = player.source_path,
		func(player: GhostPlayer) -> void: player.label = "Again",
		func(player: GhostPlayer) -> void: player.get_puppet().queue_free(),
		func(player: GhostPlayer) -> void: player.queue_free(),
	]
	var count := [0]
	for action in calls:
		for index in 3:
			var player := add_player(data, _body)
			var handler := func(_name = null, _value = null) -> void:
				count[0] += 1
				action.call(player)
			var shown: Signal = player.get_puppet().visibility_changed
			[player.finished, player.event_reached, shown][index].connect(handler, CONNECT_ONE_SHOT)
			player.play()
	await ticks(40)
	check_eq(count[0], calls.size() * 3)


func test_a_jump_in_a_handler_ends_the_step() -> void:
	var player := await _player_with_events()
	player.event_reached.connect(player.stop.unbind(2))
	player.play()
	player.advance(5.0)
	check_eq(_heard, [[&"coin", 10]])


func test_freed_nodes_do_no_harm() -> void:
	var hero := Cast.hero()
	var recorder: GhostRecorder = Cast.add(self, GhostRecorder.new(), "Recorder")
	recorder.target_path = Cast.add(self, hero, "Hero").get_path()
	recorder.recording_failed.connect(
		func(reason: String) -> void: _heard.assign([reason, recorder.stop()])
	)
	var destroy := func(tick: int) -> void:
		hero.get_node("Move").play("run")
		if tick == 5:
			hero.get_node("Attack").free()
			hero.get_node("Flip/Sprite").queue_free()
			hero.get_node("Move").active = false
	await ticks()
	recorder.start()
	for tick in 10:
		destroy.call(tick)
		await ticks()
	hero.free()
	await ticks(2)
	check_eq([_heard[0], _heard[1].duration], ["the target was freed", 10.0 / 60.0])
	check_eq(_heard[1].sample_channel("Flip/Sprite:@node", 1.0), false)
	for part in ["Move", "Flip", "."]:
		var own := Cast.add(self, Cast.hero(), "Own")
		var player := add_player(_heard[1], null, {target_path = own.get_path(), label = "Own"})
		player.play()
		await ticks(2)
		own.get_node(part).free()
		await player.finished


func test_a_limit_or_a_bad_pose_ends_the_recording_with_a_whole_run() -> void:
	_recorder.recording_failed.connect(_heard.append)
	_recorder.max_duration = 0.25
	check_eq((await record(_recorder, 30, func(_tick: int) -> void: pass)).duration, 0.25)
	var spoil := func(tick: int) -> void: _body.position.x = NAN if tick > 6 else 0.0
	check_eq((await record(_recorder, 10, spoil)).duration, 0.1)
	check(_heard.size() == 2 and "0.25 seconds" in _heard[0] and "finite" in _heard[1], str(_heard))
	check(_recorder.stop() == null and not _recorder.is_recording())


func test_a_thousand_restarts_leave_nothing_behind() -> void:
	var hero := Cast.hero()
	var recorder := add_recorded(hero)
	var player := add_player(null, hero, {label = "Best"})
	var counts := []
	for lap in 1001:
		recorder.start()
		hero.get_node("Move").play("run")
		hero.position.x = lap
		await ticks()
		player.data = recorder.stop()
		player.play()
		if lap in [100, 1000]:
			counts.append(
				[Performance.get_monitor(Performance.OBJECT_COUNT), OS.get_static_memory_usage()]
			)
	check_eq(counts[1][0], counts[0][0], "objects")
	check(counts[1][1] - counts[0][1] < 50_000, "the engine's memory: %s" % [counts])


func test_runs_that_change_a_3d_material_leave_none_behind() -> void:
	var car := Node3D.new()
	var paint := StandardMaterial3D.new()
	Cast.add(car, MeshInstance3D.new(), "Body", {mesh = BoxMesh.new(), material_override = paint})
	var recorder := add_recorded(car)
	var player := add_player(null, car)
	var counts := []
	for lap in 8:
		var glow := func(tick: int) -> void: paint.albedo_color.r = 0.1 * (lap + tick)
		player.data = await record(recorder, 2, glow)
		player.seek(0.02)
		counts.append(Performance.get_monitor(Performance.OBJECT_COUNT))
	check_eq(counts[7], counts[3], str(counts))


func test_misuse_logs_one_error_with_the_remedy() -> void:
	var data := await record_walk(5)
	expect_error('GhostRecorder "/root/TestRunner/Test/Lost": There is nothing to record')
	Cast.add(self, GhostRecorder.new(), "Lost").start()
	expect_error('no action "fly"')
	expect_error('no "Wing:span"')
	expect_error("Give it a plain value")
	_recorder.actions = ["fly"]
	_recorder.properties = ["Wing:span"]
	_recorder.start()
	_recorder.add_event("object", self)
	check(_recorder.is_recording())
	expect_error("Set data or ghost_path")
	add_player(null, _body).play()
	expect_error("Set source_path")
	add_player(data, null).play()
	expect_error("The run is 2D and the puppet is 3D")
	add_player(data, Cast.add(self, Node3D.new(), "Solid")).play()
	await ticks(8)


func _player_with_events() -> GhostPlayer:
	var collect := func(tick: int) -> void:
		_body.position.x = tick
		if tick % 10 == 0:
			_recorder.add_event("coin", tick)
	var player := add_player(await record(_recorder, 30, collect), _body)
	player.event_reached.connect(
		func(event: StringName, value) -> void: _heard.append([event, value])
	)
	player.finished.connect(func() -> void: _heard.append("end"))
	return player
