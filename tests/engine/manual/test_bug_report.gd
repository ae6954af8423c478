extends "manual_test.gd"
## Follows docs/tutorials/bug-report.md in a new project, with its scene, scripts and commands.
# ghost
# linux
# godot 4.5

const SETTINGS := """config_version=5
[application]
run/main_scene="res://level.tscn"
[autoload]
SReplay="*res://addons/ghost_replay/sreplay.gd"
"""
## What the reader does in the second step.
const PLAYED := """
10 press Right
20 press Space
22 release Space
40 release Right
50 press Space
52 release Space
70 press Space
72 release Space
200 press Tab
"""

var _page := Page.new("docs/tutorials/bug-report.md")
var _game := ProjectSettings.globalize_path("user://game/")
var _printed := ""


func _write(file, content):
	DirAccess.make_dir_recursive_absolute((_game + file).get_base_dir())
	var bytes = content.to_utf8_buffer() if content is String else content
	FileAccess.open(_game + file, FileAccess.WRITE).store_buffer(bytes)


func _copy(folder):
	for file in DirAccess.get_files_at("res://" + folder):
		_write(folder + file, FileAccess.get_file_as_bytes("res://" + folder + file))
	for child in DirAccess.get_directories_at("res://" + folder):
		_copy(folder + child + "/")


func _make_project():
	_copy("addons/ghost_replay/")
	_write(".godot/extension_list.cfg", "res://addons/ghost_replay/ghost_replay.gdextension\n")
	_write("project.godot", SETTINGS)
	_write(".godot/uid_cache.bin", PackedByteArray([0, 0, 0, 0]))
	_write("player.gd", _page.blocks("gdscript")[0])
	var player = _page.compile(0)
	player.take_over_path("res://player.gd")
	save(_page.build({Player = player}), _game + "level.tscn")


## Runs the ghost program as from a terminal in the project's folder, and returns its exit code.
func _run(command):
	_write("run.sh", 'cd "%s" && "$GHOST" %s' % [_game, command.trim_prefix("ghost ")])
	var output = []
	var code = OS.execute("sh", [_game + "run.sh"], output, true)
	_printed = output[0]
	return code


func test_the_test_fails_with_the_bug_and_passes_with_the_fix_and_a_harmless_edit():
	_make_project()
	_write("played.txt", PLAYED)
	_write("tests/player.toml", _page.blocks("toml")[0])
	check_eq(_run("record played.txt -o tests/player.replay --game ."), 0, _printed)
	var condition = _page.blocks("text")[0].strip_edges()
	check_eq(_run("when tests/player.replay '%s' --game ." % condition), 0, _printed)
	var test = _page.blocks("sh")[0]
	check(_run(test) == 1 and "res://player.gd:12" in _printed, _printed)

	var change = _page.blocks("diff")[0].split("\n")
	var fixed = _page.blocks("gdscript")[0].replace(change[0].substr(1), change[1].substr(1))
	_write("player.gd", fixed.replace("5.0", "6.0"))
	check_eq(_run(test), 0, _printed)
