extends "support/ghost_test.gd"
## AnimationTrees and skeletons. The tracks are on bones, which only the tree can pose.


func test_a_state_machine_with_a_blend_space() -> void:
	var space := AnimationNodeBlendSpace1D.new()
	_add_blend_point(space, "walk", 0.0)
	_add_blend_point(space, "run", 1.0)
	var machine := AnimationNodeStateMachine.new()
	machine.add_node("move", space)
	machine.add_node("jump", _leaf("jump"))
	_connect(machine, "Start", "move").advance_mode = 2
	_connect(machine, "move", "jump")
	var landing := _connect(machine, "jump", "move")
	landing.advance_mode = 2
	landing.switch_mode = AnimationNodeStateMachineTransition.SWITCH_MODE_AT_END
	var steer := func(tick: int, tree: AnimationTree) -> void:
		tree["parameters/move/blend_position"] = absf(sin(tick / 40.0))
		if tick in [50, 120]:
			tree["parameters/playback"].travel("jump")
	var player := await _check_tree(machine, steer)
	player.seek(1.0)
	var tree: AnimationTree = player.get_puppet().get_node("Tree")
	check_eq(tree["parameters/playback"].get_current_node(), "jump")
	check_eq(landing.advance_mode, 2, "the game's own tree is as it was")
	check(machine.get_node("jump") is AnimationNodeAnimation)


func test_a_blend_tree_with_a_one_shot_a_transition_and_a_time_scale() -> void:
	var blend := AnimationNodeBlendTree.new()
	var choice := AnimationNodeTransition.new()
	choice.add_input("slow")
	choice.add_input("fast")
	for title in ["walk", "run", "jump"]:
		blend.add_node(title, _leaf(title))
	blend.add_node("choice", choice)
	blend.add_node("pace", AnimationNodeTimeScale.new())
	blend.add_node("shot", AnimationNodeOneShot.new())
	blend.node_connections = (
		["choice", 0, "walk", "choice", 1, "run", "pace", 0, "choice"]
		+ ["shot", 0, "pace", "shot", 1, "jump", "output", 0, "shot"]
	)
	var steer := func(tick: int, tree: AnimationTree) -> void:
		tree["parameters/pace/scale"] = 1.0 + tick / 100.0
		if tick % 45 == 1:
			tree["parameters/choice/transition_request"] = "fast" if tick % 2 else "slow"
		if tick in [60, 130]:
			tree["parameters/shot/request"] = AnimationNodeOneShot.ONE_SHOT_REQUEST_FIRE
	await _check_tree(blend, steer)


func test_a_node_that_a_tree_gains_between_two_recordings_is_in_the_second() -> void:
	var blend := AnimationNodeBlendTree.new()
	var figure := _figure(blend)
	var recorder := add_recorded(figure)
	await record(recorder, 2, func(_tick): pass)
	blend.add_node("pace", AnimationNodeTimeScale.new())
	var hurry := func(tick: int) -> void: figure.get_node("Tree")["parameters/pace/scale"] = tick
	check("Tree:pace/scale" in (await record(recorder, 4, hurry)).get_channel_names())


func test_cross_fades_are_played_through() -> void:
	await _check_travel(0.5)


func test_a_state_entered_with_no_fade_shows_in_the_same_tick_as_it_did() -> void:
	await _check_travel(0.0)


func test_bones_posed_by_code_are_recorded_as_an_option() -> void:
	for is_on in [false, true]:
		var figure := _figure(_leaf("walk"))
		var skeleton: Skeleton3D = figure.get_node("Skeleton")
		var nod := func(tick: int) -> void:
			skeleton.set_bone_pose_rotation(1, Quaternion(Vector3.RIGHT, tick / 20.0))
		var describe := func(node: Node) -> Array:
			return _describe(node) + [node.get_node("Skeleton").get_bone_pose_rotation(1)]
		var seen := []
		var look := func(_tick: int) -> void: seen.append(describe.call(figure))
		var data := await record(add_recorded(figure, {record_skeletons = is_on}), 40, nod, look)
		check_eq("Skeleton:head/rotation" in data.get_channel_names(), is_on)
		check(not "Skeleton:head/scale" in data.get_channel_names())
		if is_on:
			check_playback(add_player(data, figure), seen, describe, 0.011)


func test_bones_are_recorded_as_their_modifiers_leave_them() -> void:
	var figure := _figure(_leaf("walk"))
	var aim := Cast.add(self, Node3D.new(), "Aim", {position = Vector3(100, 0, 0)})
	var looker := Cast.add(figure.get_node("Skeleton"), LookAtModifier3D.new(), "Looker")
	var recorder := add_recorded(figure, {record_skeletons = true})
	looker.bone = 1
	looker.target_node = aim.get_path()
	var player := add_player(await record(recorder, 10, func(_tick: int) -> void: pass), figure)
	player.seek(0.15)
	var head: Quaternion = player.get_puppet().get_node("Skeleton").get_bone_pose_rotation(1)
	check_near(head * Vector3.BACK, Vector3.RIGHT, 0.03)


func _check_tree(root: AnimationRootNode, steer: Callable) -> GhostPlayer:
	var figure := _figure(root)
	var scene := Cast.pack(figure)
	var seen := []
	var look := func(_tick: int) -> void: seen.append(_describe(figure))
	var data := await record(add_recorded(figure), 180, steer.bind(figure.get_node("Tree")), look)
	# On the tick of a switch, the engine names the new state and still shows the old one.
	for channel: String in ["Tree:playback", "Tree:shot/active"]:
		for tick in range(1, seen.size()):
			var before: Variant = data.sample_channel(channel, (tick - 1) / 60.0)
			if data.sample_channel(channel, tick / 60.0) != before:
				seen[tick] = []
	var player: GhostPlayer
	for original: Object in [figure, scene]:
		player = add_player(data, original)
		check_playback(player, seen, _describe, 0.02, 2)
		await frames(2)
		check(not player.get_puppet().has_meta("called"), "no method is called")
	check(figure.has_meta("called"), "the method track runs in the game")
	return player


func _figure(root: AnimationRootNode) -> Node3D:
	var figure := Node3D.new()
	var skeleton: Skeleton3D = Cast.add(figure, Skeleton3D.new(), "Skeleton")
	skeleton.add_bone("hip")
	skeleton.add_bone("head")
	var animations := {}
	for index in 3:
		var animation := Cast.animation([0.8, 0.5, 0.4][index], index < 2, {})
		var track := animation.add_track(Animation.TYPE_POSITION_3D)
		animation.track_set_path(track, "Skeleton:hip")
		animation.position_track_insert_key(track, 0.0, Vector3.ZERO)
		animation.position_track_insert_key(track, 0.3, Basis.IDENTITY[index])
		Cast.add_method_key(animation, ".", "set_meta", ["called", true])
		animations[["walk", "run", "jump"][index]] = animation
	Cast.add_mixer(figure, AnimationPlayer.new(), "Library", animations)
	var tree := AnimationTree.new()
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_PHYSICS
	Cast.add(figure, tree, "Tree", {tree_root = root, anim_player = ^"../Library"})
	return figure


func _describe(figure: Node) -> Array:
	return [figure.get_node("Skeleton").get_bone_pose_position(0)]


## From Godot 4.7 on a point takes a name, and warns without one.
func _add_blend_point(space: AnimationNodeBlendSpace1D, animation: String, at: float) -> void:
	var arguments := [_leaf(animation), at, -1, animation]
	space.callv(
		"add_blend_point", arguments.slice(0, space.get_method_argument_count("add_blend_point"))
	)


func _check_travel(fade_seconds: float) -> void:
	var machine := AnimationNodeStateMachine.new()
	machine.add_node("walk", _leaf("walk"))
	machine.add_node("run", _leaf("run"))
	_connect(machine, "Start", "walk").advance_mode = 2
	_connect(machine, "walk", "run").xfade_time = fade_seconds
	var figure := _figure(machine)
	var steer := func(tick: int) -> void:
		if tick == 20:
			figure.get_node("Tree")["parameters/playback"].travel("run")
	var seen := []
	var look := func(_tick: int) -> void: seen.append(_describe(figure)[0])
	var player := add_player(await record(add_recorded(figure), 70, steer, look), figure)
	player.callback_mode = GhostPlayer.CALLBACK_MANUAL
	player.play()
	var worst := 0.0
	for tick in range(1, 70):
		player.advance(1.0 / 60.0)
		worst = maxf(worst, _describe(player.get_puppet())[0].distance_to(seen[tick]))
	check(worst < 0.08, "%s m off" % worst)


func _leaf(title: String) -> AnimationNodeAnimation:
	var leaf := AnimationNodeAnimation.new()
	leaf.animation = title
	return leaf


func _connect(machine: AnimationNodeStateMachine, from: String, to: String) -> Resource:
	var transition := AnimationNodeStateMachineTransition.new()
	machine.add_transition(from, to, transition)
	return transition
