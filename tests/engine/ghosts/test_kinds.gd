extends "support/clip_test.gd"
## Each kind of thing that a clip holds is recorded, saved, played both ways, sought and undone.
##
## A test builds a level, says what happens on each tick, and describes what can be seen of it.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}
const TICKS := 24


func after_each() -> void:
	await stop_sounds()


func test_properties() -> void:
	var model := Node2D.new()
	Cast.add(model, Sprite2D.new(), "Icon", {texture = dot})
	Cast.add(model, GridContainer.new(), "Grid")
	Cast.add(model, Label.new(), "Score").add_theme_color_override("font_color", Color.RED)
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Icon").position.x = tick
		level.get_node("Icon").flip_v = tick > 8
		level.get_node("Grid").columns = 4
		if tick == 16:
			level.get_node("Score").add_theme_color_override("font_color", Color.BLUE)
	var describe := func(level: Node) -> Array:
		var icon: Sprite2D = level.get_node("Icon")
		return [icon.position, icon.flip_v, level.get_node("Score").get_theme_color("font_color")]
	await _check_kind(model, act, describe)


func test_properties_that_an_object_lists() -> void:
	var model := Node3D.new()
	var paint := ShaderMaterial.new()
	paint.shader = Cast.loaded(Shader.new(), "flash.gdshader")
	paint.shader.code = "shader_type spatial; instance uniform float flash = 0.0;"
	Cast.add(model, MeshInstance3D.new(), "Box", {mesh = BoxMesh.new(), material_override = paint})
	Cast.add(model, ItemList.new(), "List", {size = Vector2(99, 99)})
	var act := func(tick: int, level: Node) -> void:
		if tick == 4:
			level.get_node("Box").set_instance_shader_parameter("flash", 1.0)
		if tick in [2, 14]:
			level.get_node("List").add_item("Item %d" % tick)
	var describe := func(level: Node) -> Array:
		var list: ItemList = level.get_node("List")
		var flash: Variant = level.get_node("Box").get("instance_shader_parameters/flash")
		return [flash == 1.0, range(list.item_count).map(list.get_item_text)]
	await _check_kind(model, act, describe)


func test_presence_and_order() -> void:
	var model := VBoxContainer.new()
	for title in ["A", "B", "C"]:
		Cast.add(model, Label.new(), title, {text = title})
	var act := func(tick: int, level: Node) -> void:
		if tick == 5:
			level.move_child(level.get_node("C"), 0)
		elif tick == 10:
			level.get_node("A").free()
		elif tick == 15:
			level.move_child(Cast.add(level, Label.new(), "D", {text = "D"}), 1)
	var describe := func(level: Node) -> Array:
		var shown := level.get_children().filter(func(it): return it is Label and it.visible)
		return [shown.map(func(it): return it.text)]
	await _check_kind(model, act, describe)


func test_resources_of_the_game() -> void:
	var model := Node3D.new()
	var paint: StandardMaterial3D = Cast.loaded(StandardMaterial3D.new(), "paint.tres")
	var box: BoxMesh = Cast.loaded(BoxMesh.new(), "box.tres")
	box.material = paint
	Cast.add(model, MeshInstance3D.new(), "Box", {mesh = box})
	var world := Cast.add(model, WorldEnvironment.new(), "World", {environment = Environment.new()})
	var environment: Environment = world.environment
	var act := func(tick: int, _level: Node) -> void:
		paint.albedo_color = Color.RED if tick > 5 else Color.WHITE
		box.size.x = 1 + tick / 10 % 2
		environment.background_color = Color.ORANGE if tick > 12 else Color.BLACK
	var describe := func(level: Node) -> Array:
		var mesh: BoxMesh = level.get_node("Box").mesh
		var sky: Color = level.get_node("World").environment.background_color
		return [mesh.material.albedo_color, mesh.size, sky]
	await _check_kind(model, act, describe)
	check_eq([paint.albedo_color, box.material], [Color.RED, paint], "the game's own are untouched")


func test_resources_that_code_made() -> void:
	var model := Node2D.new()
	Cast.add(model, MeshInstance2D.new(), "Shape")
	Cast.add(model, Path2D.new(), "Route")
	var act := func(tick: int, level: Node) -> void:
		var shape: MeshInstance2D = level.get_node("Shape")
		if tick == 3:
			shape.mesh = ArrayMesh.new()
			shape.texture = Cast.texture(Color.GREEN, 4)
			level.get_node("Route").curve = Curve2D.new()
		elif tick in [8, 16]:
			var arrays := [PackedVector2Array([Vector2.ZERO, Vector2.DOWN, Vector2(tick, 0)])]
			arrays.resize(Mesh.ARRAY_MAX)
			shape.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
			level.get_node("Route").curve.add_point(Vector2(tick, 1))
	var describe := func(level: Node) -> Array:
		var shape: MeshInstance2D = level.get_node("Shape")
		if shape.mesh == null:
			return [0, 0, 0]
		var pixel := shape.texture.get_image().get_pixel(1, 1)
		return [shape.mesh.get_surface_count(), pixel, level.get_node("Route").curve.point_count]
	await _check_kind(model, act, describe)


func test_animations() -> void:
	var model := Node2D.new()
	Cast.add(model, Sprite2D.new(), "Arm")
	var wave := Cast.animation(1.0, true, {"Arm:flip_h": [false, true, false, true, false, true]})
	Cast.add_mixer(model, AnimationPlayer.new(), "Move", {wave = wave})
	var act := func(tick: int, level: Node) -> void:
		if tick == 4:
			level.get_node("Move").play("wave")
	var describe := func(level: Node) -> Array: return [level.get_node("Arm").flip_h]
	await _check_kind(model, act, describe)


func test_blend_trees() -> void:
	var model := Node2D.new()
	var blend := AnimationNodeBlendTree.new()
	blend.add_node("speed", AnimationNodeTimeScale.new())
	blend.add_node("walk", AnimationNodeAnimation.new())
	blend.get_node("walk").animation = "walk"
	blend.connect_node("speed", 0, "walk")
	blend.connect_node("output", 0, "speed")
	var walk := Cast.animation(1.0, true, {})
	Cast.add_mixer(model, AnimationTree.new(), "Tree", {walk = walk}).tree_root = blend
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Tree").set("parameters/speed/scale", 1.0 + tick / 10)
	var describe := func(level: Node) -> Array:
		return [level.get_node("Tree").get("parameters/speed/scale")]
	await _check_kind(model, act, describe)


func test_skeletons() -> void:
	var model := Node3D.new()
	Cast.add(model, Skeleton3D.new(), "Rig").add_bone("arm")
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Rig").set_bone_pose_position(0, Vector3(tick, 0, 0))
	var describe := func(level: Node) -> Array:
		return [level.get_node("Rig").get_bone_pose_position(0)]
	await _check_kind(model, act, describe, {record_skeletons = true})


func test_materials_of_a_character() -> void:
	var model := Node2D.new()
	var paint := ShaderMaterial.new()
	paint.shader = Shader.new()
	paint.shader.code = "shader_type canvas_item; uniform float flash;"
	paint.set_shader_parameter("flash", 0.0)
	Cast.add(model, Sprite2D.new(), "Body", {material = paint})
	var act := func(tick: int, _level: Node) -> void: paint.set_shader_parameter("flash", tick / 9)
	var describe := func(level: Node) -> Array:
		return [level.get_node("Body").material.get_shader_parameter("flash")]
	await _check_kind(model, act, describe, {scope = GhostRecorder.SCOPE_CHARACTER})


func test_particles() -> void:
	var model := Node2D.new()
	Cast.add(model, CPUParticles2D.new(), "Dust", {emitting = false})
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Dust").emitting = tick > 6 and tick < 20
		if tick == 12:
			level.get_node("Dust").restart()
	var describe := func(level: Node) -> Array: return [level.get_node("Dust").emitting]
	var data := await _check_kind(model, act, describe)
	var bursts := [11, 12].map(func(tick): return data.sample_channel("Dust:@bursts", tick / 60.0))
	check(bursts[0] != bursts[1], "a restart while it emits is a burst")


func test_sounds() -> void:
	var model := Node.new()
	Cast.add(model, AudioStreamPlayer.new(), "Horn", {stream = beep()})
	var act := func(tick: int, level: Node) -> void:
		if tick == 5:
			level.get_node("Horn").play()
			level.get_node("Horn").volume_db = -9.0
	var describe := func(level: Node) -> Array: return [level.get_node("Horn").volume_db]
	var data := await _check_kind(model, act, describe)
	check_eq(
		[4, 5].map(func(it): return data.sample_channel("Horn:playing", it / 60.0)), [false, true]
	)


func test_tiles() -> void:
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Ground").erase_cell(Vector2i(tick, 20))
		level.get_node("Ground").set_cell(Vector2i(0, -tick / 3), 0, Vector2i.ZERO)
	var describe := func(level: Node) -> Array:
		var cells: Array = level.get_node("Ground").get_used_cells()
		cells.sort()
		return [cells]
	await _check_kind(level_scene("dug").instantiate(), act, describe)


func test_rich_text() -> void:
	var model := Node.new()
	Cast.add(model, RichTextLabel.new(), "Speech", {text = "Ready", size = Vector2(99, 99)})
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Speech").text = "%d left" % (tick / 5)
	var describe := func(level: Node) -> Array: return [level.get_node("Speech").get_parsed_text()]
	await _check_kind(model, act, describe)


func test_cameras() -> void:
	var model := Node3D.new()
	Cast.add(model, Camera3D.new(), "Near", {fov = 40.0})
	Cast.add(model, Camera3D.new(), "Far", {position = Vector3(0, 0, 9)})
	var act := func(tick: int, level: Node) -> void:
		level.get_node("Far" if tick > 9 else "Near").make_current()
	var describe := func(level: Node) -> Array:
		var camera := level.get_viewport().get_camera_3d()
		return [camera.fov, camera.global_position]
	await _check_kind(model, act, describe)


## Undoing is seen when the same player goes on to a run in which nothing happens.
func _check_kind(model: Node, act: Callable, describe: Callable, settings := {}) -> GhostData:
	model.scene_file_path = ""
	var scene := Cast.loaded_scene(model, "kind%d" % model.get_instance_id())
	var level := scene.instantiate()
	var recorder := add_recorded(level, CLIP.merged(settings, true))
	var still := await record(recorder, 2, func(_tick: int) -> void: pass)
	await frames()
	var seen := [describe.call(level)]
	recorder.start()
	for tick in range(1, TICKS + 1):
		await ticks()
		act.call(tick, level)
		await frames()
		seen.append(describe.call(level))
	await ticks()
	var data := reloaded(recorder.stop())
	check(seen.count(seen[0]) < seen.size(), "something happens")
	var player := add_player(data, scene)
	check_playback(player, seen, describe, 0.3)
	player.seek(data.duration * 0.7)
	player.data = still
	player.seek(0.0)
	check(_alike(describe.call(player.get_puppet()), seen[0], 0.3), "it is undone")
	return data
