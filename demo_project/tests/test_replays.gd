extends "res://tests/demo_test.gd"

var desyncs := []


func _ready() -> void:
	SReplay.desync_detected.connect(
		func(tick: int, key: String) -> void: desyncs.append([tick, key])
	)


func test_a_run_with_a_pause_in_it_replays_from_the_results() -> void:
	await Game.play("meadow")
	ScriptedRuns.take_over(Game.course)
	await ticks(300)
	await tap(KEY_ESCAPE)
	var paused_at := Game.course.race.get_lap_time()
	await ticks(20)
	check_eq(Game.course.race.get_lap_time(), paused_at, "the clock stands still")
	await choose("Resume")
	await Game.course.finished
	var times := Game.course.lap_times
	await ticks(160)

	await choose("Watch replay")
	check_eq(SReplay.mode, SReplay.Mode.REPLAYING)
	await SReplay.playback_finished
	check_eq(Game.course.lap_times, times, "the replay's time")
	check_eq(desyncs, [])
	await tap(KEY_ESCAPE)
	check(top_screen() is ResultsMenu and top_screen().visible, "back at the results")
	await choose("Race again")
	check_eq(SReplay.mode, SReplay.Mode.RECORDING)
	check(not get_tree().paused)


func test_the_idle_title_plays_a_replay_and_returns() -> void:
	await SReplay.mode_changed
	check(top_screen() is AttractScreen)
	await ticks(5)
	await Game.course.finished
	check_eq(desyncs, [])
	await ticks(90)
	check_eq(get_tree().current_scene.name, "Title")


func test_any_key_ends_attract_mode() -> void:
	await SReplay.mode_changed
	await ticks(30)
	await tap(KEY_Q)
	check_eq(get_tree().current_scene.name, "Title")
	check_eq(SReplay.mode, SReplay.Mode.OFF)


func test_the_bug_report_key_saves_a_replay_and_the_run_goes_on() -> void:
	await Game.play("meadow")
	ScriptedRuns.take_over(Game.course)
	await ticks(300)
	await tap(KEY_F9)
	var recording := SReplay.Recording.new()
	check_eq(recording.load(message().get_slice(" as ", 1)), OK, message())
	check(recording.max_tick >= 295)
	check_eq(SReplay.mode, SReplay.Mode.RECORDING)


func test_a_bug_report_is_watched_from_the_title() -> void:
	await Game.play("meadow")
	ScriptedRuns.take_over(Game.course)
	await ticks(240)
	await tap(KEY_F9)
	var place := (Game.course.get_node("Player") as Node2D).position
	Game.show_title()
	await frames(3)
	await choose("Bug reports")
	await choose("Meadow, ")
	check(top_screen() is ReplayScreen)
	await SReplay.playback_finished
	check_near(Game.course.get_node("Player").position.x, place.x, 30.0)
	check_eq(desyncs, [])
	await tap(KEY_ESCAPE)
	await frames(3)
	check_eq([str(get_tree().current_scene.name), get_tree().paused], ["Title", false])
