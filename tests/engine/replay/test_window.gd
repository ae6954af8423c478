extends "replay_test.gd"
## A game recorded in a window, in real time, plays there and headless.
# display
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
