extends "race_test.gd"

const LAP_AND_QUIT := "res://engine/race/lap_and_quit.tscn"
const SAVE_LARGE_BEST := "res://engine/race/save_large_best.tscn"


func test_two_races_on_one_level_agree_about_the_best() -> void:
	var courses := [open({save_directory = "user://two"}), open({save_directory = "user://two"})]
	await ticks(1)
	for course: Course in courses:
		course.race.start_lap()
	for course: Course in courses:
		await ticks(20)
		course.race.finish_lap()
		check_eq([courses[0].best_time(), courses[1].best_time()], [20 / 60.0, 20 / 60.0])
	check_eq([courses[0].finishes[0][1], courses[1].finishes[0][1]], [true, false])


func test_processes_that_save_and_quit_at_once_lose_no_lap() -> void:
	var course := open({save_directory = "user://shared", best_count = 3})
	await course.start()
	var processes := []
	for length: int in [12, 10, 11]:
		var arguments := ["--headless", "--path", ProjectSettings.globalize_path("res://")]
		arguments += ["--fixed-fps", "60", "--quiet", LAP_AND_QUIT, "--", str(length)]
		processes.append(OS.create_process(OS.get_executable_path(), arguments))
	await ticks(30)
	get_tree().paused = true
	while processes.any(OS.is_process_running):
		await ticks(1)
	get_tree().paused = false
	check_eq(processes.map(OS.get_process_exit_code), [0, 0, 0])
	course.race.finish_lap()
	check_eq(course.finishes, [[0.5, false]])
	check_eq(
		course.race.get_best_runs().map(func(run): return roundi(run.duration * 60)), [10, 11, 12]
	)


func test_a_game_that_is_killed_as_it_saves_loses_nothing_and_leaves_nothing() -> void:
	await make_ghost("user://killed/hill.ghost", 30)
	var best := FileAccess.get_file_as_bytes("user://killed/hill.ghost")
	if OS.get_name() != "Windows":
		# The system kills the game once a file of it has reached 100 blocks.
		var script := "user://killed.sh"
		write(script, 'ulimit -c 0; ulimit -f 100; exec "$@"'.to_utf8_buffer())
		var arguments := [ProjectSettings.globalize_path(script), OS.get_executable_path()]
		arguments += ["--headless", "--path", ProjectSettings.globalize_path("res://")]
		check(OS.execute("sh", arguments + ["--quiet", SAVE_LARGE_BEST]) != 0, "it was killed")
		check_eq(_files("user://killed").size(), 2, "the best and a part of the new one")
	check_eq(FileAccess.get_file_as_bytes("user://killed/hill.ghost"), best)
	var course := open({save_directory = "user://killed"})
	await ticks(1)
	check_eq([course.best_time(), _files("user://killed")], [0.5, ["hill.ghost"]])


func test_a_lap_with_bones_is_there_for_whoever_asks_in_a_handler() -> void:
	var course := open({save_directory = "user://bones"}, true)
	course.add_bones()
	var seen := []
	course.race.best_changed.connect(func(data): seen.append(data.get_lap_time()))
	course.race.lap_finished.connect(func(_time, _is_best): seen.append_array(_read(course.race)))
	await course.lap(30)
	check_eq(seen, [0.5, 0.5, true, true])


func test_the_next_lap_races_a_best_that_a_thread_has_finished() -> void:
	var course := open({}, true)
	course.add_bones()
	await course.lap(600, 10.0)
	course.runner.position.x = 0.0
	course.race.start_lap()
	course.race.get_best_path()
	await ticks(3)
	check(course.player.is_playing())
	check_near(course.puppet.position, course.runner.position, 0.02)


func test_a_save_that_fails_on_its_thread_is_reported() -> void:
	write("user://file", PackedByteArray([1]))
	var course := open({save_directory = "user://file/ghosts"}, true)
	course.add_bones()
	await course.lap(30)
	while course.save_failures.is_empty():
		await ticks(1)
	check("user://file/ghosts" in course.save_failures[0], course.save_failures[0])
	check_eq([course.finishes, course.best_time()], [[[0.5, true]], 0.5])


func _read(race: GhostRace) -> Array:
	var loaded := GhostData.new()
	loaded.load("user://bones/hill.ghost")
	var bytes := FileAccess.get_file_as_bytes(race.get_best_path())
	return [loaded.duration, loaded.is_3d(), race.get_best().save_to_buffer() == bytes]


func _files(path: String) -> Array:
	var folder := DirAccess.open(path)
	folder.include_hidden = true
	return Array(folder.get_files())
