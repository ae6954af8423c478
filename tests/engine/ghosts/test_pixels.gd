# display
# run: --fixed-fps 240 --rendering-method gl_compatibility --resolution 160x120
extends "support/ghost_test.gd"
## What is drawn. Run it with another `--rendering-method` to check that renderer.

var _view: SubViewport


func before_each() -> void:
	RenderingServer.set_default_clear_color(Color.BLACK)
	var settings := {size = Vector2i(128, 128), own_world_3d = true, render_target_update_mode = 4}
	_view = Cast.add(self, SubViewport.new(), "View", settings)


func after_each() -> void:
	get_tree().physics_interpolation = false


func test_overlapping_sprites_are_evenly_translucent_and_tinted() -> void:
	var body := Node2D.new()
	body.position = Vector2(64, 64)
	var front := {texture = Cast.texture(), z_index = 2}
	Cast.add(body, Sprite2D.new(), "Front", front)
	var back := {texture = Cast.texture(Color.GREEN), position = Vector2(16, 0)}
	Cast.add(body, Sprite2D.new(), "Back", back)
	await _show_ghost(body, {tint = Color(1, 0.5, 0, 0.5)})
	var image := await _picture()
	check_near(image.get_pixel(52, 64), Color(0.5, 0.25, 0), 0.02, "one layer")
	check_near(image.get_pixel(72, 64), Color(0.5, 0.25, 0), 0.02, "two layers")
	check_near(image.get_pixel(90, 64), Color(0, 0.25, 0), 0.02, "the layer behind")


func test_overlapping_meshes_are_evenly_translucent_and_tinted() -> void:
	_add_camera()
	var paint := StandardMaterial3D.new()
	paint.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	var body := Node3D.new()
	var box := BoxMesh.new()
	box.material = paint
	Cast.add(body, MeshInstance3D.new(), "Back", {mesh = box, position = Vector3(0.5, 0, -0.3)})
	Cast.add(body, MeshInstance3D.new(), "Front", {mesh = box, material_override = paint})
	await _show_ghost(body, {tint = Color(1, 0, 1, 0.5)})
	var image := await _picture()
	var one := image.get_pixel(54, 64)
	check(one.r > 0.4 and one.r < 0.8 and one.g < 0.02, "translucent and tinted: %s" % one)
	check_near(image.get_pixel(72, 64), one, 0.01, "two layers")
	check_near(image.get_pixel(90, 64), one, 0.01, "the layer behind")


func test_a_ghost_casts_no_shadow() -> void:
	_add_camera()
	Cast.add(_view, DirectionalLight3D.new(), "Sun", {shadow_enabled = true}).rotation.y = 0.8
	var wall := {mesh = QuadMesh.new(), position = Vector3(0, 0, -1.5), scale = Vector3.ONE * 8}
	Cast.add(_view, MeshInstance3D.new(), "Wall", wall)
	var body := Node3D.new()
	Cast.add(body, MeshInstance3D.new(), "Box", {mesh = BoxMesh.new()})
	var player := await _show_ghost(body, {tint = Color.WHITE})
	var image := await _picture()
	check_near(image.get_pixel(15, 64), image.get_pixel(15, 10), 0.02, "with the ghost")
	player.stop()
	body.reparent(_view)
	image = await _picture()
	check(image.get_pixel(15, 64).r < image.get_pixel(15, 10).r - 0.1, "with the character")


func test_a_ghost_fades_near_the_character_and_carries_a_label() -> void:
	var body: Node2D = Cast.add(Node2D.new(), Sprite2D.new(), "Sprite").get_parent()
	body.get_node("Sprite").texture = Cast.texture()
	body.position = Vector2(64, 80)
	body.scale.x = -1.0
	var player := await _show_ghost(body, {fade_distance = 100.0, label = "MMM"})
	for distance in [0.0, 50.0, 300.0]:
		body.position.x = 64.0 + distance
		await ticks(2)
		var image := await _picture()
		check_near(
			image.get_pixel(64, 80).r, 0.5 * minf(distance / 100.0, 1.0), 0.02, str(distance)
		)
		check_eq(_lit(image, Rect2i(44, 36, 20, 26)) > 20, distance > 0.0, "the label's left half")
		check_eq(_lit(image, Rect2i(64, 36, 20, 26)) > 20, distance > 0.0, "the label's right half")
	player.ghost_visible = false
	check_eq(_lit(await _picture(), Rect2i(0, 0, 128, 128)), 0, "hidden, label and all")


func test_a_label_in_3d() -> void:
	_add_camera()
	var body := Node3D.new()
	Cast.add(body, MeshInstance3D.new(), "Box", {mesh = BoxMesh.new()})
	await _show_ghost(body, {label = "MMM"})
	check(_lit(await _picture(), Rect2i(44, 20, 40, 26)) > 5)


func test_a_label_in_3d_has_one_size_near_and_far_and_through_any_lens() -> void:
	_view.size = Vector2i(320, 320)
	var camera: Camera3D = Cast.add(_view, Camera3D.new(), "Camera")
	var player := await _show_ghost(Node3D.new(), {label = "MMM"})
	var areas := []
	for view: Vector2 in [Vector2(0.6, 75.0), Vector2(40.0, 75.0), Vector2(10.0, 20.0)]:
		camera.position.z = view.x
		camera.fov = view.y
		player.seek(0.0)
		areas.append(_lit(await _picture(), Rect2i(0, 0, 320, 320)))
	check(areas.min() > 40 and areas.max() < 1.5 * areas.min(), "lit pixels: %s" % [areas])


func test_the_labels_of_ghosts_side_by_side_do_not_cover_one_another() -> void:
	_view.size = Vector2i(320, 320)
	Cast.add(_view, Camera3D.new(), "Camera", {position = Vector3(0, 0, 6)})
	for body: Node in [Node2D.new(), Node3D.new()]:
		body.set("position", Vector2(160, 160) if body is Node2D else Vector3.ZERO)
		var players: Array[GhostPlayer] = [await _show_ghost(body, {label = "MMM"})]
		var one := _lit(await _picture(), Rect2i(0, 0, 320, 320))
		for count in range(2, 7):
			players.append(add_player(players[0].data, body, {label = "MMM"}))
			players[-1].reparent(_view)
			players[-1].seek(0.0)
		var lit := _lit(await _picture(), Rect2i(0, 0, 320, 320))
		check_near(lit / float(one), 4.0, 0.6, "four are stacked, and two wait")
		for _gone in 4:
			players.pop_front().free()
		await ticks(2)
		lit = _lit(await _picture(), Rect2i(0, 0, 320, 320))
		check_near(lit / float(one), 2.0, 0.3, "the two have room")
		players.pop_front().free()
		_view.size = Vector2i(320, 640)
		await ticks(2)
		check(_lit(await _picture(), Rect2i(0, 0, 320, 640)) > 2 * one, "it grows with the view")
		_view.size = Vector2i(320, 320)
		players.pop_front().free()


func test_ghosts_stay_just_behind_their_characters_while_siblings_come_and_go() -> void:
	for level: Node in [Node.new(), Node2D.new()]:
		_view.add_child(level)
		var players := []
		for x in [30, 90]:
			var body := {texture = Cast.texture(), position = Vector2(x, 64)}
			var floor_tile := {
				color = Color.BLUE, position = Vector2(x - 30, 0), size = Vector2(60, 128)
			}
			Cast.add(level, ColorRect.new(), "Floor", floor_tile)
			var hero: Node2D = Cast.add(level, Sprite2D.new(), "Hero%d" % x, body)
			var recorder: GhostRecorder = Cast.add(hero, GhostRecorder.new(), "Recorder")
			players.append(add_player(await record(recorder, 1, func(_tick): pass), hero))
			players[-1].tint = Color.RED
			players[-1].reparent(_view)
			players[-1].seek(0.0)
			hero.position.y += 16.0
		for place in [0, 0, -1, 0, -1, -1, -1, -1]:
			await RenderingServer.frame_post_draw
			for _sibling in 12:
				level.move_child(Cast.add(level, Node2D.new(), "Shot"), place)
			await RenderingServer.frame_post_draw
			var image := _view.get_texture().get_image()
			for x in [30, 90]:
				check_eq([image.get_pixel(x, 54), image.get_pixel(x, 72)], [Color.RED, Color.WHITE])
		players.map(func(player: Node) -> void: player.free())
		level.free()


func test_a_soft_shadow_and_a_glow_have_no_rings() -> void:
	RenderingServer.set_default_clear_color(Color.GRAY)
	for style in 3:
		for color: Color in [Color.BLACK, Color.WHITE]:
			var soft := GradientTexture2D.new()
			soft.gradient = Gradient.new()
			soft.gradient.colors = [color, Color(color, 0.0)]
			soft.fill = GradientTexture2D.FILL_RADIAL
			soft.fill_from = Vector2(0.5, 0.5)
			soft.fill_to = Vector2(1.0, 0.5)
			var body := Node2D.new()
			body.position = Vector2(64, 64)
			Cast.add(body, Sprite2D.new(), "Soft", {texture = soft})
			Cast.add(body, Sprite2D.new(), "Empty")
			var player := await _show_ghost(body, {style = style, tint = Color(1, 1, 1, 0.5)})
			var image := await _picture()
			var step := 0.0
			for x in range(64, 104):
				step = maxf(step, absf(image.get_pixel(x + 1, 64).r - image.get_pixel(x, 64).r))
			check(step > 0.0 and step < 0.04, "style %d, %s: a step of %f" % [style, color, step])
			player.free()


func test_no_frame_shows_a_2d_teleport_half_done() -> void:
	var body := Sprite2D.new()
	body.texture = Cast.texture(Color.WHITE, 8)
	body.position = Vector2(10, 64)
	var jump := func(tick: int) -> void: body.position.x = 10 if tick < 3 else 118
	var data := await record(add_recorded(body), 6, jump)
	get_tree().physics_interpolation = true
	var player := add_player(data, body)
	player.reparent(_view)
	player.play()
	var seen := Vector3i.ZERO
	while player.is_playing():
		await RenderingServer.frame_post_draw
		var image := _view.get_texture().get_image()
		for part in 3:
			seen[part] += _lit(image, Rect2i([0, 16, 112][part], 64, [16, 96, 16][part], 1))
	check(seen.x > 0 and seen.y == 0 and seen.z > 0, "pixels before, between, after: %s" % seen)


## The character stays outside the view.
func _show_ghost(body: Node, settings: Dictionary) -> GhostPlayer:
	var data := await record(add_recorded(body), 1, func(_tick: int) -> void: pass)
	var player := add_player(data, body, settings)
	player.reparent(_view)
	player.seek(0.0)
	return player


## A metre is 32 pixels.
func _add_camera() -> void:
	var camera: Camera3D = Cast.add(_view, Camera3D.new(), "Camera", {position = Vector3(0, 0, 4)})
	camera.set_orthogonal(4.0, 0.1, 10.0)


func _picture() -> Image:
	await frames(2)
	await RenderingServer.frame_post_draw
	return _view.get_texture().get_image()


func _lit(image: Image, area: Rect2i) -> int:
	var count := 0
	for y in range(area.position.y, area.end.y):
		for x in range(area.position.x, area.end.x):
			count += int(image.get_pixel(x, y).r > 0.1)
	return count
