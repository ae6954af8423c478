# display
# run: --fixed-fps 60 --rendering-method gl_compatibility --resolution 320x240
extends "support/clip_test.gd"
## What a clip, the ghost styles and a crowd's sprites draw.


func before_each() -> void:
	RenderingServer.set_default_clear_color(Color.BLACK)
	get_viewport().canvas_transform = Transform2D.IDENTITY


func test_a_clip_covers_the_live_level_with_the_same_picture() -> void:
	var level := level_scene("drawn").instantiate()
	var recorder := add_recorded(level, {scope = GhostRecorder.SCOPE_SCENE})
	recorder.start()
	level.get_node("Hero").position.x = 320.0
	level.get_node("Hud/Score").text = "Then"
	var then := await picture_shown()
	var player := add_player(reloaded(recorder.stop()), level, {hide_source = true})
	level.get_node("Hero").position = Vector2(200, 330)
	level.get_node("Hud/Score").text = "Now, and longer"
	var now := await picture_shown()
	check(difference(now, then) > 0.01)
	player.seek(player.data.duration)
	check(difference(await picture_shown(), then) < 0.0002, "the clip")
	player.stop()
	check_eq(difference(await picture_shown(), now), 0.0, "the live level again")


func test_the_default_style_shows_on_a_level_of_the_characters_own_colour() -> void:
	for color: Color in [Color.WHITE, Color.BLACK]:
		RenderingServer.set_default_clear_color(color)
		var empty := await picture_shown()
		var flat := Sprite2D.new()
		flat.texture = Cast.texture(color)
		flat.position = Vector2(50, 50)
		var paint := StandardMaterial3D.new()
		paint.albedo_color = color
		paint.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		var solid := MeshInstance3D.new()
		solid.mesh = SphereMesh.new()
		solid.material_override = paint
		var camera := Cast.add(self, Camera3D.new(), "Camera", {position = Vector3(0, 0, 3)})
		for body: Node in [flat, solid]:
			var player := add_player(await record(add_recorded(body), 1, func(_tick): pass), body)
			player.seek(0.0)
			body.position.x = 5000.0
			check(
				difference(await picture_shown(), empty) > 0.001,
				"%s outlined on %s" % [body, color]
			)
			player.style = GhostPlayer.STYLE_PLAIN
			check_eq(
				difference(await picture_shown(), empty), 0.0, "%s plain on %s" % [body, color]
			)
			player.free()
		camera.free()


func test_a_ghost_is_over_the_floor_and_behind_its_character() -> void:
	for level: Node in [Node.new(), Node2D.new()]:
		level.set("position", Vector2(7, 9))
		add_child(level)
		Cast.add(level, ColorRect.new(), "Floor", {color = Color.BLUE, size = Vector2(200, 200)})
		var body: Sprite2D = Cast.add(level, Sprite2D.new(), "Body", {texture = Cast.texture()})
		body.global_position = Vector2(50, 50)
		var recorder: GhostRecorder = Cast.add(body, GhostRecorder.new(), "Recorder")
		var player := add_player(
			await record(recorder, 1, func(_tick): pass), body, {tint = Color.RED}
		)
		player.seek(0.0)
		body.global_position.x = 66.0
		var picture := await picture_shown()
		check_eq([picture.get_pixel(37, 50), picture.get_pixel(60, 50)], [Color.RED, Color.WHITE])
		player.free()
		level.free()


func test_a_crowd_shows_each_runs_frame_and_flip() -> void:
	var sheet := Image.create_empty(64, 32, false, Image.FORMAT_RGBA8)
	sheet.fill(Color.RED)
	sheet.fill_rect(Rect2i(32, 0, 16, 32), Color.GREEN)
	sheet.fill_rect(Rect2i(48, 0, 16, 32), Color.BLUE)
	var texture := ImageTexture.create_from_image(sheet)
	var frames_apart := SpriteFrames.new()
	for x in [0, 32]:
		frames_apart.add_frame(
			"default", ImageTexture.create_from_image(sheet.get_region(Rect2i(x, 0, 32, 32)))
		)
	for sprite: Node2D in [Sprite2D.new(), AnimatedSprite2D.new()]:
		var body := Node2D.new()
		body.position = Vector2(50, 50)
		Cast.add(
			body, sprite, "Sprite", {texture = texture, hframes = 2, sprite_frames = frames_apart}
		)
		var act := func(tick: int) -> void:
			sprite.frame = int(tick >= 5)
			sprite.flip_h = tick >= 10
		var data := await record(add_recorded(body), 15, act)
		body.position.x = 5000.0
		var target := Cast.add(self, MultiMeshInstance2D.new(), "Target")
		var crowd := Cast.add(target, GhostCrowd.new(), "Crowd", {sprite_path = sprite.get_path()})
		crowd.add_ghost(data)
		for step in [
			[0, Color.RED, Color.RED], [7, Color.GREEN, Color.BLUE], [12, Color.BLUE, Color.GREEN]
		]:
			crowd.seek(step[0] / 60.0)
			var picture := await picture_shown()
			check_eq([picture.get_pixel(42, 50), picture.get_pixel(58, 50)], step.slice(1))
		target.free()
