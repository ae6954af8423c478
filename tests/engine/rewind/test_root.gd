extends "rewind_test.gd"
## The root as the target, which takes the autoloads and changes of scene back too.


func test_a_change_of_scene_goes_back_and_the_window_stays():
	add_to_group("rewind_ignore")
	var root := get_tree().root
	var first := Node2D.new()
	first.name = "First"
	root.add_child(first)
	get_tree().current_scene = first
	rewind.target_path = "/root"
	await run(5)
	var next := PackedScene.new()
	var second := Node.new()
	second.name = "Second"
	next.pack(second)
	second.free()
	get_tree().change_scene_to_packed(next)
	root.title = "Changed"
	root.size = Vector2i(321, 234)
	await run(5)
	back(8)
	check_eq([root.title, root.size], ["Changed", Vector2i(321, 234)])
	check_eq(get_tree().current_scene, root.get_node("First"))
	check(not root.has_node("Second"))
	get_tree().unload_current_scene()
