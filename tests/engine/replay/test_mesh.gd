extends "replay_test.gd"
## A character on a triangle mesh repeats exactly, or says that it did not.

const MeshWorld := preload("mesh_world.gd")


func test_twenty_replays_match_and_a_nudged_one_is_reported() -> void:
	hold_key(KEY_D, 5, 580)
	hold_key(KEY_SPACE, 200, 205)
	SReplay.record_scene("res://engine/replay/mesh_world.tscn")
	await until_tick(600)
	stop_and_reload()
	var live: Array = get_tree().current_scene.history.duplicate()
	check(live[-1].x > 8.0 and live[-1].y > 0.5, "it walked along the mesh")
	for replay in 20:
		check_same(await play_scene(SReplay.Rate.TIMES_64), live, "replay %d" % replay)
	check_eq(desyncs, [])
	MeshWorld.nudge_tick = 300
	await play_scene(SReplay.Rate.TIMES_64)
	check_eq(desyncs, [[300, &"body"]])
