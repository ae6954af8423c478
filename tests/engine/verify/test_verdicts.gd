extends "circuit_test.gd"
# forge
# timeout: 300

const BEST := "user://proved/circuit.ghost"

var _time: float


func test_the_best_of_several_laps_proves_its_time() -> void:
	var circuit := await record("user://proved")
	await circuit.lap_ended
	await hold(&"ui_down", 10)
	await hold(&"boost", 12)
	await circuit.lap_ended
	await circuit.lap_ended
	check_eq(circuit.results.map(func(result): return result[1]), [true, true, false])
	_time = circuit.results[1][0]
	SReplay.stop()
	check_eq(SReplay.recording.save("user://whole.replay"), OK)
	var report := verify(BEST)
	check_eq([report.verdict, report.level_id, report.trusted], ["verified", "circuit", ["wind"]])
	check_near(report.time, _time, 1e-9)
	check(report.checks > 100 and report.ticks > 100, str(report))
	check(not DirAccess.dir_exists_absolute("user://ghosts"), "verifying saves no best")


func test_a_replay_alone_is_verified_by_its_checks() -> void:
	check_eq(verify("user://whole.replay").verdict, "verified")


func test_each_forgery_gets_its_own_verdict() -> void:
	var expected := {
		level = ["wrong_claim", "level"],
		time = ["wrong_claim", "time"],
		path = ["wrong_claim", "path"],
		input = ["desync", "position"],
		strength = ["impossible_input", "boost"],
		version = ["other_version", null],
	}
	for what: String in expected:
		var forged := "user://%s.ghost" % what
		var paths := [BEST, forged].map(ProjectSettings.globalize_path)
		check_eq(OS.execute(OS.get_environment("FORGE"), [what] + paths), 0, what)
		var report := verify(forged)
		check_eq([report.verdict, report.get("key")], expected[what], str(report))


func test_files_that_prove_nothing_are_never_verified() -> void:
	var ghost := GhostData.new()
	ghost.load(BEST)
	ghost.replay = null
	ghost.save("user://bare.ghost")
	SReplay.record_scene("res://engine/verify/idle.tscn")
	await ticks(20)
	SReplay.stop()
	SReplay.recording.save("user://idle.replay")
	var cut := FileAccess.get_file_as_bytes(BEST).slice(0, -3)
	FileAccess.open("user://cut.ghost", FileAccess.WRITE).store_buffer(cut)
	var expected := {
		"user://bare.ghost": "unverifiable",
		"user://idle.replay": "unverifiable",
		"user://cut.ghost": "damaged",
		"res://fixtures/newer.ghost": "other_version",
	}
	for path: String in expected:
		check_eq(verify(path).verdict, expected[path], path)
