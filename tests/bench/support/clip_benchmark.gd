extends "benchmark.gd"
## Base of the clip benchmarks: scenes with no files, and recorders of levels.


## The scene of `root`, which is freed, as if the game had loaded it.
func loaded(root: Node, title: String) -> PackedScene:
	var scene := PackedScene.new()
	root.name = title
	scene.pack(root)
	scene.take_over_path("res://bench/%s.tscn" % title)
	root.free()
	return scene


## A level of `count` nodes from `make`, in a row.
func level_scene(root: Node, count: int, make: Callable) -> PackedScene:
	for index in count:
		var node: Node = make.call()
		node.name = "Part%d" % index
		node.position.x = index
		root.add_child(node)
		node.owner = root
	return loaded(root, "level%d" % count)
