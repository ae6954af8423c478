# display
# run: --fixed-fps 60 --rendering-method gl_compatibility --resolution 320x240
extends "support/clip_test.gd"
## A clip shows what scripts drew and told the renderer, runs none of them, and names the rest.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}
const GLOBAL_SHADER := """
shader_type canvas_item;
global uniform vec4 test_dusk;
void fragment() { COLOR = test_dusk; }
"""


## A body that draws from a child which no copy has.
class Bullet:
	extends CharacterBody2D

	static var drawings := 0

	func _init() -> void:
		var shape := CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		add_child(shape)

	func _draw() -> void:
		drawings += 1
		draw_circle(Vector2.ZERO, get_child(0).shape.radius, Color.WHITE)


## Draws whatever it is told to.
class Easel:
	extends Node2D

	var paint: Callable:
		set(value):
			paint = value
			queue_redraw()

	func _draw() -> void:
		if paint.is_valid():
			paint.call(self)


func before_each() -> void:
	RenderingServer.set_default_clear_color(Color.BLACK)


func test_a_file_shows_what_was_drawn_and_runs_no_script() -> void:
	var level := Node2D.new()
	var easel: Easel = Cast.add(level, Easel.new(), "Easel")
	var plain: Node2D = Cast.add(level, Area2D.new(), "Plain")
	plain.draw.connect(func() -> void: plain.draw_rect(Rect2(200, 10, 30, 30), Color.YELLOW))
	Cast.add(level, Bullet.new(), "Early", {position = Vector2(280, 200)})
	add_child(level)
	await frames(2)
	var recorder := _add_recorder(level)
	recorder.start()
	var pictures := {}
	for tick in range(1, 31):
		easel.paint = _paint_shots.bind(tick) if tick < 25 else Callable()
		if tick == 5:
			Cast.add(level, Bullet.new(), "Late", {position = Vector2(250, 100)})
		await RenderingServer.frame_post_draw
		if tick in [2, 11, 20, 28]:
			pictures[recorder.get_clip(9.0).duration] = get_viewport().get_texture().get_image()
		await ticks()
	check_eq(recorder.get_unrecorded_names(), PackedStringArray())
	var clip := reloaded(recorder.stop())
	level.free()
	Bullet.drawings = 0
	var player := add_player(clip, null)
	for time: float in pictures:
		player.seek(time)
		check_near(difference(await picture_shown(), pictures[time]), 0.0, 0.001, "at %s" % time)
	player.seek(0.0)
	check_eq(
		(await picture_shown()).get_pixel(280, 200), Color.WHITE, "what was drawn before start()"
	)
	check_eq([Bullet.drawings, player.get_missing_names()], [0, PackedStringArray()])


func test_every_drawing_method_of_the_engine_is_held() -> void:
	var level := Node2D.new()
	var easel: Easel = Cast.add(level, Easel.new(), "Easel")
	var recorder := add_recorded(level, CLIP)
	var methods := ClassDB.class_get_method_list("CanvasItem", true).filter(
		func(method: Dictionary) -> bool: return method.name.begins_with("draw_")
	)
	easel.paint = func(item: CanvasItem) -> void:
		for method: Dictionary in methods:
			item.callv(method.name, method.args.map(_argument.bind(method.name)))
	var clip := await record(recorder, 3, func(_tick: int) -> void: pass)
	var held := []
	for list in ceili(methods.size() / 16.0):
		for command: Array in clip.sample_channel("Easel:@draw/%d" % list, clip.duration):
			held.append(String(command[0]))
	check_eq(held, methods.map(func(method: Dictionary) -> String: return method.name))
	var player := add_player(clip, null)
	player.seek(clip.duration)
	await frames(2)
	check_eq(player.get_missing_names(), PackedStringArray())


func test_a_file_gives_only_drawing_commands_within_their_limits() -> void:
	var far := Vector2(9e8, 9e8)
	var commands := [
		[&"queue_free"],
		[&"set_script", "res://harness/runner.gd"],
		[&"draw_arc", far, 9e8, 0.0, 1.0, 1 << 40, Color.RED],
		[&"draw_circle", Vector2(NAN, 0), 1.0, Color.RED],
		[&"draw_circle", null, null],
		[&"draw_texture", ["res://harness/runner.gd"], far],
		[&"draw_dashed_line", -far, far, Color.BLACK, 1.0, 1e-9],
		[&"draw_rect", Vector4(0, 0, 50, 50), Color.GREEN],
	]
	var clip := await forge({":@clip": false, "Easel:@node": &"Node2D", "Easel:@draw/0": commands})
	expect_error("some of what Easel draws")
	var player := add_player(clip, null)
	player.seek(0.0)
	check_eq((await picture_shown()).get_pixel(40, 10), Color.GREEN)
	check_eq(player.get_puppet().get_node("Easel").get_script(), null)


func test_the_redraw_that_a_recorder_asks_for_takes_no_random_numbers() -> void:
	var level := Node2D.new()
	Cast.add(level, Easel.new(), "Easel").paint = func(_item: CanvasItem) -> void: randi()
	add_child(level)
	await frames(2)
	seed(7)
	var expected := randi()
	seed(7)
	_add_recorder(level).start()
	await frames(2)
	check_eq(randi(), expected)


func test_a_global_shader_parameter_is_the_clips_only_while_that_shows() -> void:
	var type := RenderingServer.GLOBAL_VAR_TYPE_COLOR
	RenderingServer.global_shader_parameter_add(&"test_dusk", type, Color.BLACK)
	RenderingServer.global_shader_parameter_set(&"test_dusk", Color.RED)
	var level := Node2D.new()
	var sky: ColorRect = Cast.add(level, ColorRect.new(), "Sky", {size = Vector2(99, 99)})
	sky.material = _material(GLOBAL_SHADER, "dusk.gdshader")
	var darken := func(tick: int) -> void:
		if tick == 5:
			RenderingServer.global_shader_parameter_set(&"test_dusk", Color.GREEN)
	var clip := await record(add_recorded(level, CLIP), 10, darken)
	RenderingServer.global_shader_parameter_set(&"test_dusk", Color.BLUE)
	var player := add_player(clip, level, {hide_source = true})
	for step in [[0.0, Color.RED], [clip.duration, Color.GREEN]]:
		player.seek(step[0])
		check_eq((await picture_shown()).get_pixel(9, 9), step[1])
	player.stop()
	check_eq((await picture_shown()).get_pixel(9, 9), Color.BLUE, "after the clip")
	player.seek(0.0)
	player.free()
	check_eq((await picture_shown()).get_pixel(9, 9), Color.BLUE, "after its player")
	level.free()
	RenderingServer.global_shader_parameter_remove(&"test_dusk")


func test_what_is_drawn_past_the_nodes_or_by_the_clock_is_named() -> void:
	var made_early := RenderingServer.canvas_item_create()
	var level := Node2D.new()
	var code := "shader_type canvas_item; void fragment() { COLOR.r = sin(TIME); }"
	Cast.add(level, ColorRect.new(), "Water").material = _material(code, "water.gdshader")
	Cast.add(level, Easel.new(), "Easel").paint = func(item: CanvasItem) -> void:
		RenderingServer.canvas_item_add_rect(item.get_canvas_item(), Rect2(0, 0, 9, 9), Color.RED)
	var recorder := add_recorded(level, CLIP)
	await record(recorder, 3, func(_tick: int) -> void: pass)
	var names := " ".join(recorder.get_unrecorded_names())
	for part in ["through RenderingServer", "what Easel draws", "the TIME of res://"]:
		check(part in names, "%s in: %s" % [part, names])
	RenderingServer.free_rid(made_early)
	level.get_node("Easel").free()
	await record(recorder, 3, func(_tick: int) -> void: pass)
	check_eq(recorder.get_unrecorded_names().size(), 1, "only the shader is left")


func _paint_shots(item: CanvasItem, tick: int) -> void:
	for shot in tick:
		item.draw_texture(dot, Vector2(10 + 3 * (tick - shot), 20 + 9 * shot))
	item.draw_polyline([Vector2(100, 200), Vector2(100 + 4 * tick, 120)], Color.GREEN, 4)
	var font := ThemeDB.fallback_font
	font.draw_string(item.get_canvas_item(), Vector2(120, 40), "%d hits" % tick)


## A value that a drawing method takes without an error.
func _argument(parameter: Dictionary, method: String) -> Variant:
	var corners := 4 if method.begins_with("draw_multiline") else 3
	var points := [Vector2.ZERO, Vector2(9, 0), Vector2(0, 9), Vector2(9, 9)].slice(0, corners)
	var by_class := {
		&"Texture2D": dot,
		&"Font": ThemeDB.fallback_font,
		&"StyleBox": StyleBoxFlat.new(),
		&"Mesh": QuadMesh.new(),
		&"MultiMesh": MultiMesh.new(),
	}
	var by_type := {
		TYPE_PACKED_VECTOR2_ARRAY: PackedVector2Array(points),
		TYPE_PACKED_COLOR_ARRAY: PackedColorArray([Color.RED]),
		TYPE_STRING: "a",
		TYPE_FLOAT: 1.0,
		TYPE_INT: 0 if parameter.class_name else 8,
	}
	if parameter.type == TYPE_OBJECT:
		return by_class[parameter.class_name]
	return by_type.get(parameter.type, type_convert(null, parameter.type))


func _material(code: String, title: String) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = Cast.loaded(Shader.new(), title)
	material.shader.code = code
	return material


func _add_recorder(level: Node) -> GhostRecorder:
	return Cast.add(level, GhostRecorder.new(), "Recorder", CLIP)
