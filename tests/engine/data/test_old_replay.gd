# run: --fixed-fps 60
# run: --fixed-fps 25
extends EngineTest


func test_a_replay_from_format_version_1_still_plays_the_same():
	var dice = await _play("v1/dice.replay")
	check_eq([dice.position, _sum_of_rolls(dice)], [Vector2(87, 26), 105499529438])


func test_so_does_one_from_version_2():
	var dice = await _play("v2/dice.replay")
	check_eq([dice.position, _sum_of_rolls(dice)], [Vector2(103, 7), 109652929731])


func test_so_does_an_unchanged_game_with_its_saved_file_and_its_own_generator():
	var arcade = await _play("v2/arcade.replay")
	check_eq(_sum_of_rolls(arcade), 2231)
	_check_arcade(arcade, Vector2(80, 150), [Vector2(101, 20), Vector2(82, 140)], "49")


func test_a_clip_from_version_2_still_shows_the_same():
	var player = GhostPlayer.new()
	player.scene = load("res://engine/data/arcade.tscn")
	player.ghost_path = "res://fixtures/v2/clip.ghost"
	add_child(player)
	player.seek(29 / 60.0 + 0.0001)
	_check_arcade(player.get_puppet(), Vector2(116, 150), [Vector2(112, 100)], "25")
	check_eq(player.get_missing_names(), PackedStringArray())


func test_a_replay_from_version_3_still_plays_the_same():
	var dice = await _play("v3/dice.replay")
	check_eq([dice.position, _sum_of_rolls(dice)], [Vector2(100, 0), 108903108322])


func test_so_does_an_unchanged_game_with_its_clock_and_its_generators():
	expect_error("The wheel is stuck.")
	var fair = await _play("v3/fair.replay")
	check_eq([_sum_of_rolls(fair), fair.prize.worth, fair.milliseconds], [2025, 185, 23])
	check_eq(fair.get_node("Wheel").position, Vector2(84, 0))


func test_a_clip_from_version_3_still_shows_the_same():
	var player = GhostPlayer.new()
	player.scene = load("res://engine/data/fair.tscn")
	player.ghost_path = "res://fixtures/v3/clip.ghost"
	add_child(player)
	player.seek(player.data.duration)
	var fair = player.get_puppet()
	check_near(fair.get_node("Wheel").position, Vector2(100, 0), 0.25)
	check_near(fair.get_node("Bar").value, 59.0, 0.1)
	check_eq(fair.get_node("Wheel").material.blend_mode, CanvasItemMaterial.BLEND_MODE_ADD)
	check_eq(fair.find_child("Balloon", true, false).global_position, Vector2(7, 9))
	check_eq(player.get_missing_names(), PackedStringArray())


func after_each():
	SReplay.stop()
	get_tree().unload_current_scene()


func _play(fixture):
	var recording = SReplay.Recording.new()
	check_eq(recording.load("res://fixtures/" + fixture), OK)
	if not recording.get_differences().is_empty():
		expect_error("the replay may desync")
	recording.trust_user_files()
	SReplay.recording = recording
	SReplay.play()
	await SReplay.playback_finished
	check_eq(SReplay.desync_tick, -1)
	return get_tree().current_scene


func _sum_of_rolls(game):
	return game.rolls.slice(0, 49).reduce(func(sum, roll): return sum + roll)


func _check_arcade(arcade, ship, shots, score):
	check_near(arcade.get_node("Ship").position, ship, 0.25)
	var shown = arcade.get_node("Shots").get_children().filter(func(shot): return shot.visible)
	check_eq(shown.map(func(shot): return shot.position.round()), shots)
	check_eq(arcade.get_node("Score").get_parsed_text(), score)
