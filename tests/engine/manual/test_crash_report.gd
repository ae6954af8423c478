extends "manual_test.gd"
## Runs docs/recipes/crash-report.md as it stands.


## Plays a session in another process, and returns the recipe's node as the next start has it.
func _start_after(session_end):
	OS.set_environment("ENGINE_TEST", "res://engine/manual/crashing_session.gd")
	OS.set_environment("SESSION_END", session_end)
	_run_game([])
	var reporter = Page.new("docs/recipes/crash-report.md").compile().new()
	add_child(reporter)
	return reporter


func _run_game(arguments):
	var output = []
	var project = ProjectSettings.globalize_path("res://")
	arguments = ["--headless", "--fixed-fps", "60", "--path", project] + arguments
	OS.execute(OS.get_environment("GODOT"), arguments, output, true)
	check(not "ERROR" in output[0], output[0])
	return output[0]


## Answers one request, and saves its body.
func _serve(server, path):
	while not server.is_connection_available():
		await frames()
	var peer = server.take_connection()
	var head = ""
	while not head.ends_with("\r\n\r\n"):
		while peer.get_available_bytes() == 0:
			await frames()
		head += char(peer.get_u8())
	var size = int(head.get_slice("Content-Length: ", 1).get_slice("\r", 0))
	while peer.get_available_bytes() < size:
		await frames()
	FileAccess.open(path, FileAccess.WRITE).store_buffer(peer.get_data(size)[1])
	peer.put_data("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n".to_ascii_buffer())


func test_a_normal_end_leaves_nothing_to_report():
	check_eq(_start_after("quit").crash, null)
	check(FileAccess.file_exists("user://session.replay"), "the session was recorded")


func test_a_crash_is_sent_and_plays():
	var reporter = _start_after("crash")
	var server = TCPServer.new()
	server.listen(0, "127.0.0.1")
	reporter.url = "http://127.0.0.1:%d" % server.get_local_port()
	_serve(server, "user://crash.replay")
	check(await reporter.send_report(), "sent")
	check(reporter.crash.max_tick >= 170, "up to half a second before the crash")
	var arguments = ["res://engine/verify/idle.tscn", "--", "--sreplay-play=user://crash.replay"]
	var printed = _run_game(arguments)
	check("checks matched" in printed, printed)
