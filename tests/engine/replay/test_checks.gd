extends "workshop_test.gd"
## The automatic checks name what a player would call the game, and ignore its looks.


class Wallet:
	extends Resource
	var coins := 0
	var pockets := {"left": [[1.5]]}


class Hero:
	extends Node2D
	var lives := 3
	var health := 1.0
	var wallet := Wallet.new()
	var gold := 5_000_000_000
	var map := range(200)
	var id := get_instance_id()
	var reads := 0
	var armour := 2:
		get:
			reads += 1
			return armour


## What the replayed game does differently on tick 20.
var _change := func(_level): pass


func test_each_kind_of_difference_is_named_within_a_quarter_of_a_second() -> void:
	var changes := {
		"Hero": func(level): level.get_node("Hero").position.x += 1.0,
		"Hero:lives": func(level): level.get_node("Hero").lives -= 1,
		"Hero:health": func(level): level.get_node("Hero").health = 0.5,
		"Hero:wallet": func(level): level.get_node("Hero").wallet.coins = 9,
		"Hero:gold": func(level): level.get_node("Hero").gold += 1,
		"Hero:map": func(level): level.get_node("Hero").map[150] = 0,
		"Hero:armour": func(level): level.get_node("Hero").armour = 3,
		"Squire": func(level): level.get_node("Squire").rotation = 1.0,
		"Squire:wallet": func(level): level.get_node("Squire").wallet.pockets.left[0][0] = 1.75,
		"Bar:value": func(level): level.get_node("Bar").value = 40.0,
		"Map:tile_map_data":
		func(level): level.get_node("Map").set_cell(Vector2i.ONE, 0, Vector2i.ZERO),
		"Score:text": func(level): level.get_node("Score").text = "9",
		"Trap": func(level): level.get_node("Trap").rotation = 0.1,
		"Coin": func(level): level.get_node("Coin").queue_free(),
		"Extra": func(level): level.add(Area2D.new(), "Extra"),
	}
	await record_game(_game, 50)
	for key: String in changes:
		_change = changes[key]
		desyncs.clear()
		await play_scene()
		if check_eq(desyncs.size(), 1, key):
			check_eq(desyncs[0][1], "/root/Workshop/" + key)
			check(desyncs[0][0] >= 20 and desyncs[0][0] < 35, "%s at %d" % [key, desyncs[0][0]])
	_change = func(_level): pass


func test_looks_and_ignored_nodes_raise_no_alarm() -> void:
	await record_game(_game, 50)
	_change = func(level):
		level.get_node("Hero").modulate.a = 0.5
		level.get_node("Hero").scale.x = 2.0
		level.get_node("Sparkle").position.x = 9.0
		level.get_node("Clock").text = "12:01"
	await play_scene()
	check_eq(desyncs, [])
	_change = func(_level): pass


func test_a_node_that_never_came_is_named() -> void:
	_change = func(level): level.add(Area2D.new(), "Bonus")
	await record_game(_game, 30)
	_change = func(_level): pass
	await play_scene()
	check_eq(desyncs, [[20, &"/root/Workshop/Bonus"]])


func test_a_variable_that_was_added_since_raises_no_alarm() -> void:
	var script := ["extends Node\nvar lives := 3\n"]
	var build := func(level):
		var made := GDScript.new()
		made.source_code = script[0]
		made.reload()
		level.add(made.new(), "Hero")
	await record_game(build, 30)
	script[0] += "var age := 0\nfunc _process(_delta): age += 1\n"
	await play_scene()
	check_eq(desyncs, [])


func test_with_details_a_desync_gives_both_values() -> void:
	ProjectSettings.set_setting("ghost_replay/replay/record_checked_values", true)
	_change = func(level): level.get_node("Hero").lives = 2
	await record_game(_game, 50)
	ProjectSettings.set_setting("ghost_replay/replay/record_checked_values", null)
	_change = func(level): level.get_node("Hero").lives = 1
	var listener: Callable = SReplay.desync_detected.get_connections()[0].callable
	SReplay.desync_detected.disconnect(listener)
	expect_error("/root/Workshop/Hero:lives (recorded 2, now 1)")
	await play_scene()
	SReplay.desync_detected.connect(listener)
	_change = func(_level): pass


func _game(level: Workshop) -> void:
	level.add(Hero.new(), "Hero")
	level.add(Area2D.new(), "Trap")
	level.add(Area2D.new(), "Coin")
	level.add(Sprite2D.new(), "Sparkle")
	level.add(Label.new(), "Score")
	level.add(Hero.new(), "Squire")
	level.add(ProgressBar.new(), "Bar")
	level.add(TileMapLayer.new(), "Map")
	var clock := Label.new()
	clock.add_to_group(&"sreplay_ignore")
	level.add(clock, "Clock")
	level.on_tick = func(_delta):
		if level.tick == 20:
			_change.call(level)
