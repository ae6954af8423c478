extends "manual_test.gd"
## Runs the code of docs/recipes as it stands. The leaderboard and the crash report have own files.


func test_medals():
	var author = add_race(GhostRace.new())
	author.persist_best = false
	await drive_lap(author, 1.0)
	mount({"res://ghosts/gold.ghost": author.get_best()})

	var race = Page.new("docs/recipes/medals.md").compile().new()
	race.save_directory = "user://medals"
	race.result = Label.new()
	add_child(race.result)
	add_race(race)
	check_eq(race.get_earned_medal(), "")
	for lap in [[10.5, "No medal"], [9.0, "Bronze medal!"], [0.9, "Gold medal!"]]:
		await drive_lap(race, lap[0])
		check_eq(race.result.text, lap[1])
	check_eq(race.get_earned_medal(), "Gold")
	check(race.get_standings().any(func(row): return row.name == "Gold"), "a rival")


func test_skins():
	var page = Page.new("docs/recipes/skins.md")
	var skin = GradientTexture2D.new()
	skin.width = 7
	mount({"res://skins/tiger.tres": skin})
	var friend = make_level()
	friend.get_node("Character").set_script(page.compile(0))
	add_child(friend)
	friend.get_node("Character").wear("tiger")
	friend.get_node("Character/Recorder").start()
	await walk(friend.get_node("Character"), 10)
	friend.get_node("Character/Recorder").stop().save("user://friend.ghost")
	friend.free()
	await frames(2)
	check(not ResourceLoader.has_cached("res://skins/tiger.tres"), "only the pattern allows it")

	var level = make_level()
	var ghost = page.compile(1).new()
	ghost.source_path = ^"../Character"
	ghost.ghost_path = "user://friend.ghost"
	level.add_child(ghost)
	add_child(level)
	ghost.play()
	check_eq(ghost.get_puppet().texture.get_width(), 7)
	check_eq(level.get_node("Character").texture.get_width(), 64)


func test_a_developer_ghost():
	var script = Page.new("docs/recipes/developer-ghost.md").compile()
	for who in ["developer", "player"]:
		var race = script.new()
		race.developer_ghost_path = "user://shipped/harbour.ghost"
		race.save_directory = "user://" + who
		add_race(race)
		await drive_lap(race, 0.5 if who == "developer" else 1.0)
		if who == "developer":
			press(KEY_F10)
			press(KEY_F10, false)
			await frames(2)
		else:
			var times = race.get_standings().map(func(row): return snappedf(row.time, 0.1))
			check_eq(times, [0.5, 1.0], "the first lap was against the developer")
		race.get_parent().free()


func test_a_kill_cam():
	var page = Page.new("docs/recipes/kill-cam.md")
	var level = page.build({KillCam = page.compile()}, make_level())
	add_child(level)
	await walk(level.get_node("Character"), 300)
	var camera = level.get_node("KillCam")
	camera.show_death()
	await ticks(120)
	check(get_tree().paused and camera.is_playing(), "shown over the paused game")
	check_near(camera.get_puppet().get_node("Character").position.x, 480.0, 4.0, "half way")
	await ticks(125)
	check(not get_tree().paused and not camera.is_playing(), "the game goes on")


func test_attract_mode():
	SReplay.record_scene("res://engine/manual/level.tscn")
	var level = await opened("res://engine/manual/level.tscn")
	press(KEY_RIGHT)
	await ticks(60)
	press(KEY_RIGHT, false)
	await ticks(5)
	var end = level.position
	SReplay.stop()
	mount({"res://attract.replay": SReplay.recording, "res://title.tscn": Node.new()})

	add_child(Page.new("docs/recipes/attract-mode.md").compile().new())
	get_tree().change_scene_to_file("res://title.tscn")
	await opened("res://title.tscn")
	await ticks(14 * 60)
	check_eq(SReplay.mode, SReplay.Mode.OFF, "not yet")
	level = await opened("res://engine/manual/level.tscn")
	await ticks(63)
	check(end.x > 100.0 and level.position == end, "the game plays itself")
	await opened("res://title.tscn")

	await opened("res://engine/manual/level.tscn")
	press(KEY_A)
	press(KEY_A, false)
	await frames(5)
	check_eq(get_tree().current_scene.scene_file_path, "res://title.tscn", "a key ends it")
	check_eq(SReplay.mode, SReplay.Mode.OFF)
