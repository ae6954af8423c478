extends "rewind_test.gd"


class Waiter:
	extends Node2D
	var rings := 0

	func ring():
		rings += 1

	func wait_for(event: Signal):
		await event
		rings += 1


func check_repeats(look: Callable):
	var first := await trace(90, look)
	for count in [3, 31, 64, 85]:
		if count == 64:
			rewind.rewinding = true
			await run(count)
			rewind.rewinding = false
		else:
			back(count)
		var again := [look.call()] + await trace(count, look)
		for tick in again.size():
			if again[tick] != first[89 - count + tick]:
				check_eq(again[tick], first[89 - count + tick], "%d back, %d on" % [count, tick])
				return
	check(true)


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
	check_eq(waiter.rings, 5)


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
	var playback: AnimationNodeStateMachinePlayback = tree["parameters/playback"]
	playback.start("walk")
	after(0.8, playback.travel.bind("jump"))
	await check_repeats(func(): return [sprite.position, playback.get_current_node()])
	check_eq(playback.get_current_node(), "jump")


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
