extends "race_test.gd"
# ghost


func test_a_standing_and_a_flying_lap_verify_with_the_times_of_their_signals() -> void:
	SReplay.record_scene("res://engine/race/gated_track.tscn")
	await ticks(10)
	var race: GhostRace = get_tree().current_scene.race
	Input.action_press(&"ui_up")
	var times := {}
	for file: String in ["gated.ghost", "gated.flying.ghost"]:
		times[file] = (await race.lap_finished)[0]
		Input.action_release(&"ui_up")
	await frames(1)
	SReplay.stop()
	get_tree().unload_current_scene()
	for file: String in times:
		var paths := ["user://ghosts/" + file, "res://"].map(ProjectSettings.globalize_path)
		var output := []
		OS.execute(OS.get_environment("GHOST"), ["verify", paths[0], "--game", paths[1]], output)
		var report: Dictionary = JSON.parse_string(output[0])
		check_eq(report.verdict, "verified", output[0])
		check_near(report.get("time", NAN), times[file], 1e-12)
		check(absf(times[file] * 60.0 - roundf(times[file] * 60.0)) > 0.001, "between ticks")
