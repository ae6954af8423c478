extends "support/ghost_test.gd"
## Scripts on our nodes, threads, reparenting, and giving back what was borrowed.

const Course := preload("../race/course.gd")
const CALLBACKS := """
var calls := {}
func _enter_tree(): calls.enter = true
func _ready():
	calls.ready = true
	set_process(true)
func _exit_tree(): calls.exit = true
func _process(_delta):
	calls.frame = true
	set_process(false)
func _physics_process(_delta):
	calls.tick = true
	set_physics_process(false)
"""


class Walker:
	extends Node2D

	func _physics_process(_delta: float) -> void:
		position.x += 1.0


func after_each() -> void:
	get_tree().paused = false


func test_a_script_may_define_every_callback() -> void:
	var body := Cast.add(self, Walker.new(), "Body")
	var recorder: GhostRecorder = Cast.add(body, _scripted("GhostRecorder"), "Recorder")
	var data := await record(recorder, 30, func(_tick: int) -> void: pass)
	check_eq(data.duration, 0.5)
	var nodes: Array[Node] = [recorder]
	for mode in [GhostPlayer.CALLBACK_PHYSICS, GhostPlayer.CALLBACK_IDLE]:
		var settings := {
			autoplay = true, callback_mode = mode, data = data, source_path = "../Body"
		}
		nodes.append(Cast.add(self, _scripted("GhostPlayer"), "Player", settings))
		var target := Cast.add(self, MultiMeshInstance2D.new(), "Target")
		nodes.append(Cast.add(target, _scripted("GhostCrowd"), "Crowd", settings))
		nodes[-1].add_ghost(data)
	await ticks(15)
	for node in nodes:
		if node != recorder:
			check_near(node.get_playback_position(), 0.25, 0.04, node.get_class())
		node.get_parent().remove_child(node)
		check_eq(node.calls.size(), 5, "callbacks of the script")
		check_eq(node.get_child_count(), 0, "children that the game sees")
		node.free()


func test_nodes_made_on_a_thread_work() -> void:
	(await record_walk(30)).save("user://walk.ghost")
	var level := Node2D.new()
	Cast.add(Cast.add(level, Node2D.new(), "Body"), GhostRecorder.new(), "Recorder")
	var settings := {autoplay = true, ghost_path = "user://walk.ghost", source_path = "../Body"}
	Cast.add(level, GhostPlayer.new(), "Player", settings)
	Cast.add(Cast.add(level, MultiMeshInstance2D.new(), "Target"), GhostCrowd.new(), "Crowd")
	var scene := Cast.save(level, "user://threaded.tscn")
	var thread := Thread.new()
	thread.start(scene.instantiate)
	level = thread.wait_to_finish()
	add_child(level)
	var data := await record(level.get_node("Body/Recorder"), 12, func(_tick: int) -> void: pass)
	check_eq(data.duration, 0.2)
	check_near(level.get_node("Player").get_puppet().position.x, 21.0, 2.0)


func test_a_sub_thread_group_records_and_plays() -> void:
	var walker := Walker.new()
	walker.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	var data := await record(add_recorded(walker), 30, func(_tick: int) -> void: pass)
	check_near(
		data.sample_transform_2d(0.5).origin.x - data.sample_transform_2d(0).origin.x, 30, 0.5
	)
	var settings := {autoplay = true, data = data, source_path = "..", label = "Best"}
	var player: GhostPlayer = Cast.add(walker, GhostPlayer.new(), "Player", settings)
	await player.finished
	check_near(player.get_puppet().position, data.sample_transform_2d(0.5).origin, 0.01)


func test_a_recording_survives_reparenting_and_freezing() -> void:
	var body := Node2D.new()
	var recorder := add_recorded(body)
	var lift: Node2D = Cast.add(self, Node2D.new(), "Lift")
	var move := func(tick: int) -> void:
		if tick in [10, 20]:
			body.reparent(lift if tick == 10 else self)
		body.process_mode = PROCESS_MODE_DISABLED if tick in range(25, 30) else PROCESS_MODE_INHERIT
		body.global_position.x = tick * 2.0
	await ticks()
	on_each_tick(move)
	recorder.start()
	await ticks(40)
	var data := recorder.stop()
	check_eq(data.duration, 40.0 / 60.0)
	for tick in 41:
		check_near(data.sample_transform_2d(tick / 60.0).origin.x, tick * 2.0, 0.25)


func test_a_disabled_level_stops_the_recording_clock() -> void:
	var level := Cast.add(self, Node.new(), "Level")
	var recorder := Cast.add(Cast.add(level, Node2D.new(), "Body"), GhostRecorder.new(), "Recorder")
	var hold := func(tick: int) -> void:
		level.process_mode = PROCESS_MODE_DISABLED if tick > 12 else PROCESS_MODE_INHERIT
	check_eq((await record(recorder, 30, hold)).duration, 0.2)


func test_a_recording_follows_the_node_that_takes_the_targets_place() -> void:
	Cast.add(self, Cast.hero(), "Hero")
	var recorder := Cast.add(self, GhostRecorder.new(), "Recorder", {target_path = "../Hero"})
	var move := func(tick: int) -> void:
		if tick == 10:
			get_node("Hero").free()
			Cast.add(self, Cast.hero(), "Hero")
		get_node("Hero").position.x += 1.0
		get_node("Hero/Flip/Sprite").flip_h = tick < 10 or tick > 15
	var data := await record(recorder, 20, move)
	check_near(data.sample_transform_2d(1.0).origin.x, 11.0, 0.25)
	var flip := func(tick: int) -> bool:
		return data.sample_channel("Flip/Sprite:flip_h", tick / 60.0)
	check_eq([9, 10, 16].map(flip), [true, false, true])


func test_a_ghost_under_a_node_that_always_runs_waits_in_a_pause() -> void:
	var data := await record_walk(60)
	var always := Cast.add(self, Node2D.new(), "Always", {process_mode = PROCESS_MODE_ALWAYS})
	var settings := {autoplay = true, data = data, source_path = ".."}
	var waiting: GhostPlayer = Cast.add(always, GhostPlayer.new(), "Waiting", settings)
	settings.process_mode = PROCESS_MODE_ALWAYS
	var running: GhostPlayer = Cast.add(always, GhostPlayer.new(), "Running", settings)
	get_tree().paused = true
	await ticks(10)
	check(waiting.get_playback_position() == 0.0 and running.get_playback_position() > 0.1)


func test_a_borrowed_character_is_given_back() -> void:
	var hero := Cast.hero()
	var mover: AnimationPlayer = hero.get_node("Move")
	var attack: AnimationLibrary = hero.get_node("Attack").get_animation_library("")
	var play := func(_tick: int) -> void:
		mover.play("run")
		hero.get_node("Attack").play("attack")
	var data := await record(add_recorded(hero), 30, play)
	var endings: Array[Callable] = [
		func(player: Node) -> void: player.free(),
		func(player: Node) -> void: player.target_path = ^"",
	]
	for end in endings:
		mover.play("idle")
		var player := add_player(data, null, {target_path = hero.get_path(), tint = Color.RED})
		player.play()
		await ticks(5)
		player.stop()
		end.call(player)
		check(hero.visible and hero.modulate == Color.WHITE, "its look")
		check(hero.get_node("Attack").get_animation_library("") == attack, "its method tracks")
		var before := mover.current_animation_position
		await ticks(6)
		check_eq(mover.current_animation, "idle")
		check_near(mover.current_animation_position - before, 0.1, 0.02)


func test_a_borrowed_mesh_and_a_crowds_target_are_given_back() -> void:
	var body := Node3D.new()
	var mesh := Cast.add(body, MeshInstance3D.new(), "Mesh", {mesh = BoxMesh.new()})
	var data := await record(add_recorded(body), 5, func(_tick: int) -> void: pass)
	var player := add_player(data, null, {target_path = body.get_path(), tint = Color.RED})
	var target := Cast.add(self, MultiMeshInstance3D.new(), "Target")
	var crowd := Cast.add(target, GhostCrowd.new(), "Crowd")
	crowd.add_ghost(data)
	var describe := func() -> Array:
		var made := [
			mesh.get_surface_override_material(0), target.material_override, target.multimesh
		]
		return [made.any(is_instance_valid), mesh.cast_shadow, target.physics_interpolation_mode]
	var before := [false, 1, 0]
	for node: Node in [player, crowd]:
		node.play()
	check(describe.call() != before)
	for node: Node in [player, crowd]:
		node.free()
	check_eq(describe.call(), before)


func test_a_freed_puppet_is_replaced() -> void:
	var player := add_player(await record_walk(60), null, {target_path = "../Own"})
	Cast.add(self, Node2D.new(), "Own")
	player.play()
	get_node("Own").free()
	await ticks(3)
	var next: Node2D = Cast.add(self, Node2D.new(), "Own")
	await ticks(3)
	check_near(next.position.x, 10.0, 0.25)


func test_a_handler_may_free_the_player_whose_setter_ran_it() -> void:
	var data := await record_walk(60)
	var settings := {ghost_visible = false, data = null, target_path = ^""}
	for setting: String in settings:
		var own: Node2D = Cast.add(self, Node2D.new(), "Own")
		own.visible = setting != "target_path"
		var player := add_player(data, null, {target_path = own.get_path()})
		player.play()
		own.hidden.connect(_free.bind(player.get_instance_id()), CONNECT_ONE_SHOT)
		if setting == "ghost_visible":
			player.ghost_visible = false
		else:
			player.set_deferred(setting, settings[setting])
			await frames(2)
		check(not is_instance_valid(player), setting)


func test_a_handler_may_free_the_player_whose_tick_ran_it() -> void:
	var own: Node2D = Cast.add(self, Node2D.new(), "Own")
	var player := add_player(await record_walk(5), null, {target_path = own.get_path()})
	player.play()
	own.hidden.connect(_free.bind(player.get_instance_id()), CONNECT_ONE_SHOT)
	await ticks(10)
	check(not is_instance_valid(player))


func test_a_handler_may_free_the_race_whose_setter_ran_it() -> void:
	for setting: String in ["ghost_visible", "source"]:
		var course := Course.new()
		add_child(course)
		await course.start()
		await ticks(10)
		course.race.finish_lap()
		await course.start()
		await ticks(3)
		course.puppet.hidden.connect(_free.bind(course.race.get_instance_id()), CONNECT_ONE_SHOT)
		var race := course.race
		if setting == "source":
			race.source = GhostRace.SOURCE_OFF
		else:
			race.ghost_visible = false
		check(not is_instance_valid(race), setting)
		course.free()
		await frames(2)


func test_a_scene_that_saved_the_hidden_child_loads_without_it() -> void:
	var level := Node2D.new()
	Cast.add(level, GhostRecorder.new(), "Recorder")
	var scene := Cast.save(level, "user://owned.tscn")
	check_eq(scene.get_state().get_node_type(2), &"GhostLifecycleNode")
	level = scene.instantiate()
	add_child(level)
	var recorder: GhostRecorder = level.get_node("Recorder")
	check_eq((await record(recorder, 12, func(_tick: int) -> void: pass)).duration, 0.2)
	check_eq([recorder.get_child_count(), recorder.get_child_count(true)], [0, 1])


func _free(id: int) -> void:
	instance_from_id(id).free()


func _scripted(type: String) -> Node:
	var script := GDScript.new()
	script.source_code = "extends %s\n%s" % [type, CALLBACKS]
	script.reload()
	return script.new()
