extends "../../engine/race/race_test.gd"
## Nothing here writes through FileAccess, which would make Godot keep the files for us.
# run:

const Player := preload("browser_player.gd")
const SETTINGS := {save_directory = "user://laps", best_count = 2}


func test_three_saves_in_a_second_and_a_removal_survive_a_reload() -> void:
	var course := open(SETTINGS)
	if not Player.has_reloaded():
		for length in [14, 12, 10]:
			await course.lap(length)
			course.race.get_best().save("user://copy_%d.ghost" % length)
		await get_tree().create_timer(3.0).timeout
		await Player.reload(get_tree())
	await ticks(2)
	var lengths := course.race.get_best_runs().map(func(run): return roundi(run.duration * 60))
	check_eq(lengths, [10, 12], "the bests")
	var files := Array(DirAccess.get_files_at("user://laps"))
	check_eq(files.filter(func(file): return file.ends_with(".ghost")).size(), 2, str(files))
	for length in [14, 12, 10]:
		var copy := GhostData.new()
		check_eq(copy.load("user://copy_%d.ghost" % length), OK)
		check_near(copy.duration, length / 60.0, 1e-6)
