extends EngineTest
## Runs as a game in the project that `test_install.gd` has set up.


## A level made by the README's steps, with its script.
func _quick_start_level():
	var readme = FileAccess.get_file_as_string(OS.get_environment("GHOST_README"))
	var script = GDScript.new()
	script.source_code = readme.get_slice("```gdscript", 1).get_slice("```", 0)
	script.reload()
	var level = Node2D.new()
	var ghost = script.new()
	level.add_child(ghost)
	var character = CharacterBody2D.new()
	character.name = "Character"
	character.add_child(Sprite2D.new())
	level.add_child(character)
	ghost.recorder = GhostRecorder.new()
	character.add_child(ghost.recorder)
	ghost.source_path = ^"../Character"
	ghost.ghost_path = "user://last.ghost"
	ghost.autoplay = true
	return level


func test_the_quick_start_races_the_last_run():
	for attempt in 2:
		var level = _quick_start_level()
		add_child(level)
		var ghost = level.get_child(0)
		check_eq(ghost.is_playing(), attempt == 1, "whether there is a ghost")
		for tick in 30:
			await ticks()
			level.get_node("Character").position.x += 2.0
		await frames()
		if attempt == 1:
			check_near(ghost.get_puppet().global_position, Vector2(60, 0), 0.25)
		ghost.finish()
		level.free()


func test_the_example_races_its_first_lap():
	var track = load("res://addons/ghost_replay/example/time_trial.tscn").instantiate()
	track.get_node("Car").add_child(preload("ring_driver.gd").new())
	add_child(track)
	await track.get_node("Race").lap_finished
	await ticks(30)
	check(track.get_node("Ghost").get_puppet().is_visible_in_tree(), "the ghost shows")
	check_eq(track.get_node("Overlay/Hud").race, track.get_node("Race"))


func test_the_autoload_records_and_replays_input():
	InputMap.add_action(&"jump")
	SReplay.record()
	await ticks(5)
	Input.action_press(&"jump")
	await ticks(20)
	SReplay.stop()
	Input.action_release(&"jump")
	await ticks(2)
	SReplay.play()
	await ticks(15)
	check(SReplay.is_action_pressed(&"jump"), "the recorded press")
	SReplay.stop()
