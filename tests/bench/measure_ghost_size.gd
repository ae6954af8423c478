extends SceneTree
## Records a minute of any game with the default settings, and prints the sizes of its character's
## ghost and of the whole scene's clip.
##
## The game needs the addon. After `--`, give a scene, the name of its character, and the actions to
## press. Seeded random numbers choose when each is held. docs/performance.md has the commands.

const SECONDS := 60
## The chance that an action changes in a tick, so that each is held for about half a second.
const CHANGE_CHANCE := 1.0 / 30.0


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var character: Node
	if arguments.size() >= 3 and change_scene_to_file(arguments[0]) == OK:
		await process_frame
		await process_frame
		character = current_scene.find_child(arguments[1], true, false)
	if character == null:
		printerr("After --, give a scene, the name of a node in it, and the actions to press.")
		quit(1)
		return
	var ghost := _start(character, GhostRecorder.SCOPE_CHARACTER)
	var clip := _start(current_scene, GhostRecorder.SCOPE_SCENE)
	await _press_at_random(arguments.slice(2))
	print("ghost: %d bytes" % ghost.stop().save_to_buffer().size())
	print("clip: %d bytes" % clip.stop().save_to_buffer().size())
	quit()


func _start(target: Node, scope: int) -> GhostRecorder:
	var recorder := GhostRecorder.new()
	recorder.scope = scope
	target.add_child(recorder)
	recorder.start()
	return recorder


func _press_at_random(actions: PackedStringArray) -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for tick in SECONDS * Engine.physics_ticks_per_second:
		await physics_frame
		for action in actions:
			if random.randf() >= CHANGE_CHANCE:
				continue
			if Input.is_action_pressed(action):
				Input.action_release(action)
			else:
				Input.action_press(action)
