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
