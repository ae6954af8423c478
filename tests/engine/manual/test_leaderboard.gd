extends "../verify/circuit_test.gd"
## Runs docs/recipes/leaderboard.md, both programs as they stand there.
# ghost

const Page := preload("page.gd")

var _page := Page.new("docs/recipes/leaderboard.md")
var _server := {}


func after_each():
	if _server:
		OS.kill(_server.pid)
	await super()


# Returns its address.
func _start_server():
	var source = _page.blocks("python")[0]
	FileAccess.open("user://leaderboard.py", FileAccess.WRITE).store_string(source)
	var paths = ["user://leaderboard.py", "res://"].map(ProjectSettings.globalize_path)
	var arguments = [paths[0], OS.get_environment("GHOST"), paths[1], "0"]
	_server = OS.execute_with_pipe("python3", arguments)
	return "http://127.0.0.1:" + _server.stdio.get_line()


func test_laps_are_uploaded_verified_and_raced():
	var circuit = await record("user://board")
	await circuit.lap_ended
	var slow = circuit.race.get_best()
	await hold(&"boost", 12)
	await circuit.lap_ended
	var fast = circuit.race.get_best()
	SReplay.stop()
	circuit.set_physics_process(false)
	circuit.race.reset()

	var board = _page.compile().new()
	board.race = circuit.race
	board.url = _start_server()
	add_child(board)
	# The request's time limit counts frames, which would otherwise race ahead of the server.
	Engine.time_scale = 0.0001
	board.player_name = "Zoë"
	# Its replay is then as large as one of a long session.
	fast.replay.user_data = Crypto.new().generate_random_bytes(1 << 20)
	check_eq(await board.submit(fast), "")
	board.player_name = "Cheat"
	var cheat = GhostData.new()
	cheat.load_from_buffer(fast.save_to_buffer())
	cheat.replay = slow.replay
	var refusal = await board.submit(cheat)
	check("Not accepted (wrong_claim)" in refusal, refusal)
	board.player_name = "Me"
	check_eq(await board.submit(slow), "")
	Engine.time_scale = 1.0

	for rival in circuit.race.find_children("*", "GhostPlayer", true, false):
		check(rival.data.replay == null, "a neighbour's proof stays on the server")

	await ticks(2)
	circuit.race.start_lap()
	await ticks(5)
	var names = circuit.race.get_standings().map(func(entry): return entry.name)
	check("Zoë" in names and not "Cheat" in names and not "Me" in names, str(names))
