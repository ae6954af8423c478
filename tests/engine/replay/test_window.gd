extends "workshop_test.gd"
## A game recorded in a window, in real time, plays there and headless.
# display
# linux
# run: --max-fps 90
# timeout: 180

const MENU := "res://engine/replay/menu.tscn"


func test_a_run_in_a_window_plays_there_and_headless() -> void:
	SReplay.record_game(MENU)
	await until_tick(120)
	stop_and_reload()
	check_eq(SReplay.recording.save("user://window.replay"), OK)
	var live: Array = get_tree().current_scene.history.duplicate()
	check(live.size() > 90, "the run reached the arena")
	for rate in [SReplay.Rate.FULL, SReplay.Rate.TIMES_8]:
		get_node("/root/Diarist").free()
		check_same(await play_scene(rate), live, "rate %d" % rate)
	get_node("/root/Diarist").free()
	check_eq(desyncs, [])

	var project := ProjectSettings.globalize_path("res://")
	var arguments := ["--headless", "--path", project, "--fixed-fps", "25", MENU, "--"]
	arguments.append("--sreplay-play=user://window.replay")
	var output := []
	check_eq(OS.execute(OS.get_environment("GODOT"), arguments, output, true), 0, str(output))
	check("checks matched" in output[0], output[0])


func test_notifiers_and_enablers_fire_on_their_ticks() -> void:
	var build := func(level):
		var enemy: Node2D = level.add(Node2D.new())
		var enabler := VisibleOnScreenEnabler2D.new()
		enabler.screen_exited.connect(level.note.bind("left"))
		enemy.add_child(enabler)
		enemy.position = Vector2(40, 40)
		level.on_tick = func(_delta):
			enemy.position.x -= 3.0
			level.note(enemy.can_process())
	var live := await record_game(build, 50)
	check(live.any(func(it): return it[1] is String), "it left the screen")
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")


func test_a_game_that_asks_for_the_pointer_is_told_the_recorded_one() -> void:
	var build := func(level):
		level.on_tick = func(_delta):
			if level.tick % 10 == 9:
				level.note(level.get_global_mouse_position())
			elif level.tick % 10 == 2 and SReplay.mode == SReplay.Mode.RECORDING:
				Input.warp_mouse(Vector2(10 + level.tick, 20))
	var live := await record_game(build, 31)
	check_eq(live[2][1], Vector2(32, 20))
	Input.warp_mouse(Vector2(3, 4))
	check_same(await play_scene(), live, "history")
	check_eq(get_viewport().get_mouse_position(), Vector2(3, 4), "the watcher's pointer")
