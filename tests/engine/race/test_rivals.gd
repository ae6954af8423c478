extends "race_test.gd"


func test_rivals_run_beside_any_source_with_a_gap_and_a_place() -> void:
	var fast := await _ghost(200.0, {name = "Ada"})
	var slow := await _ghost(50.0)
	var course := open({source = GhostRace.SOURCE_OFF, metadata = {name = "Me"}})
	var players := [course.race.add_rival(slow, "Slow"), course.race.add_rival(fast)]
	check(players[0].tint != players[1].tint and players[1].label == "Ada")
	check(players[1].data.metadata == fast.metadata)
	await ticks(3)
	check(not players[1].get_puppet().visible, "before the start")
	await course.start()
	await ticks(24)
	var standings := course.race.get_standings()
	check_eq(_column(standings, "name"), ["Ada", "Me", "Slow"])
	check_eq(_column(standings, "place"), [1, 2, 3])
	check_eq(_column(standings, "is_player"), [false, true, false])
	check_near(standings[0].gap, 0.2, 0.005)
	check_near(standings[2].gap, -0.4, 0.01)
	check_near(players[1].get_puppet().global_position.x, 80.0, 0.3)
	course.race.toggle_ghost()
	check(not players[1].get_puppet().visible)
	course.race.finish_lap()
	check_eq(_column(course.race.get_standings(), "gap"), [0.0, 0.4 - 1.0, 0.4 - 1.0])
	check(not players[1].is_playing())


func test_a_rival_joins_and_leaves_in_mid_lap() -> void:
	var data := await _ghost(200.0)
	var course := open()
	await course.start()
	await ticks(12)
	var players := [course.race.add_rival(data), course.race.add_rival(data)]
	check_near(players[0].get_puppet().global_position.x, 40.0, 0.3)
	check_eq(_column(course.race.get_standings(), "name"), ["Rival 1", "Rival 2", "You"])
	players[0].free()
	check_eq(course.race.get_standings().size(), 2)
	course.race.clear_rivals()
	check_eq(course.race.get_standings().size(), 1)
	await frames(1)
	check(not is_instance_valid(players[1]))


func test_any_recording_will_do_but_not_another_levels_or_dimensions() -> void:
	var course := open()
	course.recorder.start()
	await ticks(5)
	check(course.race.add_rival(course.recorder.stop()) != null)
	await make_ghost("user://solid.ghost", 5, 1.0, {}, true)
	var refused := {
		"no run": GhostData.new(), "from level": await _ghost(1.0), "3D": GhostData.new()
	}
	refused["from level"].level_id = "dale"
	refused["3D"].load("user://solid.ghost")
	for cause: String in refused:
		check_eq(course.race.add_rival(refused[cause]), null)
		check(cause in course.race.get_error_message(), course.race.get_error_message())
	check_eq(course.race.add_rival(null), null)


func test_a_rival_takes_the_players_settings_and_keeps_its_own_run() -> void:
	var data := await _ghost(200.0, {name = "line\nbreak" + "x".repeat(999)})
	var course := open()
	course.player.fade_distance = 7.0
	course.player.fade_target_path = ^"../Runner"
	var player := course.race.add_rival(data)
	check_eq([player.fade_distance, player.get_node(player.fade_target_path)], [7.0, course.runner])
	check_eq(player.label, "linebreak" + "x".repeat(15))
	data.load_from_buffer((await _ghost(10.0)).save_to_buffer())
	await course.start()
	await ticks(12)
	check_near(player.get_puppet().global_position.x, 40.0, 0.3)


func test_a_clip_is_no_rival() -> void:
	var course := open({source = RIVAL})
	var recorder := GhostRecorder.new()
	recorder.scope = GhostRecorder.SCOPE_SCENE
	course.runner.add_child(recorder)
	recorder.start()
	await ticks(5)
	var clip := recorder.stop()
	clip.level_id = "hill"
	clip.save("user://clip.ghost")
	check(course.race.add_rival(clip) == null and "a clip" in course.race.get_error_message())
	course.race.rival_ghost_path = "user://clip.ghost"
	await course.start()
	check(not course.player.is_playing() and "a clip" in course.refusals[0][1])


func test_a_rival_wears_its_own_car_if_the_game_allows_it_and_else_the_local_one() -> void:
	var friend := open()
	friend.runner.free()
	friend.runner = load("res://engine/race/bike.tscn").instantiate()
	friend.runner.name = "Runner"
	friend.add_child(friend.runner)
	await friend.lap(10)
	var data := friend.race.get_best()
	friend.free()
	for allowed: Array in [[], ["res://engine/race/bi*.tscn"]]:
		var course := open()
		course.player.allowed_paths = allowed
		var rival := course.race.add_rival(data)
		await course.start()
		check_eq(rival.get_puppet().find_child("Sprite2D", true, false) != null, allowed != [])


func test_each_view_of_a_split_screen_has_its_own_ghosts() -> void:
	var data := await _ghost(100.0)
	for layer: int in [2, 4]:
		var course := open()
		course.runner.add_child(Sprite2D.new(), true)
		course.player.render_layers = layer
		var rival := course.race.add_rival(data)
		await course.start()
		check_eq(rival.get_puppet().find_child("Sprite2D", true, false).visibility_layer, layer)


func test_the_gap_is_measured_aboard_a_moving_world() -> void:
	var course := open()
	var ship := Node2D.new()
	course.add_child(ship)
	course.runner.reparent(ship)
	course.recorder.target_path = course.runner.get_path()
	course.recorder.relative_to_path = ship.get_path()
	await course.lap(60)
	ship.transform = Transform2D(1.0, Vector2(900, 900))
	await course.start(50.0)
	await ticks(30)
	check_near(course.race.get_gap(), 0.25, 0.01)
	check_near(course.race.get_distance(), 25.0, 0.3)


func test_medals_are_times_or_ghosts_that_run() -> void:
	await make_ghost("user://gold.ghost", 30)
	var course := open({medals = {Bronze = 2, Gold = "user://gold.ghost"}})
	course.race.medals["Silver"] = await _ghost(100.0)
	check_eq(course.race.get_medal_times(), {Gold = 0.5, Silver = 1.0, Bronze = 2.0})
	check_eq(
		[0.5, 0.6, 2.0, 2.1, NAN].map(course.race.get_medal), ["Gold", "Silver", "Bronze", "", ""]
	)
	course.race.clear_rivals()
	await course.start()
	check_eq(course.race.get_standings().size(), 3)
	expect_error('the medal "Tin" was left out: user://tin.ghost: the file was not found')
	course.race.medals = {Tin = "user://tin.ghost"}
	check_eq(course.race.get_standings().size(), 1)


func test_no_ghost_means_no_medal_and_if_the_player_says_so_no_rival() -> void:
	var course := open({medals = {Gold = await _ghost(200.0)}})
	course.race.add_rival(await _ghost(50.0), "Slow")
	await course.start()
	var names := func(): return _column(course.race.get_standings(), "name")
	check_eq(names.call().size(), 3)
	course.race.source = GhostRace.SOURCE_OFF
	check(names.call().size() == 2 and "Slow" in names.call(), "the game's own choice")
	GhostRace.remember_source(GhostRace.SOURCE_OFF)
	course.race.source = GhostRace.SOURCE_OFF
	check_eq(names.call(), ["You"])
	var players := course.race.find_children("*", "GhostPlayer", true, false)
	check(players.size() == 2 and not players.any(func(player): return player.is_playing()))
	DirAccess.remove_absolute("user://ghost_source.txt")
	course.race.source = BEST
	check(players.all(func(player): return player.is_playing()))


func test_runs_that_do_not_count_come_last() -> void:
	var course := open({attempt_count = 1, metadata = {name = "Me"}})
	await course.start()
	await ticks(5)
	course.race.abandon_lap()
	course.race.add_rival(course.race.get_attempts()[0], "Quitter")
	course.race.add_rival(await _ghost(50.0), "Slow")
	await course.start()
	await ticks(10)
	course.race.invalidate_lap()
	course.race.finish_lap()
	var standings := course.race.get_standings()
	check_eq(standings[0].name, "Slow")
	check_eq(_column(standings, "is_void"), [false, true, true])
	check_eq(_column(standings, "is_stock_name"), [false, false, false])


func test_many_rivals_join_over_a_few_frames_and_are_level_then() -> void:
	var data := await _ghost(120.0)
	var course := open()
	await course.start()
	var players := range(20).map(func(_number): return course.race.add_rival(data))
	check_eq(course.race.get_standings().size(), 21)
	check(not players[-1].is_playing())
	await ticks(12)
	for player: GhostPlayer in players:
		check_near(player.get_puppet().global_position.x, 24.0, 0.3)


func test_the_developers_ghost_runs_until_there_is_a_best() -> void:
	await make_ghost("user://developer.ghost", 60, 200.0)
	var course := open(
		{developer_ghost_path = "user://developer.ghost", fall_back_to_developer = true}
	)
	for expected: String in ["Developer", "Best"]:
		check_eq(course.race.get_running_source(), BEST if expected == "Best" else DEVELOPER)
		await course.lap(30)
		check(expected in _column(course.race.get_standings(), "name"), expected)
	check_eq(course.race.source, BEST)


func test_a_new_download_at_the_same_path_is_the_new_rival() -> void:
	var course := open({source = RIVAL})
	for length: int in [20, 30]:
		await make_ghost("user://download.ghost", length)
		course.race.rival_ghost_path = "user://download.ghost"
		check_eq(course.race.get_ghost_time(RIVAL), length / 60.0)
	await make_ghost("user://download.ghost", 40)
	await course.start()
	check_eq(course.player.data.duration, 40 / 60.0, "the next lap reads it too")


func test_a_name_entered_after_the_lap_reaches_the_shared_file() -> void:
	var course := open({save_directory = "user://named", metadata = {car = "red"}})
	await course.lap(10)
	var shared := GhostData.new()
	course.race.metadata = {car = "blue", name = "ANN"}
	course.race.export_best("user://shared.ghost")
	shared.load("user://shared.ghost")
	check_eq(shared.metadata, {car = "red", name = "ANN"})
	course.race.get_best().metadata.name = "BOB"
	course.race.export_best("user://shared.ghost")
	shared.load("user://shared.ghost")
	check_eq(shared.metadata, {car = "red", name = "BOB"})


func _ghost(speed: float, metadata := {}) -> GhostData:
	var course := open({metadata = metadata})
	await course.lap(60, speed)
	course.queue_free()
	return course.race.get_best()


func _column(standings: Array, key: String) -> Array:
	return standings.map(func(row): return row[key])
