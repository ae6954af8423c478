extends "manual_test.gd"
## Follows docs/tutorials/bug-report.md in a new project, with its scene, scripts and commands.

const SETTINGS := """config_version=5
[application]
run/main_scene="res://level.tscn"
[autoload]
SReplay="*res://addons/ghost_replay/sreplay.gd"
Tester="*res://tester.gd"
"""
const SCENE := """[gd_scene format=3]
[ext_resource type="Script" path="res://test_wall.gd" id="1"]
[node name="TestWall" type="Node"]
script = ExtResource("1")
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
	_write("tester.gd", FileAccess.get_file_as_string("res://engine/manual/tester.gd"))
	_write("player.gd", _page.blocks("gdscript")[0])
	_write("test_wall.gd", _page.blocks("gdscript")[1])
	_write("test_wall.tscn", SCENE)
	var player = _page.compile(0)
	player.take_over_path("res://player.gd")
	save(_page.build({Player = player}), _game + "level.tscn")


## Runs the page's command of that number, with no window, and returns its exit code.
func _run(index):
	var words = Array(_page.blocks("sh")[index].strip_edges().split(" ")).slice(1)
	# The reader's terminal is in the project's folder, and ours cannot be.
	var arguments = words.map(func(word): return word.replace("=", "=" + _game))
	var output = []
	arguments = ["--path", _game, "--headless", "--fixed-fps", "60"] + arguments
	var code = OS.execute(OS.get_environment("GODOT"), arguments, output, true)
	_printed = output[0]
	check(not "ERROR" in _printed, _printed)
	return code


func test_the_test_fails_with_the_bug_and_passes_with_the_fix():
	_make_project()
	check_eq(_run(0), 0, "recorded")
	check(_run(1) == 0 and "checks matched" in _printed, _printed)
	check(_run(2) == 1 and "FAIL: through the wall" in _printed, _printed)

	var fixed = _page.blocks("gdscript")[2]
	_write("player.gd", fixed)
	check(_run(2) == 0 and "PASS" in _printed and not "WARNING" in _printed, _printed)

	check_eq(_run(3), 0, "recorded again")
	check_eq(_run(4), 0, "the same game")
	_write("player.gd", fixed.replace("300.0", "310.0"))
	check(_run(4) == 1 and ": /root/Level/Player" in _printed, _printed)
