extends "support/clip_test.gd"
## What a recorder skips or remembers for speed loses nothing.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}
## Enough nodes of one class that those which nothing calls are read less.
const CROWD := 300
## By this tick the recorder watches that class.
const WATCHED := 40


func test_a_sprite_among_many_flashes_and_hides() -> void:
	var level := _crowded(Node2D.new(), func(): return Sprite2D.new())
	var act := func(tick: int) -> void:
		if tick == WATCHED:
			level.get_node("Part7").hide()
			level.get_node("Part8").self_modulate = Color.RED
			level.create_tween().tween_property(level.get_node("Part9"), ^"modulate:a", 0.0, 0.01)
		elif tick == WATCHED + 6:
			level.get_node("Part7").show()
			level.get_node("Part8").self_modulate = Color.WHITE
	var clip := await record(add_recorded(level, CLIP), WATCHED + 12, act)
	var at := func(channel: String, tick: int) -> Variant:
		return clip.sample_channel(channel, (WATCHED + tick) / 60.0)
	check_eq([-1, 0, 6].map(func(it): return at.call("Part7:visible", it)), [true, false, true])
	check_eq(at.call("Part8:self_modulate", 4), Color.RED)
	check_eq(at.call("Part8:self_modulate", 7), Color.WHITE)
	check_eq(at.call("Part9:modulate", 6), Color(1, 1, 1, 0))


func test_a_mesh_among_many_gets_a_material_with_no_call() -> void:
	var box: BoxMesh = Cast.loaded(BoxMesh.new(), "crowd_box.tres")
	var flash: Material = Cast.loaded(StandardMaterial3D.new(), "crowd_flash.tres")
	var level := _crowded(Node3D.new(), func(): return MeshInstance3D.new(), {mesh = box})
	var act := func(tick: int) -> void:
		if tick == WATCHED:
			level.get_node("Part7").set_indexed(^"surface_material_override/0", flash)
	var clip := await record(add_recorded(level, CLIP), WATCHED + 5, act)
	check_eq(clip.sample_channel("Part7:surface_material_override/0", 9.0), flash.resource_path)


func test_a_clip_of_many_nodes_ends_with_what_changed_in_its_last_tick() -> void:
	var level := _crowded(Node2D.new(), func(): return Sprite2D.new())
	var recorder := add_recorded(level, CLIP)
	recorder.start()
	await ticks(WATCHED)
	level.get_node("Part7").flip_h = true
	check_eq(recorder.get_clip(1.0).sample_channel("Part7:flip_h", 9.0), true)


func test_a_second_recording_has_what_a_shader_and_a_theme_have_gained() -> void:
	var paint := ShaderMaterial.new()
	paint.shader = Cast.loaded(Shader.new(), "growing.gdshader")
	paint.shader.code = "shader_type canvas_item;"
	var level := Control.new()
	var label := Cast.add(level, Label.new(), "Label", {material = paint, theme = Theme.new()})
	var recorder := add_recorded(level, CLIP)
	await record(recorder, 2, func(_tick): pass)
	paint.shader.code += "uniform float glow;"
	paint.set_shader_parameter("glow", 0.5)
	label.theme.set_color("font_color", "Label", Color.RED)
	var player := add_player(await record(recorder, 2, func(_tick): pass), level)
	player.seek(0.0)
	var copy: Label = player.get_puppet().get_node("Label")
	check_eq(copy.material.get_shader_parameter("glow"), 0.5)
	check_eq(copy.theme.get_color("font_color", "Label"), Color.RED)


func test_an_emitter_has_all_its_passes() -> void:
	var level := Node3D.new()
	var spark: Mesh = Cast.loaded(QuadMesh.new(), "spark.tres")
	Cast.add(level, GPUParticles3D.new(), "Sparks", {draw_passes = 3, draw_pass_3 = spark})
	var player := add_player(await record(add_recorded(level, CLIP), 2, func(_tick): pass), level)
	player.seek(0.0)
	check_eq(player.get_puppet().get_node("Sparks").draw_pass_3, spark)


func test_a_level_that_returns_to_where_it_began_is_followed_there() -> void:
	var level := Node2D.new()
	Cast.add(level, Sprite2D.new(), "Rock")
	var shake := func(tick: int) -> void: level.rotation = 1.0 if tick in range(3, 7) else 0.0
	var player := add_player(await record(add_recorded(level, CLIP), 10, shake), level)
	for step in [[0, 0.0], [5, 1.0], [10, 0.0]]:
		player.seek(step[0] / 60.0)
		check_near(player.get_puppet().rotation, step[1], 0.02)


func _crowded(level: Node, make: Callable, properties := {}) -> Node:
	for index in CROWD:
		Cast.add(level, make.call(), "Part%d" % index, properties)
	return Cast.loaded_scene(level, "crowded_" + level.get_class()).instantiate()
