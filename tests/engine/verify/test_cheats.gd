extends "circuit_test.gd"
## What a player could do in their own copy of the game. None of it is verified.
# timeout: 300


func test_an_honest_lap_is_verified_whatever_its_keys() -> void:
	var key := InputEventKey.new()
	key.physical_keycode = KEY_X
	InputMap.action_add_event(&"ui_down", key)
	check_eq((await _verify_lap("honest", func(_tick): pass)).verdict, "verified")


func test_a_pause_of_the_nodes_alone_is_refused() -> void:
	var cheat := func(tick):
		if tick > 15 and tick < 25:
			get_tree().paused = true
			get_tree().set_pause.call_deferred(false)
	await _check_refused("split", cheat, "SceneTree.paused within a tick")


func test_a_time_scale_that_the_game_never_set_is_refused() -> void:
	await _check_refused("slow", func(_tick): Engine.time_scale = 0.5, "Engine.time_scale")


func test_timers_at_another_pace_are_refused() -> void:
	for setting in ["timers_on_ticks", "lockstep"]:
		ProjectSettings.set_setting("ghost_replay/replay/" + setting, setting == "lockstep")
		await _check_refused(setting, func(_tick): pass, setting)
		ProjectSettings.set_setting("ghost_replay/replay/" + setting, null)


func _check_refused(title: String, cheat: Callable, imposed: String) -> void:
	var report := await _verify_lap(title, cheat)
	check(report.verdict != "verified", str(report))
	check(imposed in report.reason or imposed in report.trusted, str(report))


## Drives a lap with nothing to void it, and [param cheat] called before each tick's nodes.
func _verify_lap(title: String, cheat: Callable) -> Dictionary:
	var relax := func(node):
		if node is GhostRace:
			node.rules = GhostRace.RULES_CASUAL
	var each_tick := func(): cheat.call(SReplay.current_tick)
	get_tree().node_added.connect(relax)
	var circuit := await record("user://" + title)
	get_tree().physics_frame.connect(each_tick)
	await circuit.lap_ended
	get_tree().physics_frame.disconnect(each_tick)
	# The lap ends in an area's handler, where its scene cannot be freed.
	await frames(1)
	get_tree().node_added.disconnect(relax)
	var path := "user://%s.ghost" % title
	check_eq(circuit.race.export_best(path), OK)
	SReplay.stop()
	Engine.time_scale = 1.0
	get_tree().unload_current_scene()
	return verify(path)
