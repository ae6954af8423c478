extends "rewind_test.gd"


class Waiter:
	extends Node2D
	var rings := 0

	func ring():
		rings += 1

	func wait_for(event: Signal):
		await event
		rings += 1


func player_for(target: Node) -> AnimationPlayer:
	var library := AnimationLibrary.new()
	for name_and_goal in [["walk", Vector2(60, 0)], ["jump", Vector2(0, -30)]]:
		var animation := Animation.new()
		animation.length = 0.7
		animation.loop_mode = Animation.LOOP_LINEAR
		var track := animation.add_track(Animation.TYPE_VALUE)
		animation.track_set_path(track, "%s:position" % target.name)
		animation.track_insert_key(track, 0.0, Vector2.ZERO)
		animation.track_insert_key(track, 0.7, name_and_goal[1])
		library.add_animation(name_and_goal[0], animation)
	var player := AnimationPlayer.new()
	player.add_animation_library("", library)
	return put(player, {"name": "Player"})


func after(seconds: float, callable: Callable):
	var timer := put(Timer.new(), {"wait_time": seconds, "one_shot": true, "autostart": true})
	timer.timeout.connect(callable)


func test_timers_ring_again():
	var waiter := put(Waiter.new())
	after(1.0, waiter.ring)
	var repeating := put(Timer.new(), {"wait_time": 0.37, "autostart": true})
	repeating.timeout.connect(waiter.ring)
	await check_repeats(func(): return [waiter.rings, repeating.time_left, repeating.wait_time])
	check_eq(waiter.rings, 6)


func test_animations_play_on():
	var sprite := put(Sprite2D.new(), {"name": "Sprite"})
	var player := player_for(sprite)
	player.play("walk")
	after(0.8, player.play.bind("jump", -1, 2.0))
	after(1.2, player.pause)
	var flip_book := AnimatedSprite2D.new()
	flip_book.sprite_frames = SpriteFrames.new()
	for _frame in 4:
		flip_book.sprite_frames.add_frame("default", PlaceholderTexture2D.new())
	put(flip_book).play("default", 3.0)
	after(1.1, flip_book.stop)
	await check_repeats(
		func():
			return [
				sprite.position, player.current_animation, flip_book.frame, flip_book.frame_progress
			]
	)


func test_a_revived_player_plays_on():
	var sprite := put(Sprite2D.new(), {"name": "Sprite"})
	var player := player_for(sprite)
	player.play("walk")
	var first := await trace(30, func(): return sprite.position)
	player.free()
	await run()
	back(11)
	check_eq(await trace(10, func(): return sprite.position), first.slice(20))


func test_a_tree_plays_on():
	var sprite := put(Sprite2D.new(), {"name": "Sprite"})
	player_for(sprite)
	var machine := AnimationNodeStateMachine.new()
	for state in ["walk", "jump"]:
		var node := AnimationNodeAnimation.new()
		node.animation = state
		machine.add_node(state, node)
	machine.add_transition("walk", "jump", AnimationNodeStateMachineTransition.new())
	var tree := put(AnimationTree.new(), {"tree_root": machine, "anim_player": ^"../Player"})
	var below := put(Node.new(), {"name": "Below", "unique_name_in_owner": true}, tree)
	below.owner = level
	var playback: AnimationNodeStateMachinePlayback = tree["parameters/playback"]
	playback.start("walk")
	after(0.8, playback.travel.bind("jump"))
	await check_repeats(func(): return [sprite.position, playback.get_current_node()])
	check_eq(playback.get_current_node(), "jump")
	check_eq(level.get_node_or_null("%Below"), below)


func test_a_blend_tree_plays_on():
	var sprite := put(Sprite2D.new(), {"name": "Sprite"})
	player_for(sprite)
	var blend := AnimationNodeBlendTree.new()
	blend.add_node("mix", AnimationNodeBlend2.new())
	blend.add_node("shot", AnimationNodeOneShot.new())
	for input in [["walk", "mix", 0], ["jump", "mix", 1], ["jump", "shot", 1]]:
		var node := AnimationNodeAnimation.new()
		node.animation = input[0]
		blend.add_node(input[0] + input[1], node)
		blend.connect_node(input[1], input[2], input[0] + input[1])
	blend.connect_node("shot", 0, "mix")
	blend.connect_node("output", 0, "shot")
	var tree := put(AnimationTree.new(), {"tree_root": blend, "anim_player": ^"../Player"})
	after(0.6, tree.set.bind("parameters/mix/blend_amount", 0.3))
	after(1.1, tree.set.bind("parameters/shot/request", 1))
	await check_repeats(func(): return [sprite.position, tree["parameters/shot/active"]])


func test_an_animation_in_3d_and_a_follower_of_a_path_play_on():
	var box := put(Node3D.new(), {"name": "Box"})
	var player := player_for(put(Sprite2D.new(), {"name": "Sprite"}))
	var path := put(Path3D.new(), {"name": "Path", "curve": Curve3D.new()})
	for point in [Vector3.ZERO, Vector3.ONE, Vector3(4, 0, 1)]:
		path.curve.add_point(point)
	var follower := put(PathFollow3D.new(), {"name": "Follower"}, path)
	var walk := player.get_animation("walk")
	walk.track_set_path(walk.add_track(Animation.TYPE_ROTATION_3D), "Box")
	walk.track_set_path(walk.add_track(Animation.TYPE_VALUE), "Path/Follower:progress")
	for time in [0.0, 0.7]:
		walk.rotation_track_insert_key(1, time, Quaternion(Vector3.UP, 3 * time))
		walk.track_insert_key(2, time, 5 * time)
	player.play("walk")
	await check_repeats(func(): return [box.transform, follower.progress, follower.transform])


func test_bones_and_turns_are_blended_between_ticks():
	var source := "extends Skeleton3D\nfunc _physics_process(_delta):\n\trotate_y(1.0)\n"
	source += "\tset_bone_pose_position(0, get_bone_pose_position(0) + Vector3.UP)"
	var skeleton: Skeleton3D = script_of(source).new()
	skeleton.add_bone("Arm")
	put(skeleton)
	await run(10)
	var end := [skeleton.get_bone_pose_position(0), skeleton.basis]
	rewind.speed_scale = 0.5
	rewind.rewinding = true
	await run()
	check_near(skeleton.get_bone_pose_position(0), end[0] - Vector3.UP / 2, 1e-5)
	check_near(skeleton.basis.x, end[1].x.rotated(Vector3.UP, -0.5), 1e-5)


func test_bones_go_back():
	var skeleton := Skeleton3D.new()
	skeleton.add_bone("Arm")
	skeleton.set_bone_pose_position(0, Vector3.UP)
	put(skeleton, {"name": "Skeleton"})
	await run(5)
	skeleton.set_bone_pose_position(0, Vector3.LEFT)
	await run(5)
	skeleton.free()
	back(6)
	check_eq(level.get_node("Skeleton").get_bone_pose_position(0), Vector3.UP)


func test_a_tween_of_the_future_is_killed_and_an_older_one_is_named_once():
	var sprite := put(Sprite2D.new(), {"name": "Sprite"})
	var outsider := Node2D.new()
	add_child(outsider)
	await run(10)
	sprite.create_tween().tween_property(sprite, "position:x", 100, 1.0)
	var other := outsider.create_tween()
	other.tween_property(outsider, "position:x", 100, 1.0)
	await run(10)
	back(15)
	await run(5)
	check_eq([sprite.position.x, other.is_running()], [0.0, true])
	var older := sprite.create_tween()
	older.tween_property(sprite, "position:x", 100, 1.0)
	await run(10)
	expect_error('a tween of "Sprite"')
	back(2)
	back(2)
	check(older.is_running())


func test_a_tween_is_known_by_a_name_that_was_given_late_or_came_back():
	var sprite := put(Sprite2D.new(), {"name": "First"})
	await run(2)
	for index in 20:
		sprite.name = "Later%d" % index
		await run()
	for count in [21, 1]:
		var tween := sprite.create_tween()
		tween.tween_interval(1.0)
		await run()
		back(count)
		check(not tween.is_valid(), sprite.name)


func test_an_await_of_the_future_is_dropped_or_named():
	var waiter := put(Waiter.new())
	var timer := put(Timer.new(), {"wait_time": 0.5, "autostart": true})
	await run(10)
	waiter.wait_for(timer.timeout)
	await run(5)
	back(8)
	await run(40)
	check_eq(waiter.rings, 0)
	waiter.wait_for(waiter.renamed)
	await run(5)
	expect_error('await "renamed"')
	back(8)


func test_an_await_that_is_over_is_named_once():
	var waiter := put(Waiter.new())
	var timer := put(Timer.new(), {"one_shot": true})
	await run(5)
	timer.start(10 * TICK)
	waiter.wait_for(timer.timeout)
	await run(20)
	back(2)
	expect_error('was awaiting "timeout"')
	back(12)
	back(1)
	check_eq(waiter.rings, 0)


func test_a_timer_of_the_tree_and_the_time_scale_are_named():
	await run(5)
	get_tree().create_timer(0.01)
	await run(5)
	back(2)
	expect_error("create_timer() was called")
	back(5)
	Engine.time_scale = 0.5
	await run(2)
	expect_error("Engine.time_scale was 1")
	back(2)
	check_eq(Engine.time_scale, 0.5)
	Engine.time_scale = 1.0
