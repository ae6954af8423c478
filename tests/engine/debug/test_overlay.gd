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
