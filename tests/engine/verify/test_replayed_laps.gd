extends "circuit_test.gd"
# run: --fixed-fps 60
# run: --fixed-fps 20


func test_a_replayed_lap_has_the_same_time_and_sets_no_record() -> void:
	var live := await record("user://live")
	await ticks(15)
	await hold(&"boost", 10)
	await live.lap_ended
	var time: float = live.results[0][0]
	var proof: SReplay.Recording = live.race.get_best().replay
	SReplay.stop()
	SReplay.recording = proof
	Circuit.save_directory = "user://watched"
	Circuit.max_hitch = 1e-12
	SReplay.play()
	var watched := await opened()
	Circuit.max_hitch = 1000.0
	await ticks(20)
	watched.race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	SReplay.playback_rate = SReplay.Rate.PAUSED
	await frames(3)
	SReplay.playback_rate = SReplay.Rate.DOUBLE
	await SReplay.playback_finished
	SReplay.playback_rate = SReplay.Rate.FULL
	check_eq(watched.results, [[time, false]], "the playback's own hitch, focus and pause")
	check(watched.race.get_best() == null and not DirAccess.dir_exists_absolute("user://watched"))


func test_what_voided_a_live_lap_voids_it_on_the_same_tick_of_the_replay() -> void:
	var live := await record("user://voided")
	await ticks(20)
	live.race.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	await live.lap_ended
	await ticks(20)
	get_tree().paused = true
	await ticks(5)
	get_tree().paused = false
	await live.lap_ended
	live.race.max_hitch = 1e-12
	await live.lap_ended
	live.race.max_hitch = 1000.0
	await live.lap_ended
	await ticks(2)
	var results := live.results
	check_eq([results[0][0], results[1][0], results[3][0]], ["focus_lost", "pause", "hitch"])
	results[2][1] = false
	SReplay.stop()
	SReplay.play()
	var watched := await opened()
	await SReplay.playback_finished
	check_eq(watched.results, results)


func test_attaching_with_no_recording_says_what_to_do_and_keeps_the_lap() -> void:
	Circuit.save_directory = "user://unproved"
	get_tree().change_scene_to_file(CIRCUIT)
	var circuit := await opened()
	expect_error("SReplay is not recording")
	await circuit.lap_ended
	check(circuit.race.get_best().replay == null)
