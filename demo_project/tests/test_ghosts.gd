extends "res://tests/demo_test.gd"


func drop(path: String) -> void:
	get_window().files_dropped.emit(PackedStringArray([path]))
	await frames(4)


func test_a_slower_run_is_an_attempt_but_not_the_best() -> void:
	await finish("meadow", 10)
	var best := Game.course.lap_times[0]
	await finish("meadow", 40)
	check(not Game.course.improved)
	check_near(Game.course.race.get_best().get_lap_time(), best, 1e-6)

	await choose("All my attempts")
	await ticks(120)
	var crowd: MultiMesh = Game.course.get_node("CrowdMesh").multimesh
	check_eq(crowd.instance_count, 1, "the slower run is in the crowd")
	check(Game.course.player.position.x > 400.0, "the fox follows the best run")
	await tap(KEY_ESCAPE)
	check(top_screen() is ResultsMenu and top_screen().visible, "back at the results")

	Game.sharing.export_best()
	var dialog: FileDialog = Game.sharing.get_child(0)
	dialog.file_selected.emit("user://mine.ghost")
	var data := GhostData.new()
	check_eq(data.load("user://mine.ghost"), OK, message())
	check_near(data.get_lap_time(), best, 1e-6)


func test_a_code_carries_the_best_and_a_name_given_after_it() -> void:
	await finish("ruins")
	var time := Game.course.race.get_total_time()
	Settings.player_name = "Fox"
	var code := Game.sharing.get_text()
	check(code.length() < 2000, "it fits in a chat: %d characters" % code.length())
	Game.show_title()
	await frames(3)
	Game.sharing.import_text(code.left(-9))
	check(message().begins_with("Not shared") and Game.course == null, message())
	Game.sharing.import_text("Beat this: %s !" % code)
	await frames(4)
	check_eq(Game.course.race.get_ghost_time(GhostRace.SOURCE_RIVAL), time)
	check("Fox" in message(), message())
	GhostRace.remember_source(GhostRace.SOURCE_PERSONAL_BEST)


func test_a_bad_file_or_another_levels_changes_nothing() -> void:
	await drop("res://project.godot")
	check(message().begins_with("Not "), message())
	check_eq(Game.course, null)
	await Game.play("meadow")
	var source := Game.course.race.source
	for path: String in ["res://project.godot", "user://missing.ghost", "res://ghosts/ruins.ghost"]:
		Game.message.say("")
		await drop(path)
		check(message().begins_with("Not "), message())
		check_eq(Game.course.race.source, source)
		check_eq(Game.course.race.get_ghost(GhostRace.SOURCE_RIVAL), null)


func test_a_ghost_dropped_on_the_title_starts_a_race_against_it() -> void:
	await drop("res://ghosts/ruins.ghost")
	check_eq(Game.course.race.level_id, "ruins")
	check_eq(Game.course.race.source, GhostRace.SOURCE_RIVAL)
	await ticks(180)
	check(Game.course.race.get_distance() > 100.0, "the rival runs off")


func test_the_options_choose_the_ghost_and_its_look() -> void:
	runs.free()
	GhostRace.remember_source(GhostRace.SOURCE_DEVELOPER)
	await choose("Options")
	await choose("Beacon")
	await tap(KEY_ESCAPE)
	await choose("Circuit")
	await ticks(150)
	check_eq(Game.course.race.source, GhostRace.SOURCE_DEVELOPER)
	var puppet: Node3D = Game.course.ghost.get_puppet()
	check_near(puppet.get_node("Gem").global_position.y, 1.3, 0.02, "the beacon's height")
	check(puppet.visible, "the beacon shows")
	Settings.sound = false
	await ticks(2)
	check(puppet.visible, "another option leaves it alone")
	Settings.beacon = false
	await ticks(2)
	check(not puppet.visible, "the beacon is gone")
	puppet = Game.course.ghost.get_puppet()
	check(puppet.has_node("Body") and puppet.visible, "the car is back, in mid-lap")
