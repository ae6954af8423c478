extends "support/clip_test.gd"
## A clip has what the player saw wherever and whenever that was, and can be cut.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}


func test_what_is_drawn_from_outside_the_level() -> void:
	var holder: Node2D = Cast.add(self, Node2D.new(), "Holder", {position = Vector2(100, 0)})
	Cast.add(holder, Sprite2D.new(), "Backdrop", {position = Vector2(5, 0)})
	var level: Node2D = Cast.add(holder, Node2D.new(), "Level")
	var recorder: GhostRecorder = Cast.add(level, GhostRecorder.new(), "Recorder", CLIP)
	var act := func(tick: int) -> void:
		if tick == 3:
			Cast.add(self, shot_scene().instantiate(), "Shot", {position = Vector2(7, 8)})
			Cast.add(Cast.add(self, CanvasLayer.new(), "Menu"), Label.new(), "Paused")
			Cast.add(self, AudioStreamPlayer.new(), "Music")
	var player := add_player(await record(recorder, 6, act), level, {allowed_paths = ["res://*"]})
	player.seek(1.0)
	var view := player.get_puppet().get_viewport()
	var find := func(title: String) -> Node: return view.find_child(title, true, false)
	check_eq(find.call("Backdrop").global_position, Vector2(105, 0))
	check(player.get_puppet().is_greater_than(find.call("Backdrop")), "it is drawn first")
	check_eq([find.call("Shot").global_position, find.call("Shot").visible], [Vector2(7, 8), true])
	check(find.call("Paused") == null and find.call("Music") == null, "these go on over the clip")


func test_a_rolling_clip_forgets_what_is_long_gone() -> void:
	var most: int = ProjectSettings.get_setting("ghost_replay/limits/max_channels", 0)
	ProjectSettings.set_setting("ghost_replay/limits/max_channels", 100)
	var level := Node2D.new()
	var recorder := add_recorded(level, CLIP.merged({keep_seconds = 0.2}))
	recorder.start()
	for wave in 60:
		var gun := Cast.add(level, Node2D.new(), "Gun%d" % wave)
		var paint := CanvasItemMaterial.new()
		paint.particles_anim_h_frames = wave + 1
		var shot := Cast.add(gun, Sprite2D.new(), "Shot", {material = paint})
		for tick in 10:
			shot.position.x += 3.0
			await ticks()
		shot.free()
		Cast.add(gun, Marker2D.new(), "Muzzle")
		level.remove_child(gun)
		gun.free()
		await ticks()
	ProjectSettings.set_setting("ghost_replay/limits/max_channels", most)
	check_eq(recorder.get_unrecorded_names(), PackedStringArray())
	check(recorder.get_clip(1.0).get_channel_names().size() < 20)


func test_a_clip_taken_in_a_tick_ends_with_that_tick() -> void:
	var level := Node2D.new()
	var hero: Polygon2D = Cast.add(level, Polygon2D.new(), "Hero")
	var recorder := add_recorded(level, CLIP)
	var clips := []
	var act := func(tick: int) -> void:
		hero.position.x = tick * 20.0
		if tick == 9:
			hero.invert_enabled = true
			clips.append(recorder.get_clip(1.0))
	var whole := await record(recorder, 12, act)
	check_near(clips[0].duration, 9 / 60.0, 1e-6)
	check_near(clips[0].sample_channel("Hero:position", 1.0).x, 180.0, 0.3)
	check_eq(clips[0].sample_channel("Hero:invert_enabled", 1.0), true)
	check_near(whole.duration, 12 / 60.0, 1e-6, "the recording is as it would have been")
	check_near(whole.sample_channel("Hero:position", 10 / 60.0).x, 200.0, 0.3)


func test_a_short_flash_in_a_large_level() -> void:
	var level := Node3D.new()
	for index in 600:
		Cast.add(level, MeshInstance3D.new(), "Thing%d" % index)
	var flash := StandardMaterial3D.new()
	var act := func(tick: int) -> void:
		for index in range(0, 600, 50):
			level.get_child(index).material_overlay = flash if tick > 10 and tick <= 16 else null
	var data := await record(add_recorded(level, CLIP), 20, act)
	for index in range(0, 600, 50):
		check(data.sample_channel("Thing%d:material_overlay" % index, 14 / 60.0) != null)


func test_the_camera_follows_a_spawned_node_or_says_that_it_cannot() -> void:
	var level := Node2D.new()
	var recorder := add_recorded(level, CLIP)
	recorder.start()
	for x in [600, 900]:
		level.add_child(Sprite2D.new())
		level.get_child(-1).position.x = x
	await ticks(3)
	var path := level.get_path_to(level.get_child(-1))
	var settings := {camera_mode = GhostPlayer.CAMERA_FOLLOW, camera_target_path = path}
	var player := add_player(recorder.get_clip(1.0), level, settings)
	player.seek(0.03)
	check_eq(player.get_puppet().get_viewport().get_camera_2d().position.x, 900.0)
	expect_error("has no 2D or 3D node")
	player.camera_target_path = ^"Nobody"


func test_a_viewports_picture_is_the_copys_own() -> void:
	var level := Node2D.new()
	var view: SubViewport = Cast.add(level, SubViewport.new(), "View")
	Cast.add(level, Sprite2D.new(), "Screen", {texture = view.get_texture()})
	var player := add_player(await record(add_recorded(level, CLIP), 2, func(_tick): pass), level)
	player.seek(0.0)
	var copy := player.get_puppet()
	check_eq(copy.get_node("Screen").texture, copy.get_node("View").get_texture())


func test_a_slice_starts_with_all_that_was_showing() -> void:
	var level := Node2D.new()
	var recorder := add_recorded(level, CLIP)
	var act := func(tick: int) -> void:
		if tick in [5, 50]:
			Cast.add(level, Sprite2D.new(), "Shot%d" % tick)
		if tick >= 5:
			level.get_node("Shot5").position.x = tick
		recorder.add_event("tick", tick)
	var whole := await record(recorder, 60, act)
	whole.level_id = "hill"
	var slice := reloaded(whole.slice(20 / 60.0, 40 / 60.0))
	check_eq([slice.duration, slice.level_id, slice.get_events().size()], [20 / 60.0, "hill", 21])
	var player := add_player(slice, level)
	player.seek(0.0)
	check_near(player.get_puppet().get_node("Shot5").position.x, 20.0, 0.5)
	check(not player.get_puppet().has_node("Shot50"))
	check_eq([whole.slice(0.5).duration, GhostData.new().slice(0.0)], [0.5, null])


func test_an_old_ghost_finds_its_moved_and_renamed_parts() -> void:
	var hero := Cast.hero()
	var act := func(tick: int) -> void:
		hero.get_node("Move").play("run")
		hero.get_node("Flip").rotation = tick / 30.0
	var data := await record(add_recorded(hero), 30, act)
	var updated := Cast.add(self, Cast.hero(), "Updated")
	updated.get_node("Attack").free()
	updated.get_node("Flip").reparent(Cast.add(updated, Node2D.new(), "Looks"))
	var mover: AnimationPlayer = updated.get_node("Move")
	mover.name = "Animator"
	mover.root_node = ^"../Looks"
	mover.get_animation_library("").rename_animation("run", "sprint")
	var player := add_player(data, updated, {renames = {run = "sprint"}})
	player.seek(0.25)
	check_near(player.get_puppet().get_node("Looks/Flip").rotation, 0.5, 0.01)
	check_eq(player.get_puppet().get_node("Looks/Flip/Sprite").frame, 4)
	check_eq(player.get_missing_names(), PackedStringArray())


func test_the_next_clip_keeps_the_copy_and_changes_what_was_spawned() -> void:
	var scene := level_scene("kept")
	var shot := shot_scene()
	var level := scene.instantiate()
	var recorder := add_recorded(level, CLIP)
	var player := add_player(null, level)
	var copies := []
	for count in [3, 1, 2]:
		var act := func(tick: int) -> void:
			if tick <= count:
				Cast.add(level.get_node("Shots"), shot.instantiate(), "Shot%d" % (tick * count))
		player.data = await record(recorder, 5, act)
		player.seek(4 / 60.0)
		var names := func(root: Node) -> Array:
			return root.get_node("Shots").get_children().map(func(it): return it.name)
		check_eq(names.call(player.get_puppet()), names.call(level))
		copies.append(player.get_puppet().get_node("Hero").get_instance_id())
		for fired in level.get_node("Shots").get_children():
			fired.free()
	check_eq(copies.count(copies[0]), 3)


func test_a_file_cannot_blow_up_a_viewport_through_its_container() -> void:
	var channels := {
		":@clip": false,
		"Frame:@node": &"SubViewportContainer",
		"Frame:stretch": true,
		"Frame:custom_minimum_size": Vector2(90000, 90000),
		"Frame/View:@node": &"SubViewport",
	}
	var player := add_player(await forge(channels), null, {end_behavior = GhostPlayer.END_HOLD})
	player.play()
	await frames(3)
	check_eq(player.get_puppet().get_node("Frame").size.x, 90000.0)
	check(player.get_puppet().get_node("Frame/View").size.x <= 4096)


func test_what_a_camera_carries_is_kept_as_closely_as_the_camera() -> void:
	var level := Node3D.new()
	var body: Node3D = Cast.add(level, Node3D.new(), "Body")
	Cast.add(Cast.add(body, Camera3D.new(), "Eye"), MeshInstance3D.new(), "Gun")
	var walk := func(tick: int) -> void: body.position.x = sin(tick * tick * 0.01)
	var data := await record(add_recorded(level, CLIP), 60, walk)
	for tick in 60:
		check_near(
			data.sample_channel("Body:position", tick / 60.0).x, sin(tick * tick * 0.01), 0.002
		)
