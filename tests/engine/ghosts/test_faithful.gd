extends "support/ghost_test.gd"
## A ghost shows what its character gained, lost, swapped and faded into.

var _red := Cast.loaded(Cast.texture(Color.RED, 8), "red.png")
var _blue := Cast.loaded(Cast.texture(Color.BLUE, 16), "blue.png")


func test_parts_that_come_go_and_move_in_mid_run() -> void:
	var shield := Cast.loaded_scene(_sprite("Shield", _blue), "shield")
	var scene := _knight("knight")
	var knight := scene.instantiate()
	var act := func(tick: int) -> void:
		match tick:
			10:
				knight.add_child(shield.instantiate())
			20:
				knight.get_node("Helmet").free()
			30:
				knight.get_node("Sword").reparent(knight.get_node("Hand"), false)
			40:
				knight.get_node("Shield").queue_free()
			45:
				knight.get_node("Hand").add_child(_sprite("Spark", _blue))
	var seen := []
	var look := func(_tick: int) -> void: seen.append([_pictures(knight)])
	var data := await record(add_recorded(knight), 55, act, look)
	seen[40] = seen[39]
	for original: Object in [knight, scene]:
		check_playback(add_player(data, original), seen, func(node): return [_pictures(node)], 0.0)


func test_many_shots_share_a_few_nodes() -> void:
	var bullet := Cast.loaded_scene(_sprite("Bullet", _red), "bullet")
	var gun := Node2D.new()
	var shoot := func(tick: int) -> void:
		for shot in gun.get_children().slice(1):
			shot.position.x += 5.0
			if shot.position.x > 40.0:
				shot.free()
		if tick % 3 == 0:
			gun.add_child(bullet.instantiate())
	var seen := []
	var look := func(_tick: int) -> void: seen.append([_pictures(gun)])
	var player := add_player(await record(add_recorded(gun), 300, shoot, look), gun)
	check_playback(player, seen, func(node): return [_pictures(node)], 0.0)
	check(player.get_puppet().get_child_count() <= 4)


func test_swapped_meshes_and_materials_stay_a_ghosts() -> void:
	var body := Node3D.new()
	var mesh: MeshInstance3D = Cast.add(body, MeshInstance3D.new(), "Mesh", {mesh = BoxMesh.new()})
	var act := func(tick: int) -> void:
		if tick == 10:
			mesh.mesh = SphereMesh.new()
			mesh.mesh.radius = 0.25
			mesh.material_override = StandardMaterial3D.new()
			mesh.material_override.albedo_color = Color.RED
		elif tick == 20:
			mesh.material_override.albedo_color = Color.GREEN
	var player := add_player(await record(add_recorded(body), 30, act), body)
	var copy: MeshInstance3D = player.get_puppet().get_node("Mesh")
	for step in [
		[5, BoxMesh, Color.WHITE], [25, SphereMesh, Color.GREEN], [15, SphereMesh, Color.RED]
	]:
		player.seek(step[0] / 60.0)
		check(is_instance_of(copy.mesh, step[1]), "the mesh at tick %d" % step[0])
		check_eq(copy.get_active_material(0).albedo_color, Color(step[2], 0.5))
	check_eq([copy.mesh.radius, mesh.material_override.albedo_color], [0.25, Color.GREEN])


func test_shader_parameters_are_the_runs_own() -> void:
	var paint := ShaderMaterial.new()
	paint.shader = Shader.new()
	paint.shader.code = "shader_type canvas_item; uniform float flash; uniform vec4 team;"
	paint.set_shader_parameter("team", Vector4.ONE)
	var body := Node2D.new()
	Cast.add(body, Sprite2D.new(), "Sprite", {material = paint})
	var flash := func(tick: int) -> void: paint.set_shader_parameter("flash", tick / 30.0)
	var data := await record(add_recorded(body), 30, flash)
	paint.set_shader_parameter("team", Vector4.ZERO)
	var player := add_player(data, body)
	player.seek(0.25)
	var worn: ShaderMaterial = player.get_puppet().get_node("Sprite").material
	check_near(worn.get_shader_parameter("flash"), 0.5, 0.003)
	check_eq(
		[worn.get_shader_parameter("team"), paint.get_shader_parameter("flash")], [Vector4.ONE, 1.0]
	)


func test_a_trail_stays_where_it_was_drawn() -> void:
	var body := Node2D.new()
	var trail: Line2D = Cast.add(body, Line2D.new(), "Trail", {top_level = true})
	var move := func(tick: int) -> void:
		body.transform = Transform2D(tick * 0.1, Vector2(5000 + tick * 9, 0))
		trail.points = (trail.points + PackedVector2Array([body.position])).slice(-5)
	var player := add_player(await record(add_recorded(body), 40, move), body)
	player.seek(0.5)
	var copy: Line2D = player.get_puppet().get_node("Trail")
	check_eq(
		Array(copy.global_transform * copy.points).map(func(at): return at.x),
		[5234, 5243, 5252, 5261, 5270].map(func(x): return float(x))
	)
	check_eq(copy.modulate.a, 0.5)


func test_a_cross_fade_is_played_in_any_direction() -> void:
	var body := Node2D.new()
	var arm: Node2D = Cast.add(body, Sprite2D.new(), "Arm")
	var moves := {
		low = Cast.animation(2.0, true, {"Arm:position": [Vector2(0, 0), Vector2(0, 30)]}),
		high = Cast.animation(2.0, true, {"Arm:position": [Vector2(100, 0), Vector2(130, 0)]}),
	}
	var mover: AnimationPlayer = Cast.add_mixer(body, AnimationPlayer.new(), "Move", moves)
	var act := func(tick: int) -> void:
		if tick in [1, 20, 60]:
			mover.play("high" if tick == 20 else "low", 0.4)
	var seen := []
	var look := func(_tick: int) -> void: seen.append([arm.position])
	var data := await record(add_recorded(body), 100, act, look)
	check(seen[32][0].x > 30.0 and seen[32][0].x < 70.0, "the character fades")
	check_playback(
		add_player(data, body), seen, func(node): return [node.get_node("Arm").position], 6.0, 1
	)


func test_particles_show_only_if_both_ask() -> void:
	var body := Node2D.new()
	var dust := Cast.add(body, CPUParticles2D.new(), "Dust", {emitting = false})
	var act := func(tick: int) -> void: dust.emitting = tick >= 10
	var data := await record(add_recorded(body, {record_particles = true}), 20, act)
	check(not add_player(data, body).get_puppet().has_node("Dust"))
	var player := add_player(data, body, {show_particles = true})
	for tick in [15, 5]:
		player.seek(tick / 60.0)
		check_eq(player.get_puppet().get_node("Dust").emitting, tick >= 10)


func test_a_ghost_wears_its_own_scene_if_it_may() -> void:
	var truck := Cast.add(self, _knight("truck").instantiate(), "Truck")
	var bike := _knight("bike", _blue)
	var data := await record(add_recorded(bike.instantiate()), 5, func(_tick: int) -> void: pass)
	var skin := func(player: GhostPlayer) -> Texture2D:
		return player.get_puppet().get_node("Helmet").texture
	check_eq(skin.call(add_player(data, truck)), _blue, "it is loaded")
	var model := _knight("model")
	check_eq(skin.call(add_player(data, model)), _red, "the game chose a scene")
	check_eq(skin.call(add_player(data, model, {allowed_paths = ["res://made_up/*"]})), _blue)
	bike.resource_path = ""
	check_eq(skin.call(add_player(data, truck)), _red, "it is not loaded")


func test_a_path_that_is_not_loaded_needs_allowing() -> void:
	const ICON := "res://addons/ghost_replay/icons/GhostCrowd.svg"
	var knight := _knight("painted").instantiate()
	var swap := func(tick: int) -> void:
		knight.get_node("Helmet").texture = load(ICON) if tick == 2 else _red
	var data := await record(add_recorded(knight), 4, swap)
	await ticks()
	expect_error(ICON)
	for patterns in [[], ["res://addons/*.svg"]]:
		check(not ResourceLoader.has_cached(ICON))
		var player := add_player(data, knight, {allowed_paths = patterns})
		player.seek(2.0 / 60.0)
		var path: String = player.get_puppet().get_node("Helmet").texture.resource_path
		check_eq(path, ICON if patterns else _red.resource_path)


func test_what_cannot_be_shown_is_named_in_one_warning() -> void:
	var script := GDScript.new()
	script.source_code = "extends Node2D\nfunc _draw(): pass"
	script.reload()
	var knight := _knight("drawn").instantiate()
	Cast.add(knight, script.new(), "Aura")
	var swap := func(tick: int) -> void:
		knight.get_node("Sword").texture = Cast.texture() if tick > 2 else _red
	var player := add_player(await record(add_recorded(knight), 3, swap), knight)
	expect_error("plays without")
	player.play()
	var names := ["what Aura draws in _draw()", "a texture of Sword that was made in code"]
	check_eq(player.get_missing_names(), PackedStringArray(names))


func test_a_run_relative_to_a_ship_moves_with_the_ship() -> void:
	var ship: Node3D = Cast.add(self, Node3D.new(), "Ship")
	var sailor := Node3D.new()
	var recorder := add_recorded(sailor, {relative_to_path = ship.get_path()})
	var walk := func(tick: int) -> void:
		ship.transform = Transform3D(Basis(Vector3.UP, tick * 0.1), Vector3(tick, 0, 0))
		sailor.position = ship.transform * Vector3(0, 0, tick * 0.1)
	var player := add_player(
		await record(recorder, 30, walk), sailor, {relative_to_path = ship.get_path()}
	)
	player.seek(0.25)
	ship.transform = Transform3D(Basis(Vector3.UP, PI / 2.0), Vector3(0, 7, 0))
	await ticks(2)
	check_near(player.get_puppet().global_position, Vector3(1.5, 7, 0), 0.02)


func test_the_label_goes_with_the_part_that_moves() -> void:
	var root := Node3D.new()
	var model: Node3D = Cast.add(root, MeshInstance3D.new(), "Model", {mesh = BoxMesh.new()})
	var data := await record(
		add_recorded(root), 60, func(tick: int) -> void: model.position.x = tick
	)
	var player := add_player(data, root, {label = "Best"})
	player.seek(0.5)
	var label: Label3D = player.find_children("*", "Label3D", true, false)[0]
	check_near(label.global_position.x, 30.0, 0.02)


func test_ignored_nodes_and_render_layers() -> void:
	var body := Node3D.new()
	Cast.add(body, MeshInstance3D.new(), "Hull", {mesh = BoxMesh.new()})
	var marker: Node3D = Cast.add(body, MeshInstance3D.new(), "Marker")
	marker.add_to_group("ghost_ignore")
	var data := await record(
		add_recorded(body), 5, func(tick: int) -> void: marker.position.x = tick
	)
	check_eq(data.get_channel_names(), PackedStringArray(["position"]))
	var puppet := add_player(data, body, {render_layers = 4}).get_puppet()
	check_eq([puppet.has_node("Marker"), puppet.get_node("Hull").layers], [false, 4])


## Where each sprite that shows is, and how wide.
func _pictures(root: Node) -> Array:
	var sprites := root.find_children("*", "Sprite2D", true, false)
	var shown := sprites.filter(func(sprite: Sprite2D) -> bool: return sprite.is_visible_in_tree())
	var pictures := shown.map(
		func(sprite: Sprite2D) -> String:
			return str(sprite.global_position.round(), sprite.texture.get_width())
	)
	pictures.sort()
	return pictures


func _sprite(title: String, texture: Texture2D) -> Sprite2D:
	var sprite := Sprite2D.new()
	sprite.name = title
	sprite.texture = texture
	return sprite


func _knight(title: String, skin := _red) -> PackedScene:
	var body := Node2D.new()
	Cast.add(body, Sprite2D.new(), "Helmet", {texture = skin, position = Vector2(0, -9)})
	Cast.add(body, Sprite2D.new(), "Sword", {texture = _red, position = Vector2(3, 0)})
	Cast.add(body, Marker2D.new(), "Hand", {position = Vector2(20, 0)})
	return Cast.loaded_scene(body, title)
