extends "support/clip_test.gd"
## A clip has all that happened in a level, and playing it leaves that level alone.

const Spy := preload("support/spy.gd")
const CLIP := {scope = GhostRecorder.SCOPE_SCENE}


func after_each() -> void:
	get_tree().paused = false
	await stop_sounds()


func test_a_level_plays_as_it_was_in_any_direction() -> void:
	var scene := level_scene("level")
	var shot := shot_scene()
	var level := scene.instantiate()
	var recorder := add_recorded(level, CLIP)
	await frames()
	var seen := [_describe(level)]
	recorder.start()
	for tick in range(1, 91):
		await ticks()
		_act(tick, level, shot)
		await frames()
		seen.append(_describe(level))
	await ticks()
	var data := reloaded(recorder.stop())
	check_eq(data.duration, 1.5)
	for original: Object in [scene, level, null]:
		var player := add_player(data, original)
		check_playback(player, seen, _describe, 0.3)
		check(player.get_puppet().get_node("Shots").get_child_count() <= 4, "shots share nodes")
		player.free()


func test_the_last_seconds_of_a_long_recording() -> void:
	var shot := shot_scene()
	var level := level_scene("long").instantiate()
	var recorder := add_recorded(level, {scope = GhostRecorder.SCOPE_SCENE, keep_seconds = 2.0})
	await ticks()
	recorder.start()
	var sizes := []
	for tick in range(1, 1801):
		_act(tick, level, shot)
		await ticks()
		if tick % 600 == 0:
			var clip := recorder.get_clip(1.0)
			sizes.append(clip.save_to_buffer().size())
			check_eq([clip.duration, recorder.get_clip(9.0).duration], [1.0, 2.0])
			var player := add_player(reloaded(clip), level)
			player.seek(1.0)
			check(
				_alike(_describe(player.get_puppet()), _describe(level), 0.3), "at tick %d" % tick
			)
			player.free()
	check(sizes[2] < sizes[0] * 1.2 and recorder.is_recording(), str(sizes))


func test_a_level_built_in_code_with_its_animations() -> void:
	var level := Node2D.new()
	var hero := Cast.add(level, Cast.hero(), "Hero")
	var recorder := add_recorded(level, CLIP)
	var data := await record(
		recorder, 30, func(_tick: int) -> void: hero.get_node("Move").play("run")
	)
	var player := add_player(data, level)
	player.seek(0.25)
	var sprite: Sprite2D = player.get_puppet().get_node("Hero/Flip/Sprite")
	var texture: Texture2D = hero.get_node("Flip/Sprite").texture
	check_eq([sprite.frame, sprite.texture.get_size()], [4, texture.get_size()])


func test_the_live_level_is_unheard_and_unharmed() -> void:
	var level := level_scene("live").instantiate()
	Cast.add(level, Spy.new(), "Spy")
	var recorder := add_recorded(level, CLIP)
	var horn: AudioStreamPlayer = level.get_node("Horn")
	var honk := func(tick: int) -> void:
		if tick == 10:
			horn.play()
	var data := await record(recorder, 30, honk)
	var camera := get_viewport().get_camera_2d()
	var buses := AudioServer.bus_count
	Spy.calls = 0
	var player := add_player(data, level, {hide_source = true, speed_scale = 0.5})
	player.play()
	var copy: AudioStreamPlayer = player.get_puppet().get_node("Horn")
	check(not copy.playing and AudioServer.is_bus_mute(AudioServer.get_bus_index(horn.bus)))
	await ticks(30)
	check_eq([copy.playing, copy.pitch_scale, copy.bus], [true, 0.5, &"Master"])
	player.pause()
	await ticks(2)
	check(not copy.playing and horn.playing and level.get_node("Hud/Score").is_visible_in_tree())
	check_eq([get_viewport().get_camera_2d(), Spy.calls], [camera, 0])
	player.free()
	check_eq([horn.bus, AudioServer.bus_count], [&"Master", buses])


func test_an_audio_track_is_heard() -> void:
	var model := Node.new()
	Cast.add(model, AudioStreamPlayer.new(), "Bell")
	var ring := Cast.animation(1.0, false, {})
	ring.track_set_path(ring.add_track(Animation.TYPE_AUDIO), "Bell")
	ring.audio_track_insert_key(0, 0.2, beep())
	Cast.add_mixer(model, AnimationPlayer.new(), "Ring", {ring = ring}).autoplay = "ring"
	var scene := Cast.loaded_scene(model, "bell")
	var data := await record(
		add_recorded(scene.instantiate(), CLIP), 30, func(_tick: int) -> void: pass
	)
	var player := add_player(data, scene)
	player.play()
	var heard := []
	for step in 2:
		await ticks(8)
		heard.append(player.get_puppet().get_node("Bell").playing)
	check_eq(heard, [false, true])


func test_the_three_cameras_in_3d() -> void:
	var level := Node3D.new()
	var car: Node3D = Cast.add(level, MeshInstance3D.new(), "Car", {mesh = BoxMesh.new()})
	var camera: Camera3D = Cast.add(self, Camera3D.new(), "Camera", {fov = 50.0})
	var drive := func(tick: int) -> void:
		car.position.x = tick
		camera.position = Vector3(0, tick, 9)
	var data := await record(add_recorded(level, CLIP), 20, drive)
	var player := add_player(
		data, level, {camera_target_path = "Car", process_mode = PROCESS_MODE_ALWAYS}
	)
	get_tree().paused = true
	player.play()
	await ticks(10)
	for place: Vector3 in [Vector3(0, 10, 9), Vector3(10, 2, 5), Vector3(0, 20, 9)]:
		var shown := player.get_puppet().get_viewport().get_camera_3d()
		check_near(shown.global_position, place, 0.02)
		check_eq([shown.fov, get_viewport().get_camera_3d()], [50.0, camera])
		player.camera_mode = (player.camera_mode + 1) % 3


func test_a_characters_player_refuses_a_clip() -> void:
	var hero := Cast.hero()
	add_recorded(hero)
	expect_error("a clip of a whole level")
	add_player(await forge({":@clip": false}), hero).play()


func test_a_strangers_clip_makes_only_harmless_nodes() -> void:
	var scripted := Cast.loaded_scene(
		Cast.add(Spy.new(), Sprite2D.new(), "Sprite").get_parent(), "spy"
	)
	var channels := {
		":@clip": false,
		"Web:@node": &"HTTPRequest",
		"Window:@node": &"Window",
		"Spy:@node": scripted.resource_path,
		"Code:@node": "res://engine/ghosts/support/spy.gd",
		"Outside:@node": "res://made_up/../engine/replay/arena.tscn",
		"Unloaded:@node": "res://engine/replay/arena.tscn",
		"Itself:@node": ^"Itself",
		"Text:@node": &"Label",
		"Text:text": "x".repeat(50000),
		"Text:material": ["GDScript", {}],
		"Sheet:@node": &"Sprite2D",
		"Sheet:hframes": -3,
		"Sheet:texture": "res://engine/ghosts/support/spy.gd",
	}
	var data := await forge(channels)
	Spy.calls = 0
	var player := add_player(data, null, {allowed_paths = ["res://made_up/*", "*.gd"]})
	expect_error("plays without")
	player.play()
	var made := player.get_puppet().get_children()
	check_eq(
		made.map(func(node: Node) -> String: return node.get_class()),
		["Node2D", "Label", "Sprite2D"]
	)
	check_eq([Spy.calls, made[1].text, made[2].hframes, made[2].texture == null], [0, "", 1, true])
	check(not ResourceLoader.has_cached("res://engine/replay/arena.tscn"))


func test_a_strangers_clip_makes_a_limited_number_of_nodes() -> void:
	var crowd := Node2D.new()
	for index in 999:
		Cast.add(crowd, Marker2D.new(), "Marker%d" % index)
	var scene := Cast.loaded_scene(crowd, "crowd")
	var channels := {":@clip": false}
	for index in 300:
		channels["Crowd%d:@node" % index] = scene.resource_path
	var player := add_player(await forge(channels), null)
	expect_error("the limit of 16384")
	player.play()
	check_eq(player.get_puppet().get_child_count(), 16)


func _act(tick: int, level: Node, shot: PackedScene) -> void:
	level.get_node("Hero").position.x = 300.0 + 50.0 * sin(tick / 20.0)
	level.get_node("Hud/Score").text = str(tick / 10 % 10)
	level.get_node("Lamp").energy = tick / 30 % 2
	level.get_node("Ground").set_cell(Vector2i(tick / 20 % 3, 20), tick / 60 % 2 - 1, Vector2i.ZERO)
	if tick == 40:
		level.get_node("Coin").free()
	for flying in level.get_node("Shots").get_children():
		flying.position.x += 10.0
		if flying.position.x > 100.0:
			flying.free()
	if tick % 4 == 0:
		level.get_node("Shots").add_child(shot.instantiate())


func _describe(level: Node) -> Array:
	var shots := level.get_node("Shots").get_children().filter(func(shot): return shot.visible)
	var places := shots.map(func(shot: Node2D) -> int: return roundi(shot.position.x))
	places.sort()
	return [
		level.get_node("Hero").position,
		level.get_node("Hud/Score").text,
		level.get_node("Lamp").energy,
		level.get_node("Ground").get_used_cells().size(),
		level.has_node("Coin") and level.get_node("Coin").visible,
		places,
	]
