extends "support/clip_test.gd"
## Grids, old tile maps and rich text in a clip, and the naming of what a clip leaves out.

const Spy := preload("support/spy.gd")
const CLIP := {scope = GhostRecorder.SCOPE_SCENE}


func test_the_cells_of_a_grid_map_and_of_an_old_tile_map() -> void:
	var model := Node3D.new()
	var grid: GridMap = Cast.add(model, GridMap.new(), "Grid", {mesh_library = MeshLibrary.new()})
	for item in 2:
		grid.mesh_library.create_item(item)
		grid.mesh_library.set_item_mesh(item, BoxMesh.new())
	grid.set_cell_item(Vector3i(1, 0, 1), 0)
	var map: TileMap = Cast.add(model, TileMap.new(), "Map", {tile_set = _tile_set()})
	map.add_layer(1)
	map.set_cell(1, Vector2i(2, 2), 0, Vector2i.ZERO)
	# The editor saves no inner nodes.
	for layer in map.get_children(true):
		layer.owner = map
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Grid").set_cell_item(Vector3i(-20, -3, 40), tick / 4 % 3 - 1, tick % 24)
		level.get_node("Grid").set_cell_item(Vector3i(1, 0, 1), -(tick / 7 % 2))
		level.get_node("Map").set_cell(1, Vector2i(2, 2), -(tick / 5 % 2), Vector2i.ZERO)
		level.get_node("Map").set_cell(0, Vector2i(-tick, 2), 0, Vector2i.ZERO)
	var describe := func(level: Node) -> Array:
		return [
			level.get_node("Grid").get_cell_item(Vector3i(-20, -3, 40)),
			level.get_node("Grid").get_cell_item_orientation(Vector3i(-20, -3, 40)),
			level.get_node("Grid").get_cell_item(Vector3i(1, 0, 1)),
			level.get_node("Map").get_used_cells(0).size(),
			level.get_node("Map").get_cell_source_id(1, Vector2i(2, 2)),
		]
	await _check_clip(model, 30, act, describe)


func test_a_grid_map_s_copy_has_the_game_s_meshes_and_no_shapes() -> void:
	var library: MeshLibrary = Cast.loaded(MeshLibrary.new(), "blocks.tres")
	library.create_item(0)
	library.set_item_mesh(0, BoxMesh.new())
	library.set_item_shapes(0, [BoxShape3D.new(), Transform3D.IDENTITY])
	var model := Node3D.new()
	Cast.add(model, GridMap.new(), "Grid", {mesh_library = library}).set_cell_item(Vector3i.ONE, 0)
	var scene := Cast.loaded_scene(model, "blocks")
	var recorder := add_recorded(scene.instantiate(), CLIP)
	var player := add_player(await record(recorder, 2, func(_tick): pass), scene)
	for mesh in [library.get_item_mesh(0), SphereMesh.new()]:
		library.set_item_mesh(0, mesh)
		player.data = await record(recorder, 2, func(_tick): pass)
		player.play()
		var shown: MeshLibrary = player.get_puppet().get_node("Grid").mesh_library
		check_eq([shown.get_item_mesh(0), shown.get_item_shapes(0)], [mesh, []])
	check_eq(library.get_item_shapes(0).size(), 2)


func test_a_list_is_scrolled_to_rows_that_it_has_just_gained() -> void:
	var model := Node.new()
	var list := Cast.add(model, ScrollContainer.new(), "List", {size = Vector2(100, 100)})
	# The editor saves no inner nodes.
	for inner in list.get_children(true):
		inner.owner = list
	Cast.add(list, Control.new(), "Rows")
	var scene := Cast.loaded_scene(model, "list")
	var level := scene.instantiate()
	var act := func(tick: int) -> void:
		if tick == 2:
			level.get_node("List/Rows").custom_minimum_size.y = 900
		elif tick == 5:
			level.get_node("List").scroll_vertical = 700
	var player := add_player(await record(add_recorded(level, CLIP), 40, act), scene)
	player.play()
	player.seek(player.data.duration)
	player.pause()
	await frames(3)
	check_eq(player.get_puppet().get_node("List").scroll_vertical, 700)


func test_a_rich_label_that_is_set_typed_out_appended_to_and_cleared() -> void:
	var model := Node.new()
	var size := Vector2(300, 200)
	var settings := {bbcode_enabled = true, text = "[b]Ready[/b]", size = size}
	Cast.add(model, RichTextLabel.new(), "Speech", settings)
	Cast.add(model, RichTextLabel.new(), "Log", {text = "[b] is plain", size = size})
	var act := func(tick: int, level: Node) -> void:
		if tick > 5:
			level.get_node("Speech").text = "[color=red]%d[/color] left" % (tick / 5)
			level.get_node("Speech").visible_characters = tick % 5
		if tick % 4 == 0:
			level.get_node("Log").add_text("[i]%d" % tick)
		if tick == 21:
			level.get_node("Log").clear()
	var describe := func(level: Node) -> Array:
		var speech: RichTextLabel = level.get_node("Speech")
		return [speech.text, speech.visible_characters, level.get_node("Log").get_parsed_text()]
	await _check_clip(model, 30, act, describe)


func test_a_material_that_is_swapped_late_in_a_run() -> void:
	var gold := Cast.loaded(StandardMaterial3D.new(), "gold.tres")
	var model := Node3D.new()
	Cast.add(model, MeshInstance3D.new(), "Box", {mesh = BoxMesh.new()})
	var act := func(tick: int, level: Node) -> void:
		if tick == 580:
			level.get_node("Box").material_override = gold
		if tick == 590:
			level.get_node("Box").set_surface_override_material(0, gold)
	var describe := func(level: Node) -> Array:
		var box: MeshInstance3D = level.get_node("Box")
		return [box.material_override == gold, box.get_surface_override_material(0) == gold]
	await _check_clip(model, 600, act, describe)


func test_what_cannot_be_held_is_named_while_recording_and_when_played() -> void:
	var level := Node2D.new()
	var recorder := add_recorded(level, CLIP)
	var paint := ShaderMaterial.new()
	paint.shader = Shader.new()
	paint.shader.code = "shader_type canvas_item;"
	var act := func(tick: int) -> void:
		if tick == 2:
			check_eq(recorder.get_unrecorded_names(), PackedStringArray())
			Cast.add(level, VideoStreamPlayer.new(), "Film")
			Cast.add(level, Sprite2D.new(), "Glow", {material = paint})
	var player := add_player(await record(recorder, 4, act), null)
	var names := ["the video of Film", "in a saved file, each Shader that was made in code"]
	check_eq(recorder.get_unrecorded_names(), PackedStringArray(names))
	expect_error("plays without")
	names[1] = "a material of Glow that was made in code"
	check_eq(player.get_missing_names(), PackedStringArray(names))


func test_a_strangers_markup_loads_nothing() -> void:
	ResourceSaver.save(PlaceholderTexture2D.new(), "user://bait.tres")
	var markup := "[b]a[/b][img]user://bait.tres[/img][font=user://none.tres]b[/font]"
	var channels := {":@clip": false, "Text:@node": &"RichTextLabel", "Text:@markup": markup}
	var player := add_player(await forge(channels), null)
	expect_error("the images, fonts")
	player.play()
	check_eq(player.get_puppet().get_node("Text").text, "[b]a[/b]b")
	check(not ResourceLoader.has_cached("user://bait.tres"))


func test_a_swapped_tile_set_makes_no_scenes_of_plain_tiles() -> void:
	var scenes := TileSetScenesCollectionSource.new()
	scenes.create_scene_tile(Cast.loaded_scene(Spy.new(), "spy_tile"), 0)
	var tiles: TileSet = Cast.loaded(TileSet.new(), "scenes.tres")
	tiles.add_source(scenes, 0)
	var scene := level_scene("swapped")
	var player := add_player(
		await forge({":@clip": true, "Ground:tile_set": tiles.resource_path}), scene
	)
	Spy.calls = 0
	player.play()
	await frames(2)
	check_eq([player.get_puppet().get_node("Ground").tile_set, Spy.calls], [tiles, 0])


func test_naming_its_scene_adds_a_dozen_bytes_to_a_ghost() -> void:
	var sizes := []
	var scene := Cast.loaded_scene(Node2D.new(), "player")
	for body: Node in [Node2D.new(), scene.instantiate()]:
		var walk := func(tick: int) -> void:
			body.position.x = tick
			body.visible = tick < 10
			body.rotation = maxf(0.0, tick - 20)
		var data := await record(add_recorded(body), 30, walk)
		check(data.get_channel_names().size() >= 3, "channels of several kinds")
		sizes.append(data.save_to_buffer().size())
		check_eq(":@scene" in data.get_channel_names(), sizes.size() == 2)
	check_eq(sizes[1] - sizes[0], 10, "for made_up/player")


func test_a_characters_copy_is_kept_for_a_run_that_adds_other_nodes() -> void:
	var hero := Node2D.new()
	Cast.add(hero, Sprite2D.new(), "Body", {texture = dot, z_index = 1})
	Cast.add(hero, ColorRect.new(), "Cape", {size = Vector2(4, 4)})
	hero = Cast.loaded_scene(hero, "caped").instantiate()
	var recorder := add_recorded(hero)
	var runs := []
	for title: String in ["Hat", "Crown"]:
		var wear := func(tick: int) -> void:
			if tick == 2:
				Cast.add(hero, Sprite2D.new(), title, {texture = dot, position = Vector2(0, -9)})
		runs.append(await record(recorder, 6, wear))
		hero.get_node(title).free()
	var player := add_player(runs[0], hero)
	player.seek(0.09)
	var kept := ["Cape", "Body"].map(player.get_puppet().get_node)
	player.data = runs[1]
	player.seek(0.09)
	var copy := player.get_puppet()
	check_eq(copy.get_children().map(func(it): return it.name), [&"Cape", &"Crown", &"Body"])
	check_eq(["Cape", "Body"].map(copy.get_node), kept)
	check_near(copy.get_node("Crown").position, Vector2(0, -9), 0.3)
	check(copy.get_node("Crown").is_visible_in_tree())


func _tile_set() -> TileSet:
	var source := TileSetAtlasSource.new()
	source.texture = Cast.texture(Color.GREEN, 16)
	source.create_tile(Vector2i.ZERO)
	var tiles := TileSet.new()
	tiles.add_source(source, 0)
	return tiles


func _check_clip(model: Node, count: int, act: Callable, describe: Callable) -> void:
	var scene := Cast.loaded_scene(model, "level%d" % model.get_instance_id())
	var level := scene.instantiate()
	var recorder := add_recorded(level, CLIP)
	await frames()
	var seen := [describe.call(level)]
	recorder.start()
	for tick in range(1, count + 1):
		await ticks()
		act.call(tick, level)
		await frames()
		seen.append(describe.call(level))
	await ticks()
	check_playback(add_player(reloaded(recorder.stop()), scene), seen, describe, 0.0)
