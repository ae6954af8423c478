extends "../verify/dash_test.gd"
## The file and the verdict of a lap that was rewound.


func test_a_rewound_lap_is_verified_and_says_so():
	SReplay.record_scene("res://engine/rewind/rewound_dash.tscn")
	while not (get_tree().current_scene is Dash and get_tree().current_scene.race.is_running()):
		await ticks(1)
	var race: GhostRace = get_tree().current_scene.race
	await ticks(20)
	await hold(&"ui_right", 15)
	await hold(&"ui_left", 25)
	while race.is_running():
		await ticks(1)
	await frames(1)
	check_eq(race.export_best(LAP), OK, race.get_void_reason())
	var time := race.get_lap_time()
	check_near(time, Dash.LENGTH / 119.0, 1e-3, "the sprint was taken back")
	SReplay.stop()
	get_tree().unload_current_scene()
	var lap := GhostData.new()
	lap.load(LAP)
	check_eq(lap.metadata.get("rewound"), true)
	var report := verify(LAP)
	check_eq([report.verdict, report.get("rewound")], ["verified", true], str(report))
	check_near(report.get("time", NAN), time, 1e-9)
