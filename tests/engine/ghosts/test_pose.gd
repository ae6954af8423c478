# run: --fixed-fps 240
extends "support/ghost_test.gd"
## The root and the children, in 2D and in 3D.


func after_each() -> void:
	get_tree().physics_interpolation = false


func test_a_teleport_is_never_smeared() -> void:
	for marked in [false, true]:
		var body := Node2D.new()
		body.position.x = 100.0
		var recorder := add_recorded(body)
		var far := 110.0 if marked else 5000.0
		var jump := func(tick: int) -> void:
			if tick == 10:
				body.position.x = far
				if marked:
					recorder.mark_teleport()
		var player := add_player(await record(recorder, 20, jump), body)
		var between := 0
		for step in range(334) + range(333, -1, -1):
			player.seek(step / 1000.0)
			var x: float = player.get_puppet().position.x
			between += int(x > 100.25 and x < far - 0.25)
		check_eq(between, 0, "poses between the two places")


func test_physics_interpolation_smears_no_teleport_and_smooths_fast_motion() -> void:
	var root := Node3D.new()
	var body := Cast.add(root, Node3D.new(), "Body")
	var move := func(tick: int) -> void:
		root.position = Vector3(0.0 if tick < 10 else 500.0, 20.0 * tick, 0.0)
		body.position.z = 0.0 if tick < 15 else 300.0
	var data := await record(add_recorded(root), 24, move)
	check_near(data.sample_transform_3d(4.5 / 60.0).origin.y, 90.0, 0.011, "fast motion slides")
	get_tree().physics_interpolation = true
	var player := add_player(data, root)
	for speed in [1.0, -1.0]:
		player.speed_scale = speed
		player.play()
		var heights := {}
		var between := 0
		while player.is_playing():
			var part: Node3D = player.get_puppet().get_node("Body")
			var drawn := part.get_global_transform_interpolated().origin
			between += int(absf(drawn.x - 250.0) < 249.0) + int(absf(drawn.z - 150.0) < 149.0)
			heights[roundi(drawn.y)] = true
			await frames()
		check_eq(between, 0, "frames between the two places")
		check(heights.size() > 60, "%d heights in 24 ticks" % heights.size())


func test_rotation_takes_the_short_way() -> void:
	var body := Node2D.new()
	body.rotation_degrees = 170.0
	var turn := func(_tick: int) -> void: body.rotation_degrees = -170.0
	var player := add_player(await record(add_recorded(body), 2, turn), body)
	player.seek(0.5 / 60.0)
	check_near(absf(player.get_puppet().rotation_degrees), 180.0, 0.5)


func test_a_2d_root_with_scale_and_mirror_under_a_moving_parent() -> void:
	var platform: Node2D = Cast.add(self, Node2D.new(), "Platform", {rotation = 0.4})
	var body := Node2D.new()
	Cast.add(body, Sprite2D.new(), "Turret", {position = Vector2(10, 0)})
	Cast.add(body, Sprite2D.new(), "Free", {top_level = true})
	var recorder := add_recorded(body)
	body.reparent(platform)
	var move := func(tick: int) -> void:
		platform.position.y = tick * 3.0
		body.scale = Vector2(-0.8 if tick / 20 % 2 else 0.8, 0.8 + 0.2 * sin(tick / 9.0))
		body.get_node("Turret").rotation = tick * 0.2
		body.get_node("Turret").flip_v = tick > 30
		body.get_node("Turret").modulate.g = absf(cos(tick / 20.0))
		body.get_node("Free").position.x = tick
		body.visible = tick < 50 or tick > 55
	var describe := func(node: Node2D) -> Array:
		var turret: Sprite2D = node.get_node("Turret")
		var at := turret.global_transform
		var free: Vector2 = node.get_node("Free").global_position / 100.0
		return [at.x, at.y, at.origin / 20.0, turret.flip_v, turret.modulate, node.visible, free]
	var seen := []
	var look := func(_tick: int) -> void: seen.append(describe.call(body))
	var player := add_player(await record(recorder, 70, move, look), body)
	check_playback(player, seen, describe, 0.025)
	player.seek(19.5 / 60.0)
	check(player.get_puppet().scale.x > 0.79, "a flip does not pass through zero")


func test_a_3d_vehicle_whose_root_stands_still() -> void:
	var root := Node3D.new()
	var body := Cast.add(root, VehicleBody3D.new(), "Body", {freeze = true})
	var wheel := Cast.add(body, Node3D.new(), "Wheel", {position = Vector3(0.5, 0, 1)})
	Cast.add(wheel, MeshInstance3D.new(), "Tyre", {mesh = BoxMesh.new()})
	Cast.add(Cast.add(body, Node3D.new(), "CameraArm"), Camera3D.new(), "Camera")
	var scene := Cast.pack(root)
	var move := func(tick: int) -> void:
		body.position = Vector3(sin(tick / 30.0), 0, cos(tick / 30.0)) * 20.0
		body.rotation = Vector3(0.1, tick / 30.0, 0)
		body.get_node("CameraArm").rotation.y = tick
		wheel.basis = Basis(Vector3.RIGHT, tick * 0.7).scaled(Vector3(-1, 1, 1))
		wheel.visible = tick < 60
	var describe := func(node: Node3D) -> Array:
		var tyre: Node3D = node.get_node("Body/Wheel/Tyre")
		var at := tyre.global_transform
		return [at.origin, at.basis.x, at.basis.y, tyre.is_visible_in_tree()]
	var seen := []
	var look := func(_tick: int) -> void: seen.append(describe.call(root))
	var data := await record(add_recorded(root), 80, move, look)
	check(not "Body/CameraArm:rotation" in data.get_channel_names(), "the camera is left out")
	for original: Object in [root, scene]:
		check_playback(add_player(data, original), seen, describe, 0.025)


func test_the_copy_is_of_the_node_that_the_recorder_is_under() -> void:
	var root := Node3D.new()
	var body := Cast.add(root, CharacterBody3D.new(), "Body")
	var recorder := Cast.add(body, GhostRecorder.new(), "GhostRecorder")
	var scene := Cast.pack(root)
	add_child(root)
	var data := await record(recorder, 6, func(tick: int) -> void: body.position.x = tick)
	for original: Object in [root, body, scene]:
		var player := add_player(data, original)
		player.seek(0.1)
		check_eq(player.get_puppet().name, "Body")
		check_near(player.get_puppet().global_position.x, 6.0, 0.01)


func test_what_never_changes_costs_nothing() -> void:
	var sizes := []
	for count in [0, 40]:
		var body := Node2D.new()
		for index in count:
			Cast.add(body, Sprite2D.new(), "Part%d" % index, {position = Vector2(index, 1)})
		var recorder := add_recorded(body, {actions = ["ui_up"]})
		var data := await record(recorder, 20, func(tick: int) -> void: body.position.x = tick)
		sizes.append(data.save_to_buffer().size())
		check_eq(data.get_channel_names(), PackedStringArray(["position"]))
	check_eq(sizes[1], sizes[0])


func test_a_copy_of_a_character_that_has_changed_since_looks_as_it_did() -> void:
	var scene := Cast.save(Cast.hero(), "user://hero.tscn")
	for hero: Node2D in [Cast.hero(), scene.instantiate()]:
		var recorder := add_recorded(hero)
		hero.get_node("Flip/Sprite").flip_v = true
		var data := await record(recorder, 5, func(_tick: int) -> void: pass)
		hero.get_node("Flip").scale.x = -1.0
		hero.get_node("Flip/Sprite").flip_v = false
		hero.get_node("Flip/Sword").show()
		# This one never had a recorder, and was changed before anything saw it.
		var other: Node2D = Cast.add(self, scene.instantiate(), "Other")
		other.get_node("Flip").scale.x = -1.0
		for original: Object in [hero, other, scene]:
			var player := add_player(data, original)
			player.play()
			var puppet := player.get_puppet()
			check_eq(puppet.get_node("Flip").scale, Vector2.ONE)
			check(
				puppet.get_node("Flip/Sprite").flip_v and not puppet.get_node("Flip/Sword").visible
			)


func test_nested_and_inherited_scenes_and_unique_names() -> void:
	var arm := Node2D.new()
	Cast.add(arm, Sprite2D.new(), "Hand", {hframes = 4, unique_name_in_owner = true})
	var wave := Cast.animation(1.0, true, {"%Hand:frame": [0, 1, 2, 3]})
	Cast.add_mixer(arm, AnimationPlayer.new(), "Waver", {wave = wave}).autoplay = "wave"
	Cast.save(arm, "user://arm.tscn")
	var base := Node2D.new()
	Cast.add(base, load("user://arm.tscn").instantiate(), "Arm")
	Cast.save(base, "user://base.tscn")
	var text := """[gd_scene format=3]
[ext_resource type="PackedScene" path="user://base.tscn" id="1"]
[node name="Heir" instance=ExtResource("1")]
[node name="Hand" parent="Arm" index="0"]
position = Vector2(7, 8)
[node name="Hat" type="Sprite2D" parent="." index="0"]
"""
	FileAccess.open("user://heir.tscn", FileAccess.WRITE).store_string(text)
	var scene: PackedScene = load("user://heir.tscn")
	var heir := scene.instantiate()
	var data := await record(add_recorded(heir), 45, func(_tick: int) -> void: pass)
	for original: Object in [heir, scene]:
		var player := add_player(data, original)
		player.seek(0.6)
		var hand: Sprite2D = player.get_puppet().get_node("Arm/Hand")
		check_eq([hand.frame, hand.position], [2, Vector2(7, 8)])
		check_eq(player.get_puppet().get_child(0).name, "Hat")


func test_children_without_names_are_matched_by_order() -> void:
	var runs := []
	for attempt in 2:
		var body := Node2D.new()
		body.add_child(Sprite2D.new())
		body.add_child(Sprite2D.new())
		var turn := func(tick: int) -> void: body.get_child(1).rotation = tick / 10.0
		runs.append(await record(add_recorded(body), 10, turn))
		var player := add_player(runs[0], body)
		player.seek(5.0 / 60.0)
		check_near(player.get_puppet().get_child(1).rotation, 0.5, 0.01)


func test_a_lower_sample_rate_and_a_wider_tolerance_make_smaller_files() -> void:
	var sizes := []
	for settings in [{}, {sample_rate = 10.0}, {position_tolerance = 8.0}]:
		var body := Node2D.new()
		var shake := func(tick: int) -> void: body.position.x = tick * 5.0 + tick * 7919 % 5
		var data := await record(add_recorded(body, settings), 121, shake)
		check_eq(data.duration, 121.0 / 60.0)
		check_near(data.sample_transform_2d(data.duration).origin, body.position, 8.0)
		sizes.append(data.save_to_buffer().size())
	check(sizes[1] < sizes[0] and sizes[2] < sizes[0], str(sizes))
