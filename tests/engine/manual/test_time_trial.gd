extends "manual_test.gd"
## Follows docs/tutorials/time-trial.md: its tables make the scene, and its code is the scripts.

const Driver := preload("../../package/ring_driver.gd")

var _page := Page.new("docs/tutorials/time-trial.md")


func _add_track():
	var track = _page.build({Track = _page.compile(0), Car = _page.compile(1)})
	track.get_node("Car").add_child(Driver.new())
	add_child(track)
	return track


func test_the_ghost_runs_on_the_second_lap_and_after_a_restart():
	var track = _add_track()
	var race = track.get_node("Race")
	await race.lap_started
	check(not track.get_node("Ghost").is_playing(), "no ghost yet")
	await race.lap_finished
	await ticks(60)
	check(track.get_node("Ghost").is_playing() and race.get_gap() < 0.0, "ahead of the ghost")
	await race.lap_finished
	await frames()
	track.free()
	var files = Array(DirAccess.get_files_at("user://ghosts"))
	check_eq(files, ["ring.flying.ghost", "ring.ghost"])

	track = _add_track()
	await track.get_node("Race").lap_started
	await ticks(60)
	var ghost = track.get_node("Ghost").get_puppet()
	check_near(ghost.global_position, track.get_node("Car").position, 1.0, "the saved ghost")
	check_eq(track.get_node("Overlay/Hud").race, track.get_node("Race"))


func test_the_example_in_the_addon_has_the_same_scripts():
	var read = func(file): return load("res://addons/ghost_replay/example/" + file).source_code
	check_eq(["track.gd", "car.gd"].map(read), _page.blocks("gdscript"))
