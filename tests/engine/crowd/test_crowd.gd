extends EngineTest

const Runs := preload("runs.gd")

var walk: GhostData
var dash: GhostData
var tumble: GhostData
var target: Node
var crowd: GhostCrowd
var finishes := 0


func before_each() -> void:
	if walk == null:
		walk = await Runs.record(self, Node2D.new(), 120, Runs.walk)
		dash = await Runs.record(self, Node2D.new(), 60, Runs.dash)
		tumble = await Runs.record(self, Node3D.new(), 60, Runs.tumble)
	_use(MultiMeshInstance2D.new())


func after_each() -> void:
	get_tree().physics_interpolation = false
	get_tree().paused = false
	Engine.physics_ticks_per_second = 60


func test_2d_ghosts_show_their_poses_and_tints_in_global_space() -> void:
	target.transform = Transform2D(0.3, Vector2(2, 2), 0.0, Vector2(50, -20))
	check_eq(crowd.add_ghost(walk), OK)
	check_eq(crowd.add_ghost(dash, Color(1, 0, 0, 0.5)), OK)
	check_eq([crowd.get_ghost_count(), crowd.get_duration()], [2, 2.0])
	for time: float in [0.0, 0.9, 0.123, 0.5]:
		crowd.seek(time)
		check_near(target.transform * _pose_2d(0), walk.sample_transform_2d(time), 0.01)
		check_near(target.transform * _pose_2d(1), dash.sample_transform_2d(time), 0.01)
	check_eq(Array(target.multimesh.buffer.slice(8, 12)), [1.0, 1.0, 1.0, 1.0], "default tint")
	check_eq(Array(target.multimesh.buffer.slice(20, 24)), [1.0, 0.0, 0.0, 0.5], "tint")


func test_3d_ghosts_use_the_users_multimesh_and_mesh() -> void:
	_use(MultiMeshInstance3D.new())
	var multimesh := MultiMesh.new()
	var mesh := BoxMesh.new()
	multimesh.use_custom_data = true
	multimesh.instance_count = 5
	multimesh.mesh = mesh
	target.multimesh = multimesh
	target.position = Vector3(5, 6, 7)
	crowd.add_ghost(tumble)
	for time: float in [0.0, 0.77, 0.31, 1.0]:
		crowd.seek(time)
		var floats := multimesh.buffer
		var pose := Transform3D()
		for row in 3:
			pose.origin[row] = floats[row * 4 + 3]
			for column in 3:
				pose.basis[column][row] = floats[row * 4 + column]
		check_near(target.transform * pose, tumble.sample_transform_3d(time), 0.005)
	check(target.multimesh == multimesh and multimesh.mesh == mesh, "the user's resources")
	check(target.material_override.vertex_color_use_as_albedo, "a material that shows tints")


func test_playback_follows_ticks_and_finishes_once() -> void:
	crowd.add_ghost(walk)
	crowd.add_ghost(dash)
	await frames(2)
	check_eq(_shown(), 0, "hidden before play")
	await ticks(1)
	crowd.play()
	check_near(_pose_2d(0).origin.x, 20.0, 0.25, "posed at once")
	await ticks(90)
	check_near(crowd.get_playback_position(), 1.5, 1e-6)
	check_near(_pose_2d(0).origin.x, 110.0, 0.25)
	check_eq(_shown(), 1, "the shorter run is over")
	await ticks(40)
	check_eq([finishes, crowd.is_playing(), _shown()], [1, false, 0])
	crowd.seek(0.2)
	check_eq(_shown(), 2, "back after a seek")
	crowd.stop()
	check_eq([crowd.get_playback_position(), _shown()], [0.0, 0])


func test_still_ghosts_stay_put_when_their_node_moves() -> void:
	crowd.add_ghost(walk)
	crowd.seek(1.0)
	await frames(2)
	target.position = Vector2(300, 0)
	await frames(2)
	check_near(target.transform * _pose_2d(0).origin, Vector2(80, 40), 0.25)


func test_a_crowd_stays_level_with_a_player_started_beside_it() -> void:
	var player := GhostPlayer.new()
	player.target_path = target.get_path()
	player.data = walk
	add_child(player)
	crowd.add_ghost(walk)
	for late: bool in [false, true]:
		await ticks(2)
		if late:
			await get_tree().create_timer(0.0, true, true).timeout
		player.play()
		crowd.play()
		await ticks(10)
		check_near(crowd.get_playback_position(), player.get_playback_position(), 1e-9)


func test_manual_reverse_loop_and_hold() -> void:
	crowd.add_ghost(walk)
	crowd.add_ghost(dash)
	crowd.callback_mode = GhostCrowd.CALLBACK_MANUAL
	crowd.end_behavior = GhostCrowd.END_HOLD
	crowd.speed_scale = -2.0
	crowd.play()
	await ticks(3)
	crowd.advance(0.25)
	check_near(_pose_2d(0).origin.x, 110.0, 0.25, "backwards from the end")
	check_near(_pose_2d(1).origin.x, 5220.0, 0.25, "held")
	crowd.loop = true
	crowd.speed_scale = 1.0
	crowd.advance(1.0)
	check_eq([crowd.get_playback_position(), finishes], [0.5, 0])


func test_idle_mode_pause_and_visibility() -> void:
	crowd.callback_mode = GhostCrowd.CALLBACK_IDLE
	crowd.autoplay = true
	await frames(3)
	crowd.add_ghost(walk)
	await frames(30)
	check_near(crowd.get_playback_position(), 0.5, 1e-6, "autoplay waits for a ghost")
	get_tree().paused = true
	await frames(5)
	get_tree().paused = false
	crowd.pause()
	crowd.ghost_visible = false
	await frames(5)
	check_near(crowd.get_playback_position(), 0.5, 1e-6, "still while paused")
	check_eq(_shown(), 0)
	crowd.ghost_visible = true
	crowd.add_ghost(dash)
	await frames(2)
	check_eq(_shown(), 2, "a ghost joins in mid-run")
	crowd.clear()
	check_eq([crowd.get_ghost_count(), _shown()], [0, 0])


func test_interpolation_moves_each_frame_and_never_smears_a_teleport() -> void:
	get_tree().physics_interpolation = true
	Engine.physics_ticks_per_second = 20
	crowd.add_ghost(dash)
	crowd.speed_scale = 0.5
	crowd.play()
	await frames(6)
	var last := 0.0
	for frame in 100:
		await frames(1)
		var x := _pose_2d(0).origin.x
		check(x < 160.0 or x > 5159.0, "x = %f lies inside the teleport" % x)
		check(x > last or absf(x - 158.0) < 0.3, "moves on each frame")
		last = x
	check(last > 5159.0 and not target.is_physics_interpolated())


func test_a_handler_may_call_back_and_the_target_may_go() -> void:
	crowd.add_ghost(dash)
	crowd.finished.connect(crowd.play.bind(0.25))
	crowd.play(0.99)
	await ticks(3)
	check(crowd.is_playing() and finishes == 1, "restarted from the handler")
	crowd.reparent(self)
	crowd.target_path = target.get_path()
	await ticks(2)
	expect_error("Set target_path")
	target.free()
	await ticks(5)


func test_misuse_names_the_remedy_and_adds_nothing() -> void:
	for data: GhostData in [null, GhostData.new()]:
		expect_error("holds no run")
		check_eq(crowd.add_ghost(data), ERR_INVALID_PARAMETER)
	crowd.add_ghost(tumble)
	expect_error("all 2D or all 3D")
	check_eq(crowd.add_ghost(walk), ERR_INVALID_PARAMETER)
	check_eq(crowd.get_ghost_count(), 1)
	expect_error("need a MultiMeshInstance3D")
	crowd.play()
	await ticks(3)


func test_after_clear_the_ghosts_are_drawn_as_the_sprite_that_is_chosen_then() -> void:
	for side in [8, 16, 0]:
		var sprite := Sprite2D.new()
		add_child(sprite)
		sprite.texture = ImageTexture.create_from_image(
			Image.create_empty(maxi(side, 1), 8, false, Image.FORMAT_RGBA8)
		)
		crowd.clear()
		crowd.sprite_path = sprite.get_path() if side else NodePath()
		crowd.add_ghost(walk)
		crowd.seek(0.0)
		check_eq(target.texture.get_width() if target.texture else 0, side)
		check_eq(target.material != null, side > 0, "the shader of frames")


func _use(node: Node) -> void:
	target = node
	crowd = GhostCrowd.new()
	finishes = 0
	crowd.finished.connect(func() -> void: finishes += 1)
	target.add_child(crowd)
	add_child(target)


func _pose_2d(index: int) -> Transform2D:
	var f: PackedFloat32Array = target.multimesh.buffer.slice(index * 12)
	return Transform2D(Vector2(f[0], f[4]), Vector2(f[1], f[5]), Vector2(f[3], f[7]))


func _shown() -> int:
	if target.multimesh == null:
		return 0
	var indices := range(target.multimesh.visible_instance_count)
	return indices.filter(func(index: int) -> bool: return _pose_2d(index).x.length() > 0).size()
