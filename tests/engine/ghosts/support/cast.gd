extends RefCounted
## Builds the characters that the tests record.


static func add(parent: Node, child: Node, title: String, properties := {}) -> Node:
	child.name = title
	for property: String in properties:
		child.set(property, properties[property])
	parent.add_child(child)
	return child


static func texture(color := Color.WHITE, size := 32) -> Texture2D:
	var image := Image.create_empty(size, size, false, Image.FORMAT_RGBA8)
	image.fill(color)
	return ImageTexture.create_from_image(image)


## [param tracks] has a list of values for each path. They are spread evenly over the length.
static func animation(length: float, loops: bool, tracks: Dictionary) -> Animation:
	var made := Animation.new()
	made.length = length
	made.loop_mode = Animation.LOOP_LINEAR if loops else Animation.LOOP_NONE
	for path: String in tracks:
		var values: Array = tracks[path]
		var track := made.add_track(Animation.TYPE_VALUE)
		made.track_set_path(track, path)
		if values[0] is int or values[0] is bool:
			made.value_track_set_update_mode(track, Animation.UPDATE_DISCRETE)
		for key in values.size():
			made.track_insert_key(track, length * key / values.size(), values[key])
	return made


static func add_method_key(to: Animation, path: String, method: String, arguments := []) -> void:
	var track := to.add_track(Animation.TYPE_METHOD)
	to.track_set_path(track, path)
	to.track_insert_key(track, 0.05, {method = method, args = arguments})


## Adds an AnimationPlayer or an AnimationTree that moves in physics ticks.
static func add_mixer(parent: Node, mixer: AnimationMixer, title: String, animations: Dictionary):
	var library := AnimationLibrary.new()
	for key: String in animations:
		library.add_animation(key, animations[key])
	mixer.add_animation_library("", library)
	mixer.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_PHYSICS
	return add(parent, mixer, title)


## A platformer's hero: a flip, a sprite sheet, a sword, and players for moving and attacking.
static func hero() -> CharacterBody2D:
	var body := CharacterBody2D.new()
	body.name = "Hero"
	var flip := add(body, Node2D.new(), "Flip")
	add(flip, Sprite2D.new(), "Sprite", {texture = texture(), hframes = 8})
	add(flip, Sprite2D.new(), "Sword", {texture = texture(), visible = false})
	add(body, CollisionShape2D.new(), "Shape", {shape = CircleShape2D.new()})
	var moves := {
		idle = animation(1.0, true, {"Flip/Sprite:frame": [0, 1]}),
		run = animation(0.61, true, {"Flip/Sprite:frame": [2, 3, 4, 5, 6, 7]}),
	}
	add_mixer(body, AnimationPlayer.new(), "Move", moves)
	var swing := {"Flip/Sword:visible": [true, true, false], "Flip/Sword:rotation": [0.0, 1.0]}
	var attack := animation(0.31, false, swing)
	add_method_key(attack, ".", "set_meta", ["struck", true])
	add_mixer(body, AnimationPlayer.new(), "Attack", {attack = attack})
	return body


static func describe_hero(body: Node2D) -> Array:
	var sword: Sprite2D = body.get_node("Flip/Sword")
	return [
		body.global_position / 10.0,
		body.get_node("Flip").scale,
		body.get_node("Flip/Sprite").frame,
		body.get_node("Move").assigned_animation,
		sword.visible,
		sword.rotation,
	]


static func pack(root: Node) -> PackedScene:
	for node in root.find_children("*", "", true, false):
		if not node.owner:
			node.owner = root
	var scene := PackedScene.new()
	scene.pack(root)
	return scene


## Saves [param root] as a scene file, frees it and loads the file.
static func save(root: Node, path: String) -> PackedScene:
	ResourceSaver.save(pack(root), path)
	root.free()
	return load(path)


## Gives [param resource] a path under `res://` with no file, as if the game had loaded it.
static func loaded(resource: Resource, title: String) -> Resource:
	resource.take_over_path("res://made_up/" + title)
	return resource


## The same for the scene of [param root], which is freed.
static func loaded_scene(root: Node, title: String) -> PackedScene:
	var scene := loaded(pack(root), title + ".tscn")
	root.free()
	return scene
