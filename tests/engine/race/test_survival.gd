extends "race_test.gd"
## Runs go on through what games do to their characters and their scenes.


class Level:
	extends Node2D

	var race := GhostRace.new()
	## Called once, after the hero has moved.
	var on_tick := Callable()

	func _init(settings: Dictionary, with_race := true) -> void:
		name = "Level"
		spawn()
		race.name = "Race"
		race.recorder_path = ^"../Hero/Recorder"
		race.level_id = "hill"
		race.persist_best = settings.has("save_directory")
		race.max_hitch = 1000.0
		for property: String in settings:
			race.set(property, settings[property])
		if with_race:
			add_child(race)
		else:
			race.free()

	func spawn() -> void:
		var hero := Node2D.new()
		hero.name = "Hero"
		var recorder := GhostRecorder.new()
		recorder.name = "Recorder"
		hero.add_child(recorder)
		add_child(hero)

	func _physics_process(_delta: float) -> void:
		var hero: Node2D = find_child("Hero", true, false)
		if hero and hero.can_process():
			hero.position.x += 2.0
		if on_tick:
			on_tick.call()
			on_tick = Callable()


class ScriptedRace:
	extends GhostRace

	var calls := {}

	func _enter_tree() -> void:
		calls.enter_tree = true

	func _ready() -> void:
		calls.ready = true

	func _exit_tree() -> void:
		calls.exit_tree = true

	func _physics_process(_delta: float) -> void:
		calls.physics_process = true


func test_casual_rules_allow_each_upheaval_and_strict_rules_forbid_it() -> void:
	var upheavals := [
		[_respawn.bind(0), "respawn", 40.0],
		[_respawn.bind(10), "respawn", 20.0],
		[_ride, "respawn", 80.0],
		[_freeze, "frozen", 60.0],
	]
	for upheaval: Array in upheavals:
		for rules: int in [GhostRace.RULES_CASUAL, STRICT]:
			var level := await _start({rules = rules})
			await ticks(20)
			await upheaval[0].call(level)
			await ticks(40 - roundi(level.race.get_lap_time() * 60.0))
			check_eq(level.race.finish_lap(), rules != STRICT, str(upheaval))
			check_eq(level.race.get_void_reason(), upheaval[1] if rules == STRICT else "")
			if rules != STRICT:
				var best := level.race.get_best()
				check_eq(best.duration, 40 / 60.0)
				check_near(best.sample_transform_2d(1.0).origin.x, upheaval[2], 0.25, str(upheaval))
			level.free()


func test_a_new_character_is_found_although_the_old_one_still_had_its_name() -> void:
	var level := Level.new({})
	level.spawn()
	add_child(level)
	await ticks(1)
	level.race.start_lap()
	await ticks(10)
	level.get_node("Hero").queue_free()
	level.spawn()
	level.get_child(-1).position.x = 500.0
	await ticks(10)
	check(level.race.finish_lap(), level.race.get_void_reason())
	check_eq(level.race.get_best().sample_transform_2d(1.0).origin.x, 500.0)


func test_a_run_goes_on_in_the_race_of_a_reloaded_scene() -> void:
	var level := await _start({continue_across_scenes = true})
	await ticks(20)
	level.race.add_penalty(1.0)
	level.free()
	level = Level.new({continue_across_scenes = true})
	add_child(level)
	check(level.race.is_running())
	await ticks(10)
	check(level.race.finish_lap())
	var best := level.race.get_best()
	check_near(best.get_lap_time(), 1.5, 1e-9)
	check_near(best.sample_transform_2d(20 / 60.0).origin.x, 40.0, 0.25)
	check_near(best.sample_transform_2d(0.5).origin.x, 20.0, 0.25)


func test_a_run_is_not_taken_up_by_another_level_or_after_a_menu() -> void:
	(await _start({continue_across_scenes = true})).free()
	for level_id: String in ["dale", "hill"]:
		var level := Level.new({continue_across_scenes = true, level_id = level_id})
		add_child(level)
		check(not level.race.is_running(), level_id)
		level.free()
		await ticks(70)


func test_a_recording_that_begins_with_the_scene_takes_up_no_run() -> void:
	(await _start({continue_across_scenes = true})).free()
	SReplay.record()
	var level := Level.new({continue_across_scenes = true})
	add_child(level)
	check(SReplay.mode == SReplay.Mode.RECORDING and not level.race.is_running())
	SReplay.stop()


func test_a_race_outside_the_scenes_times_a_run_through_several() -> void:
	var race := GhostRace.new()
	race.persist_best = false
	race.recorder_path = ^"../Level/Hero/Recorder"
	add_child(race)
	await ticks(1)
	for scene in 3:
		var level := Level.new({}, false)
		add_child(level)
		if scene == 0:
			race.start_lap()
		await ticks(10)
		if scene < 2:
			level.free()
			await ticks(5)
	check(race.finish_lap(), race.get_void_reason())
	check_eq(race.get_best().duration, 40 / 60.0)


func test_a_reparented_race_runs_on_and_a_removed_one_stops() -> void:
	var level := await _start({recorder_path = NodePath("%s/Level/Hero/Recorder" % get_path())})
	await ticks(10)
	level.race.reparent(self)
	await ticks(10)
	check_eq(level.race.get_lap_time(), 20 / 60.0)
	remove_child(level.race)
	await frames(1)
	check(not level.race.is_running() and not level.get_node("Hero/Recorder").is_recording())
	level.race.free()


func test_attempts_are_kept_however_they_end() -> void:
	var settings := {save_directory = "user://attempts", attempt_count = 4}
	var level := await _start(settings)
	var race := level.race
	for ending: Callable in [race.abandon_lap, race.finish_lap, race.invalidate_lap.bind("fell")]:
		await ticks(10)
		ending.call()
		race.start_lap()
	await ticks(5)
	race.start_lap()
	await ticks(7)
	level.free()
	var attempts := (await _start(settings)).race.get_attempts()
	check_eq(attempts.map(func(run): return roundi(run.duration * 60)), [10, 10, 5, 7])
	check_eq(
		attempts.map(func(run): return run.metadata.get("void_reason")),
		[null, "fell", "abandoned", "abandoned"]
	)
	check_eq(GhostRace.list_ghosts("user://attempts").size(), 1, "only the finished one is a best")


func test_a_script_with_the_engines_callbacks_leaves_the_race_working() -> void:
	var level := Level.new({}, false)
	var race := ScriptedRace.new()
	race.recorder_path = ^"../Hero/Recorder"
	race.persist_best = false
	level.add_child(race)
	add_child(level)
	await ticks(1)
	race.start_lap()
	await ticks(30)
	check(race.finish_lap() and race.get_lap_time() == 0.5)
	check_eq(race.calls.size(), 3)


func test_a_level_made_on_a_thread_races() -> void:
	var thread := Thread.new()
	thread.start(_make_level_with_a_gate)
	while thread.is_alive():
		await frames(1)
	var level: Level = thread.wait_to_finish()
	add_child(level)
	await ticks(1)
	level.race.start_lap()
	await ticks(40)
	check_near(level.race.get_ghost_time(BEST), 0.5, 0.04)


func test_a_hitch_is_excused_only_in_the_first_seconds() -> void:
	var course := open({rules = STRICT, max_hitch = NO_TIME, hitch_grace = 0.5})
	await course.start()
	await ticks(29)
	check_eq(course.voids, [])
	await ticks(3)
	check_eq(course.voids, ["hitch"])


func test_a_race_inside_a_character_loses_no_tick_when_that_is_reparented() -> void:
	for is_in_tick: bool in [true, false]:
		var level := Level.new({recorder_path = ^"../Recorder", level_id = ""})
		var hero: Node2D = level.get_node("Hero")
		var lift := Node2D.new()
		level.add_child(lift)
		level.race.reparent(hero)
		await ticks(1)
		add_child(level)
		level.race.start_lap()
		for tick in 30:
			if tick % 10 == 5 and is_in_tick:
				level.on_tick = hero.reparent.bind(lift if hero.get_parent() == level else level)
			elif tick % 10 == 5:
				hero.reparent(lift if hero.get_parent() == level else level)
			await ticks(1)
		if check(level.race.finish_lap(), level.race.get_void_reason()):
			check_eq(level.race.get_lap_time(), 0.5)
			check_near(level.race.get_best().sample_transform_2d(0.3).origin.x, 36.0, 0.25)
		level.free()


func _make_level_with_a_gate() -> Level:
	var level := Level.new({})
	var gate := GhostGate2D.new()
	gate.role = GhostGate2D.ROLE_FINISH
	gate.position.x = 61.0
	level.race.add_child(gate)
	return level


func _start(settings: Dictionary) -> Level:
	await ticks(1)
	var level := Level.new(settings)
	add_child(level)
	level.race.start_lap()
	return level


func _respawn(level: Level, wait: int) -> void:
	level.get_node("Hero").free()
	await ticks(wait)
	level.spawn()


func _ride(level: Level) -> void:
	var lift := Node2D.new()
	level.add_child(lift)
	level.get_node("Hero").reparent(lift)


func _freeze(level: Level) -> void:
	level.get_node("Hero").process_mode = PROCESS_MODE_DISABLED
	await ticks(10)
	level.get_node("Hero").process_mode = PROCESS_MODE_INHERIT
