extends "race_test.gd"


func test_every_clock_agrees_on_733_ticks_after_a_countdown() -> void:
	var course := open({save_directory = "user://clock"})
	await ticks(180)
	await course.lap(733)
	var time := 733 / 60.0
	var loaded := GhostData.new()
	check_eq(loaded.load(course.race.get_best_path()), OK)
	check_eq(course.finishes, [[time, true]], "the result")
	check_eq([course.race.get_lap_time(), course.race.get_best().duration], [time, time])
	check_eq(loaded.duration, time, "the file")
	check_eq(GhostRace.list_ghosts("user://clock")[0].time, time, "the listing")
	var next := open({save_directory = "user://clock"})
	await next.lap(732)
	check_eq(next.finishes, [[732 / 60.0, true]], "beaten by a tick")


func test_only_a_strictly_faster_lap_replaces_the_best() -> void:
	var course := open({save_directory = "user://order"})
	var seen := []
	for seconds: int in [10, 12, 10, 9, 3]:
		course.race.metadata = {lap = seen.size()}
		await course.start()
		await ticks(seconds * 60)
		if seconds == 3:
			course.race.abandon_lap()
		else:
			course.race.finish_lap()
		var restarted := open({save_directory = "user://order"})
		var best := restarted.race.get_best()
		check_eq(course.race.get_best().save_to_buffer(), best.save_to_buffer(), "screen and disk")
		seen.append([best.duration, best.metadata.lap])
		restarted.queue_free()
	check_eq(seen, [[10.0, 0], [10.0, 0], [10.0, 0], [9.0, 3], [9.0, 3]])
	check_eq(course.finishes.map(func(finish): return finish[1]), [true, false, false, true])
	check_eq(DirAccess.get_files_at("user://order").size(), 1)


func test_another_levels_ghost_is_refused_with_the_reason() -> void:
	await make_ghost("user://a.ghost", 10, 100.0, {level_id = "A"})
	var course := open({level_id = "B", rival_ghost_path = "user://a.ghost", source = RIVAL})
	await course.start()
	check(course.race.get_ghost(RIVAL) == null and not course.player.is_playing())
	check_eq(course.refusals, [[RIVAL, 'user://a.ghost: the ghost is from level "A", not "B"']])
	check_eq(course.race.get_ghost_problem(RIVAL), course.refusals[0][1])
	check_eq(course.race.import_ghost("user://a.ghost"), ERR_INVALID_DATA)
	check_eq(course.race.get_error_message(), course.refusals[0][1])


func test_a_3d_ghost_does_not_run_in_a_2d_race() -> void:
	await make_ghost("user://solid.ghost", 10, 1.0, {}, true)
	var course := open({rival_ghost_path = "user://solid.ghost", source = RIVAL})
	await course.lap(5)
	check(course.refusals.size() == 1 and "3D" in course.refusals[0][1])


func test_an_older_revision_is_kept_and_flagged() -> void:
	await open({save_directory = "user://edited", level_revision = 1}).lap(30)
	var course := open({save_directory = "user://edited", level_revision = 2})
	check(course.race.is_ghost_outdated(BEST))
	check_eq(course.race.get_best().level_revision, 1)
	await course.start()
	check(course.player.is_playing(), "raced by default")
	course.race.race_outdated_ghosts = false
	await ticks(60)
	check(not course.player.is_playing() and course.race.get_best() == null, "the game chose")
	course.race.finish_lap()
	check_eq(course.finishes, [[1.0, true]], "an old time need not be beaten")
	check(not course.race.is_ghost_outdated(BEST))
	var kept := GhostRace.list_ghosts("user://edited")
	check_eq(kept.map(func(entry): return entry.level_revision), [1, 2])


func test_an_abandoned_first_run_leaves_no_ghost() -> void:
	var course := open({save_directory = "user://none", keep_last_run = true})
	await course.start()
	await ticks(30)
	course.race.abandon_lap()
	check(course.race.get_last_run() == null and course.race.get_best() == null)
	check(not course.recorder.is_recording() and not DirAccess.dir_exists_absolute("user://none"))
	check_eq(course.race.export_best("user://none.ghost"), ERR_DOES_NOT_EXIST)


func test_a_damaged_or_newer_file_is_never_overwritten() -> void:
	await make_ghost("user://good.ghost", 60)
	var damaged := FileAccess.get_file_as_bytes("user://good.ghost")
	var newer := FileAccess.get_file_as_bytes("res://fixtures/newer.ghost")
	damaged[damaged.size() - 6] ^= 1
	var files := {damaged = damaged, newer = newer}
	for cause: String in files:
		var settings := {save_directory = "user://bad%d" % cause.length()}
		var path: String = settings.save_directory + "/hill.ghost"
		write(path, files[cause])
		var course := open(settings)
		await course.lap(30)
		check(cause in course.race.get_ghost_problem(BEST), course.race.get_ghost_problem(BEST))
		check_eq(FileAccess.get_file_as_bytes(path), files[cause])
		check_eq(open(settings).best_time(), 0.5, "the new best is saved beside it")


func test_a_write_that_fails_leaves_the_old_best() -> void:
	var course := open({save_directory = "user://full"})
	await course.lap(60)
	var before := FileAccess.get_file_as_bytes(course.race.get_best_path())
	# Every write to /dev/full fails as on a full disk. Elsewhere a folder is in the way.
	# Emscripten gives every page the process id 42.
	var temporary := ".ghost-replay-%d.tmp" % (42 if OS.has_feature("web") else OS.get_process_id())
	var folder := DirAccess.open("user://full")
	if FileAccess.file_exists("/proc/version"):
		folder.create_link("/dev/full", temporary)
	else:
		folder.make_dir(temporary)
	await course.lap(30)
	check_eq(FileAccess.get_file_as_bytes(course.race.get_best_path()), before)
	check_eq(course.save_failures.size(), 1)
	course.race.reset()
	check_eq(course.best_time(), 0.5, "the lap still counts for this run")


func test_a_run_only_best_writes_nothing_and_reset_clears_it() -> void:
	var course := open({save_directory = "user://off", persist_best = false, keep_last_run = true})
	var changes := []
	course.race.best_changed.connect(func(data): changes.append(data))
	await course.lap(30)
	check_eq(changes, [course.race.get_best()])
	check(not DirAccess.dir_exists_absolute("user://off"))
	await course.start()
	course.race.reset()
	check(course.race.get_best() == null and changes[1] == null)
	check_eq(course.race.get_lap_time(), 0.0)
	check(not course.player.is_playing() and not course.puppet.visible)


func test_reset_deletes_no_saved_best() -> void:
	var course := open({save_directory = "user://stay"})
	await course.lap(30)
	course.race.reset()
	check_eq(course.best_time(), 0.5)


func test_any_level_id_gets_its_own_file_in_the_folder() -> void:
	var ids := ["a", "A", "../a", "a/b", "a\\b", "a:b", "CON", "nul", "a.", "峠 1", "x".repeat(400)]
	var course := open({save_directory = "user://ids"})
	for index in ids.size():
		course.race.level_id = ids[index]
		await course.lap(index + 1)
	check_eq(GhostRace.list_ghosts("user://ids").map(func(entry): return entry.level_id), ids)
	check_eq(open({save_directory = "user://ids", level_id = "../a"}).best_time(), 3 / 60.0)


func test_the_last_run_and_the_best_few_survive_a_restart() -> void:
	var settings := {save_directory = "user://few", best_count = 3, keep_last_run = true}
	var course := open(settings)
	for length: int in [40, 20, 50, 30, 60]:
		await course.lap(length)
	var race := open(settings).race
	check_eq(race.get_best_runs().map(func(run): return roundi(run.duration * 60)), [20, 30, 40])
	check_eq(race.get_last_run().duration, 1.0)


func test_a_listing_reads_headers_and_survives_a_bad_file() -> void:
	await make_ghost("user://list/slow.ghost", 60, 100.0, {metadata = {driver = "scripted"}})
	await make_ghost("user://list/fast.ghost", 30)
	write(
		"user://list/cut.ghost", FileAccess.get_file_as_bytes("user://list/slow.ghost").slice(0, -5)
	)
	write("user://list/bad.ghost", "not a ghost, and not even close to one".to_utf8_buffer())
	write("user://list/notes.txt", PackedByteArray([1]))
	var listed := GhostRace.list_ghosts("user://list")
	var names := listed.map(func(entry): return entry.path.get_file().get_basename())
	check_eq(names, ["fast", "cut", "slow", "bad"])
	check_eq([listed[2].metadata, listed[2].error], [{driver = "scripted"}, ""])
	check("not a ghost" in listed[3].error and is_nan(listed[3].time))
	check_eq(GhostRace.list_ghosts("user://missing").size(), 0)


func test_an_imported_rival_is_remembered() -> void:
	await make_ghost("user://gift.ghost", 30)
	var race := open({save_directory = "user://import"}).race
	check_eq(race.import_ghost("user://gift.ghost"), OK)
	DirAccess.remove_absolute("user://gift.ghost")
	check_eq(race.import_ghost("user://gift.ghost"), ERR_FILE_NOT_FOUND)
	check_eq(race.get_ghost_time(RIVAL), 0.5)
	var restarted := open({save_directory = "user://import"}).race
	check(restarted.get_ghost_time(RIVAL) == 0.5 and restarted.get_best() == null)


func test_a_thousand_restarts_leave_nothing_behind() -> void:
	var course := open()
	await course.lap(3)
	await course.lap(3)
	var objects := Performance.get_monitor(Performance.OBJECT_COUNT)
	for _restart in 1000:
		course.race.start_lap()
		await ticks(1)
		course.race.finish_lap()
		course.race.get_last_run()
	check(Performance.get_monitor(Performance.OBJECT_COUNT) <= objects + 4)
