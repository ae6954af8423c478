extends "manual_test.gd"
## Runs the README's replay and kill-cam as they stand. tests/package runs its ghost.

var _page := Page.new("README.md")


func test_the_replay():
	var level = named(CharacterBody2D.new(), "Level")
	var script = _page.compile(1)
	script.take_over_path("res://character.gd")
	level.set_script(script)
	mount({"res://character.gd": script, "res://level.tscn": level})
	var game = _page.compile(2).new()
	add_child(game)
	game.start_level()
	level = await opened("res://level.tscn")
	press(KEY_RIGHT)
	await ticks(30)
	press(KEY_RIGHT, false)
	await ticks(3)
	var end = level.position
	game.watch_replay()
	level = await opened("res://level.tscn")
	await SReplay.playback_finished
	check(end.x > 50.0 and level.position == end, "%s and %s" % [end, level.position])
	check_eq(SReplay.desync_tick, -1)
	check(FileAccess.file_exists("user://last.replay"), "saved")


func test_the_kill_cam():
	var level = make_level()
	var camera = _page.compile(3).new()
	camera.recorder = GhostRecorder.new()
	camera.recorder.scope = GhostRecorder.SCOPE_SCENE
	camera.recorder.keep_seconds = 5.0
	camera.source_path = ^".."
	camera.hide_source = true
	level.add_child(camera.recorder)
	level.add_child(camera)
	add_child(level)
	await walk(level.get_node("Character"), 400)
	camera.show_death()
	check_near(camera.get_puppet().get_node("Character").position.x, 440.0, 4.0, "3 s ago")
