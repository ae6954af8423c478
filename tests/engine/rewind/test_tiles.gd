extends "rewind_test.gd"
## The cells of each kind of tile node.


func _layer() -> Array:
	var layer := put(TileMapLayer.new(), {"name": "Tiles"})
	var setting := func(node, x, tile): node.set_cell(Vector2i(x, 0), tile, Vector2i.ZERO)
	return [layer, setting, func(node, x): return node.get_cell_source_id(Vector2i(x, 0))]


func _map() -> Array:
	var map := TileMap.new()
	map.add_layer(-1)
	put(map, {"name": "Tiles"})
	var setting := func(node, x, tile): node.set_cell(1, Vector2i(x, 0), tile, Vector2i.ZERO)
	return [map, setting, func(node, x): return node.get_cell_source_id(1, Vector2i(x, 0))]


func _grid() -> Array:
	var grid := put(GridMap.new(), {"name": "Tiles"})
	var setting := func(node, x, tile): node.set_cell_item(Vector3i(x, -2, 3), tile, 10)
	return [grid, setting, func(node, x): return node.get_cell_item(Vector3i(x, -2, 3))]


func test_cells_go_back_and_come_back_with_their_node():
	for make in [_layer, _map, _grid]:
		var made: Array = make.call()
		var look := func():
			return range(4).map(func(x): return made[2].call(level.get_node("Tiles"), x))
		for x in 3:
			made[1].call(made[0], x, 1)
		await run(5)
		made[1].call(made[0], 0, -1)
		await run(5)
		made[1].call(made[0], 1, 2)
		made[1].call(made[0], 3, 0)
		await run(5)
		made[1].call(made[0], 2, 5)
		back(1)
		check_eq(look.call(), [-1, 2, 1, 0], made[0].get_class())
		rewind.rewinding = true
		await run(5)
		check_eq(look.call(), [-1, 1, 1, -1], "while rewinding")
		rewind.rewinding = false
		made[0].free()
		await run()
		back(6)
		check_eq(look.call(), [1, 1, 1, -1], "revived")
		level.get_node("Tiles").free()


func test_a_character_stands_on_a_tile_that_is_back():
	var tiles := TileSet.new()
	tiles.add_physics_layer()
	var atlas := TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_L8))
	atlas.create_tile(Vector2i.ZERO)
	tiles.add_source(atlas, 0)
	var corners := [Vector2(-8, -8), Vector2(8, -8), Vector2(8, 8), Vector2(-8, 8)]
	atlas.get_tile_data(Vector2i.ZERO, 0).add_collision_polygon(0)
	atlas.get_tile_data(Vector2i.ZERO, 0).set_collision_polygon_points(0, 0, corners)
	var layer := put(TileMapLayer.new(), {"tile_set": tiles})
	layer.set_cell(Vector2i.ZERO, 0, Vector2i.ZERO)
	var source := "extends CharacterBody2D\nfunc _physics_process(_delta):\n"
	source += "\tvelocity.y += 20\n\tmove_and_slide()"
	var faller := put(boxed(script_of(source).new(), Vector2(8, 8)), {"position": Vector2(8, -5)})
	await run(20)
	layer.erase_cell(Vector2i.ZERO)
	await run(20)
	check(faller.position.y > 20)
	await back_within_tick(25)
	check(faller.is_on_floor())
	await run(20)
	check_near(faller.position.y, -4.0, 0.2)


func test_a_scene_that_is_a_tile_is_left_as_it_is():
	var scene := PackedScene.new()
	var original := Node2D.new()
	scene.pack(original)
	original.free()
	var scenes := TileSetScenesCollectionSource.new()
	var id := scenes.create_scene_tile(scene)
	var tiles := TileSet.new()
	tiles.add_source(scenes, 0)
	var layer := put(TileMapLayer.new(), {"tile_set": tiles})
	layer.set_cell(Vector2i.ZERO, 0, Vector2i.ZERO, id)
	await run(3)
	var enemy := layer.get_child(0)
	enemy.position.x = 77
	await run(3)
	layer.set_cell(Vector2i.ONE, 0, Vector2i.ZERO, id)
	await run(3)
	back(4)
	await run(2)
	check_eq(layer.get_children(), [enemy])
	check_eq(enemy.position.x, 77.0)
	layer.erase_cell(Vector2i.ZERO)
	await run(3)
	back(4)
	await run(2)
	check_eq(layer.get_children().map(func(it): return it.position.x), [77.0])
