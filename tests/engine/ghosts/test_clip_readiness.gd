extends "support/clip_test.gd"
## What a clip needs from before it began, and what is made before it is played.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}


func test_a_scene_stays_loaded_while_its_instance_lives() -> void:
	const PATH := "user://kept.tscn"
	Cast.save(Node2D.new(), PATH)
	check(not ResourceLoader.has_cached(PATH), "nothing holds it at first")
	var instance: Node = load(PATH).instantiate()
	check(ResourceLoader.has_cached(PATH), "the instance holds it")
	instance.free()
	check(not ResourceLoader.has_cached(PATH), "it goes with the instance")


func test_a_file_has_what_the_game_changed_of_its_resources_before_start() -> void:
	var box: BoxMesh = Cast.loaded(BoxMesh.new(), "box.tres")
	var paint: StandardMaterial3D = Cast.loaded(StandardMaterial3D.new(), "paint.tres")
	var road: Curve3D = Cast.loaded(Curve3D.new(), "road.tres")
	var rock: ArrayMesh = Cast.loaded(ArrayMesh.new(), "rock.tres")
	paint.metallic = 1.0
	var model := Node3D.new()
	Cast.add(model, MeshInstance3D.new(), "Box", {mesh = box, material_override = paint})
	Cast.add(model, Path3D.new(), "Road", {curve = road})
	Cast.add(model, MeshInstance3D.new(), "Rock", {mesh = rock})
	var scene := Cast.loaded_scene(model, "changed")
	box.size.x = 5.0
	paint.metallic = 0.0
	road.add_point(Vector3.ONE)
	rock.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, box.get_mesh_arrays())
	var clip := await record(add_recorded(scene.instantiate(), CLIP), 2, func(_tick): pass)
	# They are as another process would load them.
	box.size.x = 1.0
	paint.metallic = 1.0
	road.clear_points()
	rock.clear_surfaces()
	expect_error("rock.tres")
	var player := add_player(clip, scene)
	player.seek(0.0)
	var copy := player.get_puppet()
	check_eq(copy.get_node("Box").mesh.size.x, 5.0)
	check_eq(copy.get_node("Box").material_override.metallic, 0.0)
	check_eq(copy.get_node("Road").curve.point_count, 1)
	check_eq([box.size.x, paint.metallic], [1.0, 1.0], "the game's own")
	check_eq(player.get_missing_names().size(), 1)


func test_only_what_is_seen_of_a_field_is_stored() -> void:
	var level := Control.new()
	Cast.add(level, LineEdit.new(), "Password", {text = "hunter2", secret = true})
	var form := Cast.add(level, Control.new(), "Form", {visible = false})
	Cast.add(form, TextEdit.new(), "Address", {text = "Elm Street"})
	Cast.add(level, LineEdit.new(), "Chat", {text = "good game"})
	var type := func(tick: int) -> void:
		level.get_node("Password").text += "!"
		form.visible = tick > 20
	var clip := await record(add_recorded(level, CLIP), 30, type)
	var texts := func(time: float) -> Array:
		var keys := ["Password", "Form/Address", "Chat"]
		return keys.map(
			func(key: String) -> Variant: return clip.sample_channel(key + ":text", time)
		)
	check_eq(texts.call(0.0), ["*".repeat(7), "", "good game"])
	check_eq(texts.call(clip.duration), ["*".repeat(37), "Elm Street", "good game"])


func test_a_player_makes_its_copy_while_the_level_is_recorded() -> void:
	var level := _rigged_level().instantiate()
	var recorder := add_recorded(level, CLIP)
	var player := add_player(null, level, {hide_source = true})
	var shot := Cast.add(level.get_node("Shots"), shot_scene().instantiate(), "Shot")
	seed(3)
	var expected := randi()
	seed(3)
	recorder.start()
	level.get_node("Animations").play("walk")
	var made := func() -> Array: return player.find_children("Animations", "", true, false)
	for tick in 600:
		await ticks()
		if not made.call().is_empty():
			break
	check_eq(randi(), expected, "the game's random numbers")
	var ahead: Array = made.call()
	check_eq(ahead.size(), 1, "the copy was made ahead")
	shot.name = "Renamed"
	await ticks(10)
	player.data = recorder.get_clip(1.0)
	player.seek(player.data.duration)
	var copy := player.get_puppet()
	check_eq(copy.get_node("Animations"), ahead[0], "the clip plays on it")
	var names := func(node: Node) -> Array: return node.get_children().map(func(it): return it.name)
	check_eq(names.call(copy), names.call(level).slice(0, -1), "the order of its nodes")
	check_near(copy.get_node("Hero").position, level.get_node("Hero").position, 1.0)
	check_eq(copy.get_node("Tabs").current_tab, 1)
	check(copy.get_node("Sparks").can_process(), "its particles run")
	check_eq([copy.has_node("Shots/Shot"), player.get_missing_names().size()], [true, 0])


func test_a_clip_takes_over_a_copy_that_is_half_made() -> void:
	var level := _rigged_level().instantiate()
	var recorder := add_recorded(level, CLIP)
	var player := add_player(null, level)
	recorder.start()
	level.get_node("Animations").play("walk")
	await ticks(3)
	player.data = recorder.get_clip(1.0)
	player.seek(player.data.duration)
	check_eq(player.get_puppet().get_child_count(), level.get_child_count() - 2)
	check_near(player.get_puppet().get_node("Hero").position, level.get_node("Hero").position, 1.0)


func test_a_large_tile_map_is_copied_over_many_frames_and_is_whole_in_any_clip() -> void:
	var model := level_scene("mine").instantiate()
	for cell in 6000:
		model.get_node("Ground").set_cell(Vector2i(cell % 100, cell / 100), 0, Vector2i.ZERO)
	var old: TileMap = Cast.add(model, TileMap.new(), "Old")
	old.tile_set = model.get_node("Ground").tile_set
	old.add_layer(1)
	for cell in 5000:
		old.set_cell(1, Vector2i(cell % 100, cell / 100), 0, Vector2i.ZERO)
	old.owner = model
	var scene := PackedScene.new()
	scene.pack(model)
	model.free()
	Cast.loaded(scene, "large_mine.tscn")
	for waits: bool in [true, false]:
		var level := scene.instantiate()
		var recorder := add_recorded(level, CLIP)
		var player := add_player(null, level)
		recorder.start()
		var counts := [0]
		while counts[-1] < (6000 if waits else 1) and counts.size() < 600:
			await ticks()
			var made := player.find_children("Ground", "", true, false)
			counts.append(made[0].get_used_cells().size() if made else 0)
		await ticks(20 if waits else 0)
		check(counts.any(func(it): return it > 0 and it < 6000), str(counts))
		level.get_node("Ground").erase_cell(Vector2i(3, 3))
		await ticks(2)
		player.data = recorder.get_clip(1.0)
		player.seek(player.data.duration)
		check_eq(player.get_puppet().get_node("Ground").get_used_cells().size(), 5999)
		check_eq(player.get_puppet().get_node("Old").get_used_cells(1).size(), 5000)
		player.free()
		level.free()


func test_the_copy_of_an_old_tile_map_builds_no_bodies() -> void:
	var model := Node2D.new()
	Cast.add(model, TileMap.new(), "Map", {tile_set = TileSet.new()})
	var player := add_player(await record(add_recorded(model, CLIP), 2, func(_tick): pass), model)
	player.seek(0.0)
	var layers := player.get_puppet().get_node("Map").get_children(true)
	check_eq(layers.map(func(it): return it.collision_enabled or it.navigation_enabled), [false])


func test_children_that_came_later_are_followed_when_they_change_places() -> void:
	var level := Node2D.new()
	var hand := Cast.add(level, Node2D.new(), "Hand")
	Cast.add(hand, Sprite2D.new(), "Ace", {texture = dot})
	var deal := func(tick: int) -> void:
		if tick == 3:
			Cast.add(hand, Sprite2D.new(), "King", {texture = dot})
		elif tick == 8:
			hand.move_child(hand.get_node("King"), 0)
	var player := add_player(await record(add_recorded(level, CLIP), 12, deal), level)
	for step in [[5, &"Ace"], [11, &"King"]]:
		player.seek(step[0] / 60.0)
		check_eq(player.get_puppet().get_node("Hand").get_child(0).name, step[1])


func test_a_line_that_is_too_long_from_the_start_keeps_its_end() -> void:
	var level := Node2D.new()
	var points := range(5000).map(func(x): return Vector2(x, 0))
	Cast.add(level, Line2D.new(), "Trail", {points = PackedVector2Array(points)})
	var player := add_player(await record(add_recorded(level, CLIP), 2, func(_tick): pass), level)
	player.seek(0.0)
	check_eq(Array(player.get_puppet().get_node("Trail").points).slice(-1), [Vector2(4999, 0)])


func test_a_file_cannot_make_a_texture_hold_itself() -> void:
	var channels := {
		":@clip": false,
		"@resource1:@origin": [&"AtlasTexture", {}],
		"@resource2:@origin": [&"AtlasTexture", {&"atlas": [^"@resource1"]}],
		"@resource1:atlas": ^"@resource2",
		"Sprite:@node": &"Sprite2D",
		"Sprite:texture": ^"@resource2",
	}
	var renames := {}
	var plain := {}
	for channel: String in channels:
		plain[channel.trim_prefix("@")] = channels[channel]
	for number in [1, 2]:
		renames["resource%d" % number] = "@resource%d" % number
	var player := add_player(await forge(plain), null, {renames = renames})
	player.seek(0.0)
	var outer: AtlasTexture = player.get_puppet().get_node("Sprite").texture
	check(outer.atlas is AtlasTexture and outer.atlas.atlas == null)


## Its first nodes need later ones, and it is too large for one slice.
func _rigged_level() -> PackedScene:
	var level := Node2D.new()
	var walk := Cast.animation(9.0, false, {"Hero:position": [Vector2.ZERO, Vector2(900, 0)]})
	Cast.add_mixer(level, AnimationPlayer.new(), "Animations", {walk = walk})
	Cast.add(level, Node.new(), "Shots")
	for index in 500:
		Cast.add(level, Sprite2D.new(), "Rock%d" % index, {texture = dot})
	var tabs := Cast.add(level, TabContainer.new(), "Tabs")
	for title in ["Map", "Bag"]:
		Cast.add(tabs, Control.new(), title)
	Cast.add(level, CPUParticles2D.new(), "Sparks", {emitting = false})
	Cast.add(level, Sprite2D.new(), "Hero", {texture = dot})
	# A tab can be chosen only in the tree.
	add_child(level)
	tabs.current_tab = 1
	return Cast.loaded_scene(level, "rigged")
