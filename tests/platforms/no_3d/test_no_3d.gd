extends "../../engine/replay/workshop_test.gd"
## A 2D game in a template that has no 3D. This script could not name a 3D class.

const ADDON := "res://addons/ghost_replay"


func test_the_template_has_no_3d_and_the_games_scripts_load() -> void:
	check(not ClassDB.class_exists(&"Node3D"))
	for file in ResourceLoader.list_directory(ADDON + "/ui"):
		check(load(ADDON + "/ui/" + file) != null, file)


func test_a_lap_between_gates_is_saved_and_raced() -> void:
	var hero := _add_hero(self)
	var recorder := _add(self, GhostRecorder.new(), {target_path = hero.get_path()})
	var player := _add(self, GhostPlayer.new(), {source_path = hero.get_path(), label = "Best"})
	var settings := {recorder_path = recorder.get_path(), player_path = player.get_path()}
	var race := _add(self, GhostRace.new(), settings.merged({level_id = "a", max_hitch = 1000.0}))
	_add(race, GhostGate2D.new(), {role = GhostGate2D.ROLE_FINISH, position = Vector2(39, 0)})
	for lap in 2:
		await ticks()
		hero.position.x = 0.0
		race.start_lap()
		await _walk(hero, 10)
		if lap == 1:
			check_near(player.get_puppet().global_position.x, 20.0, 2.3)
		await _walk(hero, 15)
	check_near(race.get_best().get_lap_time(), 20 / 60.0, 0.02)
	var drawn := _add(self, MultiMeshInstance2D.new(), {texture = PlaceholderTexture2D.new()})
	var crowd := _add(drawn, GhostCrowd.new(), {})
	crowd.add_ghost(race.get_best())
	crowd.play()
	await ticks(3)
	check_eq(drawn.multimesh.instance_count, 1)


func test_a_clip_is_shown() -> void:
	var level := _add(self, Node2D.new(), {})
	var hero := _add_hero(level)
	var settings := {scope = GhostRecorder.SCOPE_SCENE, target_path = level.get_path()}
	var recorder := _add(self, GhostRecorder.new(), settings)
	recorder.start()
	await _walk(hero, 30)
	var player := _add(self, GhostPlayer.new(), {source_path = level.get_path()})
	player.data = recorder.get_clip(5.0)
	player.play()
	await ticks(15)
	check_near(player.get_puppet().get_node(^"Hero").position.x, 30.0, 4.0)


func test_a_game_replays_and_seeks() -> void:
	hold_key(KEY_D, 5, 25)
	var build := func(level):
		level.add(RigidBody2D.new())
		level.on_tick = func(_delta): level.note(Input.is_action_pressed(&"right"))
	var live := await record_game(build, 40)
	check_same(await play_scene(), live, "history")
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	SReplay.seek(20)
	await SReplay.seek_finished
	check_same(get_tree().current_scene.history, live.slice(0, 20), "after a seek")
	check_eq(desyncs, [])


func _add_hero(parent: Node) -> Node2D:
	var hero := _add(parent, Node2D.new(), {name = "Hero"})
	_add(hero, Sprite2D.new(), {texture = PlaceholderTexture2D.new()})
	return hero


func _walk(hero: Node2D, count: int) -> void:
	for _tick in count:
		await ticks()
		hero.position.x += 2.0


func _add(parent: Node, node: Node, properties: Dictionary) -> Node:
	for property in properties:
		node.set(property, properties[property])
	parent.add_child(node)
	return node
