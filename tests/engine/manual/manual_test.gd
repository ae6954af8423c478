extends EngineTest
## What the tests of the manual's code share.

const Page := preload("page.gd")


func after_each():
	SReplay.stop()
	get_tree().paused = false
	if get_tree().current_scene:
		get_tree().unload_current_scene()


## Makes files appear under res://, where a page expects them, and leaves the project as it is.
## [param files] has a resource, a node or something with save() for each path.
func mount(files):
	var pack = "user://%d.pck" % Time.get_ticks_usec()
	var packer = PCKPacker.new()
	packer.pck_start(pack)
	for path in files:
		var source = "user://" + path.get_file()
		save(files[path], source)
		packer.add_file(path, source)
	packer.flush()
	check(ProjectSettings.load_resource_pack(pack), "mounted")


func save(content, path):
	if content is Node:
		var scene = PackedScene.new()
		scene.pack(content)
		content.free()
		content = scene
	check_eq(ResourceSaver.save(content, path) if content is Resource else content.save(path), OK)


## A level with a sprite called Character, which has a recorder called Recorder.
func make_level():
	var level = named(Node2D.new(), "Level")
	var character = named(Sprite2D.new(), "Character")
	character.texture = GradientTexture2D.new()
	character.add_child(named(GhostRecorder.new(), "Recorder"))
	level.add_child(character)
	return level


func named(node, node_name):
	node.name = node_name
	return node


## Puts [param race] in a new level, in the tree, with a player called Ghost.
func add_race(race):
	var level = make_level()
	level.add_child(named(GhostPlayer.new(), "Ghost"))
	level.get_node("Ghost").source_path = ^"../Character"
	race.recorder_path = ^"../Character/Recorder"
	race.player_path = ^"../Ghost"
	race.level_id = "harbour"
	level.add_child(race)
	add_child(level)
	return race


## Moves [param node] 2 px to the right on each of [param count] ticks.
func walk(node, count):
	for tick in count:
		await ticks()
		node.position.x += 2.0
	await frames()


func drive_lap(race, seconds):
	var character = race.get_node("../Character")
	await frames()
	character.position.x = 0.0
	race.start_lap()
	await walk(character, roundi(seconds * 60.0))
	race.finish_lap()


func press(code, is_pressed = true):
	var event = InputEventKey.new()
	event.keycode = code
	event.pressed = is_pressed
	Input.parse_input_event(event)


## Waits until a scene of that path, which was not there before, is the current one.
func opened(path):
	for frame in 2000:
		var scene = get_tree().current_scene
		if scene and scene.scene_file_path == path and not scene.has_meta(&"seen"):
			scene.set_meta(&"seen", true)
			return scene
		await frames()
	check(false, path + " was opened")
