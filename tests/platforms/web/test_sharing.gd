extends "../../engine/race/race_test.gd"
# run:

const Player := preload("browser_player.gd")

var _failures := []


func test_a_link_brings_its_ghost_to_an_open_page_and_to_a_new_one() -> void:
	var sharing := _add_sharing()
	if not Player.has_reloaded():
		Player.act("open", sharing.get_link(await _lap(20)))
		await sharing.ghost_received
		await Player.reload(get_tree())
	var received: GhostData = await sharing.ghost_received
	check_near(received.duration, 20 / 60.0, 1e-6)
	_add_sharing().ghost_received.connect(func(_data): check(false, "it came twice"))
	await frames(3)
	check_eq(_failures, [])


func test_a_download_comes_back_through_the_file_picker() -> void:
	var sharing := _add_sharing()
	var ghost := await _lap(15)
	sharing.export_file(ghost, "my/best.ghost")
	await get_tree().create_timer(2.0).timeout
	# The browser shows its picker only after a key or a click.
	Player.act("keyDown", "Enter")
	while not Input.is_key_pressed(KEY_ENTER):
		await frames()
	sharing.import_file()
	var received: GhostData = await sharing.ghost_received
	check_eq(received.save_to_buffer(), ghost.save_to_buffer())
	check_eq(_failures, [])


func _add_sharing() -> GhostSharing:
	var sharing := GhostSharing.new()
	sharing.failed.connect(_failures.append)
	add_child(sharing)
	return sharing


func _lap(length: int) -> GhostData:
	var course := open()
	await course.lap(length)
	return course.race.get_best()
