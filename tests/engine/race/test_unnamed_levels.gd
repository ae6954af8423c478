extends "race_test.gd"
## A race with no `level_id` names its level after its scene.


func test_two_scenes_keep_their_own_bests_also_when_they_share_a_rig() -> void:
	for has_rig: bool in [false, true]:
		var folder := "user://own%s" % has_rig
		await _open_in("hill", folder, has_rig).lap(60)
		await _open_in("dale", folder, has_rig).lap(30)
		check_eq(_open_in("hill", folder, has_rig).best_time(), 1.0)
		check_eq(_open_in("dale", folder, has_rig).best_time(), 0.5)
	var ids := GhostRace.list_ghosts("user://ownfalse").map(func(entry): return entry.level_id)
	check(ids[0].ends_with("levels/dale"), str(ids))


func test_files_that_name_no_level_are_raced_and_never_replaced() -> void:
	await make_ghost("user://old.ghost", 30)
	var old := GhostData.new()
	old.load("user://old.ghost")
	old.level_id = ""
	for path: String in ["user://old.ghost", "user://kept/%.ghost", "user://kept/rivals/%.ghost"]:
		write(path, old.save_to_buffer())
	var course := _open_in("hill", "user://kept")
	course.race.developer_ghost_path = "user://old.ghost"
	check_eq([BEST, DEVELOPER, RIVAL].map(course.race.get_ghost_time), [0.5, 0.5, 0.5])
	await course.lap(60)
	check_eq(course.finishes, [[1.0, true]], "it may be another level's, and need not be beaten")
	await course.lap(20)
	check_eq(FileAccess.get_file_as_bytes("user://kept/%.ghost"), old.save_to_buffer())
	check_eq(_open_in("dale", "user://kept").best_time(), 0.5)


func test_a_run_keeps_the_name_of_the_scene_that_it_started_in() -> void:
	var first := _open_in("hill", "user://across")
	first.race.continue_across_scenes = true
	await first.start()
	await ticks(30)
	first.get_parent().free()
	var second := _open_in("dale", "user://across")
	second.race.continue_across_scenes = true
	await ticks(30)
	check(second.race.finish_lap(), second.race.get_void_reason())
	check_eq(_open_in("hill", "user://across").best_time(), 1.0)


func _open_in(scene: String, folder: String, has_rig := false) -> Course:
	var level := Node.new()
	level.scene_file_path = "res://levels/%s.tscn" % scene
	var course := Course.new({level_id = "", save_directory = folder})
	course.scene_file_path = "res://rig.tscn" if has_rig else ""
	level.add_child(course)
	add_child(level)
	return course
