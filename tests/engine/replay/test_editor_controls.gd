# run: --max-fps 60
# timeout: 180
# godot 4.6
# linux
extends EngineTest
## The Suspend button and the speed control of the editor. The test is the game's debugger.

const GAME := "res://engine/replay/pendulum.tscn"
const MAIN_THREAD := 1
const SUSPEND := 0.0


func test_a_recording_and_its_replay_are_the_same_game_whatever_the_editor_does() -> void:
	var file := ProjectSettings.globalize_path("user://run.replay")
	var live := await _debug(
		"--sreplay-record=" + file, [2.0, SUSPEND, 0.5, 16.0, 0.125, 1.25, 1.0]
	)
	if not check_eq(live.size(), 3, "the game came to its end"):
		return
	check_eq(live[1], live[0], "each tick had one frame of its own length")
	check_eq(await _debug("--sreplay-play=" + file, [0.25, 8.0, SUSPEND, 0.75, 0.125, 4.0]), live)
	check_eq(await _debug("--sreplay-play=" + file, []), live)


## Runs the game, works the next control after every tenth tick, and returns what it ends with.
func _debug(flag: String, controls: Array) -> Array:
	var server := TCPServer.new()
	check_eq(server.listen(0, "127.0.0.1"), OK)
	var arguments := ["--headless", "--path", ProjectSettings.globalize_path("res://"), GAME]
	arguments += ["--remote-debug", "tcp://127.0.0.1:%d" % server.get_local_port(), "--", flag]
	var game := OS.create_process(OS.get_environment("GODOT"), arguments)
	while OS.is_process_running(game) and not server.is_connection_available():
		await frames()
	var peer := server.take_connection()
	var result := []
	while OS.is_process_running(game):
		await frames()
		while _has_message(peer):
			var message: Array = peer.get_var()
			if message[0] == "pendulum:end":
				result = message[2]
			elif message[0] == "pendulum:tick" and controls:
				await _work(peer, controls.pop_front())
	return result


func _has_message(peer: StreamPeerTCP) -> bool:
	peer.poll()
	return peer.get_status() == StreamPeerTCP.STATUS_CONNECTED and peer.get_available_bytes() > 0


func _work(peer: StreamPeerTCP, control: float) -> void:
	if control == SUSPEND:
		_send(peer, "scene:suspend_changed", true)
		await frames(15)
		_send(peer, "scene:suspend_changed", false)
	else:
		_send(peer, "scene:speed_changed", control)


## Godot drops a message that comes apart from its length, so both go in one write.
func _send(peer: StreamPeerTCP, message: String, argument: Variant) -> void:
	var packet := StreamPeerBuffer.new()
	packet.put_var([message, MAIN_THREAD, [argument]])
	peer.put_data(packet.data_array)
