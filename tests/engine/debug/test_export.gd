extends "debug_test.gd"
## What an export takes of a project's replays.
# linux

const SETTINGS := """config_version=5
[editor_plugins]
enabled=PackedStringArray("res://addons/ghost_replay/plugin.cfg")
"""
const PRESET := """[preset.0]
name="Game"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
"""


func test_an_export_leaves_out_tests_and_their_failed_runs_and_nothing_else() -> void:
	write("game/project.godot", SETTINGS)
	write("game/export_presets.cfg", PRESET)
	write("game/.godot/extension_list.cfg", "res://addons/ghost_replay/ghost_replay.gdextension\n")
	_execute("cp", ["-r", ProjectSettings.globalize_path("res://addons"), file("game")])
	var left_out := ["wall.replay", "wall.failed.replay", "wall.toml", "best.toml"]
	for title: String in left_out + ["attract.replay", "best.ghost"]:
		write("game/runs/" + title, "any bytes")
	var options := ["--headless", "--path", file("game"), "--export-pack", "Game", file("game.zip")]
	_execute(OS.get_environment("GODOT"), options)
	var pack := ZIPReader.new()
	check_eq(pack.open(file("game.zip")), OK, printed)
	var runs := Array(pack.get_files()).filter(func(path): return path.get_base_dir() == "runs")
	runs = runs.filter(func(path): return path.get_file() != "")
	runs.sort()
	check_eq(runs, ["runs/attract.replay", "runs/best.ghost"])
