extends "support/benchmark.gd"
## An honest lap after an hour's play, through both programs of docs/recipes/leaderboard.md.
# ghost
# timeout: 3000

const Page := preload("../engine/manual/page.gd")
const Circuit := preload("../engine/verify/circuit.gd")
const HOUR_TICKS := 3600 * 60


func run() -> void:
	SReplay.record_scene("res://engine/verify/circuit.tscn")
	var random := RandomNumberGenerator.new()
	random.seed = 1
	# A stick and a mouse that never rest make a file as large as play can.
	while SReplay.current_tick < HOUR_TICKS:
		Input.action_press(&"ui_down", random.randf())
		var motion := InputEventMouseMotion.new()
		motion.position = Vector2(random.randi_range(0, 1000), random.randi_range(0, 600))
		Input.parse_input_event(motion)
		await get_tree().physics_frame
	var circuit: Circuit = get_tree().current_scene
	Input.action_press(&"boost")
	await circuit.lap_ended
	await circuit.lap_ended
	var lap := circuit.race.get_best()
	SReplay.stop()
	circuit.set_physics_process(false)
	require(lap.replay.max_tick > HOUR_TICKS, "the best lap is the last")

	var page := Page.new("docs/recipes/leaderboard.md")
	var server := _start_server(page)
	var board: Node = page.compile().new()
	board.race = circuit.race
	board.url = "http://127.0.0.1:" + server.stdio.get_line()
	add_child(board)
	# The request's time limit counts frames, which would otherwise race ahead of the server.
	Engine.time_scale = 0.0001
	get_tree().process_frame.connect(OS.delay_msec.bind(10))
	var start := Time.get_ticks_usec()
	var refusal: String = await board.submit(lap)
	var time := (Time.get_ticks_usec() - start) * 1000.0
	OS.kill(server.pid)
	require(refusal == "", "the lap is accepted: " + refusal)
	var work := (
		"Verifying a lap after an hour's play, of %d kB" % (lap.save_to_buffer().size() / 1000.0)
	)
	report_share(work, "ns", time, "real time", 3600e9)


func _start_server(page: Page) -> Dictionary:
	FileAccess.open("user://leaderboard.py", FileAccess.WRITE).store_string(
		page.blocks("python")[0]
	)
	var paths := ["user://leaderboard.py", "res://"].map(ProjectSettings.globalize_path)
	return OS.execute_with_pipe("python3", [paths[0], OS.get_environment("GHOST"), paths[1], "0"])
