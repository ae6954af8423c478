extends EngineTest
# display

const Runs := preload("runs.gd")


func test_a_2d_ghost_is_its_texture_upright_and_tinted_wherever_it_goes() -> void:
	var image := Image.create(20, 20, false, Image.FORMAT_RGBA8)
	image.fill(Color.BLUE)
	image.fill_rect(Rect2i(0, 0, 20, 10), Color.WHITE)
	var target := MultiMeshInstance2D.new()
	target.texture = ImageTexture.create_from_image(image)
	var arrive := func(actor: Node2D, tick: int) -> void:
		actor.position = Vector2(-9000 if tick < 2 else 32, 32)
	var crowd := _crowd(target, await Runs.record(self, Node2D.new(), 5, arrive), Color.MAGENTA)
	crowd.seek(0.0)
	check_eq((await _picture(target)).get_pixel(32, 27).a, 0.0, "far away at first")
	crowd.seek(0.05)
	var picture := await _picture(target)
	check_near(picture.get_pixel(32, 27), Color.MAGENTA, 0.02, "top half")
	check_near(picture.get_pixel(32, 37), Color.BLUE, 0.02, "bottom half")
	crowd.stop()
	check_eq((await _picture(target)).get_pixel(32, 27).a, 0.0, "hidden when stopped")


func test_a_3d_ghost_is_tinted_and_translucent_far_from_its_node() -> void:
	var target := MultiMeshInstance3D.new()
	var stand := func(actor: Node3D, _tick: int) -> void: actor.position = Vector3(500, 0, 0)
	var crowd := _crowd(
		target, await Runs.record(self, Node3D.new(), 5, stand), Color(0, 1, 0, 0.5)
	)
	var camera := Camera3D.new()
	camera.position = Vector3(500, 0, 2)
	camera.add_child(DirectionalLight3D.new())
	target.add_child(camera)
	crowd.seek(0.0)
	var pixel := (await _picture(target)).get_pixel(32, 32)
	check(pixel.g > 0.3 and pixel.g > 1.5 * pixel.r, "green: %s" % pixel)
	check_near(pixel.a, 0.5, 0.05, "translucent")


func _crowd(target: Node, data: GhostData, tint: Color) -> GhostCrowd:
	var viewport := SubViewport.new()
	viewport.size = Vector2i(64, 64)
	viewport.transparent_bg = true
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var crowd := GhostCrowd.new()
	target.add_child(crowd)
	viewport.add_child(target)
	add_child(viewport)
	crowd.add_ghost(data, tint)
	return crowd


func _picture(target: Node) -> Image:
	await frames(2)
	await RenderingServer.frame_post_draw
	return target.get_viewport().get_texture().get_image()
