extends "workshop_test.gd"
## What is not input and would differ: sounds, focus, generators, bindings and navigation.
# run: --max-fps 120


class Dice:
	extends Node
	var generator := RandomNumberGenerator.new()
	var first := 0

	func _ready() -> void:
		first = generator.randi()


class LateDice:
	extends Node
	var generator: RandomNumberGenerator

	func _ready() -> void:
		generator = RandomNumberGenerator.new()


class FocusMenu:
	extends Node

	func _notification(what: int) -> void:
		if what == NOTIFICATION_APPLICATION_FOCUS_OUT:
			get_parent().note("lost")


func test_sounds_finish_on_their_ticks_at_any_speed() -> void:
	var build := func(level):
		for player in [AudioStreamPlayer.new(), AudioStreamPlayer2D.new()]:
			# In a browser the engine leaks the samples that it plays by default.
			player.playback_type = AudioServer.PLAYBACK_TYPE_STREAM
			player.stream = beep(0.1)
			player.finished.connect(level.note.bind(player.get_class()))
			level.add(player).play()
	var live := await record_game(build, 60)
	check_eq(live.size(), 2, "both finished")
	for rate in [SReplay.Rate.TIMES_4, SReplay.Rate.HALF]:
		check_same(await play_scene(rate), live, "rate %d" % rate)


func test_a_sound_that_ends_during_a_slow_load_finishes_in_the_replay_too() -> void:
	var build := func(level):
		for player in [AudioStreamPlayer.new(), AudioStreamPlayer2D.new()]:
			# Such a player is processed in the frames that are kept from the game as well.
			player.process_mode = Node.PROCESS_MODE_ALWAYS
			player.playback_type = AudioServer.PLAYBACK_TYPE_STREAM
			player.stream = beep(0.05)
			player.finished.connect(level.note.bind(player.get_class()))
			level.add(player).play()
		if SReplay.mode == SReplay.Mode.RECORDING:
			OS.delay_msec(400)
	var live := await record_game(build, 60)
	check_eq(live.size(), 2, "both finished")
	check_same(await play_scene(), live, "history")


func test_a_lost_focus_is_lost_again() -> void:
	var lose_focus := func():
		await until_tick(8)
		await frames()
		get_tree().notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	SReplay.mode_changed.connect(func(_old, _new): lose_focus.call(), CONNECT_ONE_SHOT)
	var live := await record_game(func(level): level.add(FocusMenu.new()), 20)
	check_eq(live.size(), 1)
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")


func test_a_replayed_game_hears_of_the_players_pads_and_not_the_watchers() -> void:
	var build := func(level):
		Input.joy_connection_changed.connect(level.on_pad)
		level.on_tick = func(_delta):
			var pad := 1 if SReplay.mode == SReplay.Mode.RECORDING else 2
			if level.tick == 3 * pad:
				await get_tree().process_frame
				Input.joy_connection_changed.emit(pad, false)
	var live := await record_game(build, 12)
	check_eq(live.map(func(it): return it[1]), [[1, false]])
	check_same(await play_scene(), live, "history")


func test_the_games_own_generators_give_the_same_numbers() -> void:
	var build := func(level):
		var dice: Dice = level.add(Dice.new())
		level.note(level.add(LateDice.new()).generator.randi())
		level.on_tick = func(_delta):
			level.note([dice.first, dice.generator.randi()])
			if level.tick == 5:
				dice.generator.randomize()
	var live := await record_game(build, 12)
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")
	check_eq(desyncs, [])


func test_the_players_keys_travel_and_the_watcher_keeps_their_own() -> void:
	var build := func(level):
		level.on_event = func(event): level.note(event.is_action(&"jump"))
		level.on_tick = func(_delta):
			if level.tick == 10 and SReplay.mode == SReplay.Mode.RECORDING:
				_bind_jump(KEY_Y)
	_bind_jump(KEY_X)
	hold_key(KEY_X, 4, 6)
	hold_key(KEY_X, 14, 15)
	hold_key(KEY_Y, 17, 18)
	var live := await record_scene(build, 22)
	check_eq(live.map(func(it): return it[1]), [true, true, false, false, true, true])
	_bind_jump(KEY_SPACE)
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")
	check_eq(InputMap.action_get_events(&"jump").map(func(it): return it.keycode), [KEY_SPACE])


func test_a_pause_made_in_a_contact_handler_is_made_there_again() -> void:
	var build := func(level):
		var area := Area2D.new()
		area.position.y = 30.0
		area.body_entered.connect(func(_body): _pause_and_note(level))
		for object in [area, RigidBody2D.new()]:
			var collider := CollisionShape2D.new()
			collider.shape = CircleShape2D.new()
			object.add_child(collider)
			level.add(object)
	var live := await record_scene(build, 25)
	get_tree().paused = false
	check_eq(live.size(), 1)
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")


func test_a_navigation_map_is_ready_on_the_same_tick() -> void:
	var build := func(level):
		var region: NavigationRegion2D = level.add(NavigationRegion2D.new())
		var polygon := NavigationPolygon.new()
		polygon.vertices = [Vector2(0, 0), Vector2(90, 0), Vector2(90, 90), Vector2(0, 90)]
		polygon.add_polygon([0, 1, 2, 3])
		region.navigation_polygon = polygon
		var map: RID = level.get_world_2d().navigation_map
		level.on_tick = func(_delta): level.note(NavigationServer2D.map_get_iteration_id(map))
	var live := await record_scene(build, 8)
	check(live[-1][1] > 0, "the map was built")
	check_same(await play_scene(SReplay.Rate.TIMES_64), live, "history")
	check(ProjectSettings.get_setting("navigation/world/map_use_async_iterations"), "put back")


func _pause_and_note(level: Workshop) -> void:
	level.note("hit")
	get_tree().paused = true


func _bind_jump(code: Key) -> void:
	InputMap.action_erase_events(&"jump")
	InputMap.action_add_event(&"jump", Devices.key(code, false))
