extends "manual_test.gd"
## Runs the first two scripts of docs/replays.md as they stand.

var _page := Page.new("docs/replays.md")


func test_the_replay():
	var level = named(CharacterBody2D.new(), "Level")
	var script = _page.compile(0)
	script.take_over_path("res://character.gd")
	level.set_script(script)
	mount({"res://character.gd": script, "res://level.tscn": level})
	var game = _page.compile(1).new()
	add_child(game)
	game.start_level()
	level = await opened("res://level.tscn")
	press(KEY_RIGHT)
	await ticks(30)
	press(KEY_RIGHT, false)
	await ticks(3)
	var end = level.position
	game.finish_level()
	game.watch()
	level = await opened("res://level.tscn")
	await SReplay.playback_finished
	check(end.x > 50.0 and level.position == end, "%s and %s" % [end, level.position])
	check_eq(SReplay.desync_tick, -1)
	check(FileAccess.file_exists("user://last.replay"), "saved")
