extends "workshop_test.gd"
## Recording leaves the game as it is.
# run: --fixed-fps 144


func test_an_animation_tree_runs_on_ticks_and_goes_on_after_stop() -> void:
	var build := func(level):
		var library := AnimationLibrary.new()
		library.add_animation(&"walk", Animation.new())
		library.get_animation(&"walk").length = 10.0
		var tree := AnimationTree.new()
		tree.add_animation_library(&"", library)
		tree.tree_root = AnimationNodeAnimation.new()
		tree.tree_root.animation = &"walk"
		level.add(tree, "Tree")
		level.on_tick = func(_delta): level.note(tree["parameters/current_position"])
	var live := await record_scene(build, 60)
	await ticks(30)
	var tree: AnimationTree = get_tree().current_scene.get_node("Tree")
	check_near(tree["parameters/current_position"], 1.5, 0.05)
	check_same(await play_scene(SReplay.Rate.TIMES_8), live, "history")


func test_a_timer_that_ignores_the_time_scale_keeps_its_length() -> void:
	var build := func(level):
		var timer: Timer = level.add(Timer.new())
		timer.ignore_time_scale = true
		timer.timeout.connect(level.note.bind("timeout"))
		timer.start(0.5)
	check_near((await record_scene(build, 40))[0][0], 30, 1)


func test_a_dialog_gets_no_event_of_ours() -> void:
	get_tree().root.gui_embed_subwindows = true
	var build := func(level):
		var dialog: Window = level.add(Window.new())
		var button := Button.new()
		button.gui_input.connect(level.note)
		dialog.add_child(button)
		dialog.popup(Rect2i(0, 0, 40, 40))
		button.grab_focus()
	check_eq(await record_game(build, 10), [])
	check_eq(await play_scene(), [])


func test_a_listener_in_a_subviewport_gets_that_viewports_coordinates() -> void:
	get_tree().root.size = Vector2i(400, 300)
	var build := func(level):
		var frame: SubViewportContainer = level.add(SubViewportContainer.new())
		frame.stretch = true
		frame.stretch_shrink = 2
		frame.position = Vector2(20, 10)
		frame.size = Vector2(200, 200)
		frame.add_child(SubViewport.new())
		var inner := Workshop.new()
		inner.on_event = func(event): level.note(event.position)
		Workshop.build = func(_inner): pass
		frame.get_child(0).add_child(inner)
	cues[3] = [Devices.click(Vector2(120, 50), true)]
	check_eq((await record_scene(build, 8)).map(func(it): return it[1]), [Vector2(50, 20)])
