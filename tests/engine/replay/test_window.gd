extends "workshop_test.gd"
## A game recorded in a window, in real time, plays there and headless.
# display
# linux
# run: --max-fps 90
# timeout: 180

const MENU := "res://engine/replay/menu.tscn"
const WINDOWED := "res://engine/replay/windowed.tscn"
## A scene with no script, for a second process to start in.
const SPARKS := "res://engine/replay/sparks.tscn"


class Sleeper:
	extends Node2D
	var woken: Callable

	func _notification(what: int) -> void:
		if what == NOTIFICATION_ENABLED:
			woken.call()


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
	check_plays_headless("user://window.replay", SPARKS)


func test_particles_and_a_pointer_ahead_of_its_events_replay_headless() -> void:
	Input.warp_mouse(Vector2(300, 300))
	await frames()
	SReplay.record_game(WINDOWED)
	await until_tick(5)
	# The pointer is over the button by now, and the first event is from its way there.
	Input.warp_mouse(Vector2(50, 50))
	var late := InputEventMouseMotion.new()
	late.position = Vector2(200, 200)
	late.global_position = late.position
	Input.parse_input_event(late)
	Input.flush_buffered_events()
	await until_tick(15)
	Input.warp_mouse(Vector2(-20, 50))
	await until_tick(30)
	stop_and_reload()
	var game := get_tree().current_scene
	check(Vector2(50, 50) in game.aims, "the pointer was ahead")
	check_eq(game.hovers.map(func(it): return it.get_slice(" ", 0)), ["in", "out"])
	check_eq(SReplay.recording.save("user://windowed.replay"), OK)
	check_plays_headless("user://windowed.replay", SPARKS)
	# A process that starts in the recording's scene must give its first tick the answers too.
	check_plays_headless("user://windowed.replay", WINDOWED)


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


func test_enablers_that_see_a_change_together_switch_in_one_order() -> void:
	var build := func(level):
		var group: Node2D = level.add(Node2D.new())
		group.position.x = -400
		for index in 4:
			var sleeper := Sleeper.new()
			sleeper.woken = level.note.bind(index)
			sleeper.add_child(VisibleOnScreenEnabler2D.new())
			group.add_child(sleeper)
		level.on_tick = func(_delta):
			var sleeper := group.get_child(0)
			group.position.x = 40 if level.tick > 5 else -400
			if level.tick == 12:
				group.remove_child(sleeper)
				group.add_child(sleeper)
				level.note([sleeper.can_process(), sleeper.get_child(0).enable_node_path])
	var live := await record_game(build, 20)
	check_eq(live.map(func(it): return it[1]), [0, 1, 2, 3, [false, ^".."], 0])
	var level := get_tree().current_scene
	var enabler: Node = level.find_children("*", "VisibleOnScreenEnabler2D", true, false)[0]
	check_eq(enabler.enable_node_path, ^"..", "after the session")
	check_same(await play_scene(), live, "history")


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


func test_an_area_is_hovered_by_the_recorded_pointer_and_not_the_watchers() -> void:
	var build := func(level):
		var area := Area2D.new()
		var shape := CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		shape.shape.radius = 30.0
		area.add_child(shape)
		area.position = Vector2(100, 100)
		area.mouse_entered.connect(level.note.bind("in"))
		area.mouse_exited.connect(level.note.bind("out"))
		level.add(area)
		level.on_tick = func(_delta):
			if level.tick == 5 and SReplay.mode == SReplay.Mode.RECORDING:
				Input.warp_mouse(Vector2(100, 100))
			area.position.x += 2.0
	Input.warp_mouse(Vector2(300, 300))
	var live := await record_game(build, 30)
	check_eq(live.map(func(it): return it[1]), ["in", "out"])
	Input.warp_mouse(Vector2(300, 300))
	check_same(await play_scene(), live, "history")


func check_plays_headless(path: String, first_scene: String) -> void:
	var project := ProjectSettings.globalize_path("res://")
	var arguments := ["--headless", "--path", project, "--fixed-fps", "25", first_scene, "--"]
	arguments.append("--sreplay-play=" + path)
	var output := []
	check_eq(OS.execute(OS.get_environment("GODOT"), arguments, output, true), 0, str(output))
	check("checks matched" in output[0], output[0])
