extends "workshop_test.gd"
## The automatic checks name what a player would call the game, and ignore its looks.


class Wallet:
	extends Resource
	var coins := 0


class Hero:
	extends Node2D
	var lives := 3
	var health := 1.0
	var wallet := Wallet.new()


## What the replayed game does differently on tick 20.
var _change := func(_level): pass


func test_each_kind_of_difference_is_named_within_a_quarter_of_a_second() -> void:
	var changes := {
		"Hero": func(level): level.get_node("Hero").position.x += 1.0,
		"Hero:lives": func(level): level.get_node("Hero").lives -= 1,
		"Hero:health": func(level): level.get_node("Hero").health = 0.5,
		"Hero:wallet": func(level): level.get_node("Hero").wallet.coins = 9,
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
		level.get_node("Rate").text = "FPS: 144"
		level.get_node("Clock").text = "12:01"
	await play_scene()
	check_eq(desyncs, [])
	_change = func(_level): pass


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
	level.add(Label.new(), "Rate").text = "FPS: 60"
	var clock := Label.new()
	clock.add_to_group(&"sreplay_ignore")
	level.add(clock, "Clock")
	level.on_tick = func(_delta):
		if level.tick == 20:
			_change.call(level)
