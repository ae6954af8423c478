extends "debug_test.gd"
## A playback from the command line that has a window, and so a viewer.
# ghost
# linux
# display
# godot 4.5


func test_a_break_stops_in_the_games_code_and_not_in_the_viewer() -> void:
	var play := "--sreplay-play=" + record("bug.replay", BUGGY)
	var project := ProjectSettings.globalize_path("res://")
	var options := ["--path", project, "-d", "--rendering-driver", "opengl3"]
	options += ["--audio-driver", "Dummy", "--", play, "--sreplay-break=30"]
	_execute(OS.get_environment("GODOT"), options)
	check("Reason: 'Breakpoint'" in printed and "range.gd:" in printed, printed)
	check("sreplay_viewer" not in printed, printed)


func test_when_saves_a_picture_of_its_tick_with_nothing_drawn_over_it() -> void:
	var replay := record("shots.replay", "boot res://engine/debug/lamp.tscn\n60 end")
	check_eq(ghost_on_game(["when", replay, "ticks == 31", "--shot", file("shot.png")]), 0, printed)
	check_eq(objects(), [{tick = 30.0}])
	var picture := Image.load_from_file(file("shot.png"))
	for pixel: Vector2i in [Vector2i(14, 16), picture.get_size() - Vector2i(40, 20)]:
		check_eq(picture.get_pixelv(pixel), Color.GREEN, str(pixel))


func test_the_bar_gives_way_to_the_games_own_viewer() -> void:
	var play := (
		"--sreplay-play=" + record("lamp.replay", "boot res://engine/debug/lamp.tscn\n90 end")
	)
	var project := ProjectSettings.globalize_path("res://")
	var options := ["--path", project, "--rendering-driver", "opengl3", "--audio-driver", "Dummy"]
	_execute(OS.get_environment("GODOT"), options + ["--", play, "--viewer"])
	check('bars on 20: ["SReplay"]' in printed and 'bars on 60: ["Lamp"]' in printed, printed)
