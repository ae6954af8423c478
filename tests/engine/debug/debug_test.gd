@tool
extends EngineTest
## Runs the ghost program and Godot on the range.

const RANGE := "res://engine/debug/range.tscn"
const BUG := "res://engine/debug/range.gd:21"
## Shots on 10, 30 and 50, and Space on 100, among input that does not matter.
const BUGGY := """
5 press Right
10 press Up
12 release Up
20 press Space
22 release Space
30 press Up
33 release Up
40 release Right
45 move 30 40
50 press Up
52 release Up
70 press Left
90 release Left
100 press Space
103 release Space
150 end
"""

## What the last program printed.
var printed := ""


## The system's path of a file in user://.
func file(title: String) -> String:
	return ProjectSettings.globalize_path("user://" + title)


func write(title: String, text: String) -> String:
	DirAccess.make_dir_recursive_absolute(file(title).get_base_dir())
	FileAccess.open(file(title), FileAccess.WRITE).store_string(text)
	return file(title)


## Returns the exit code of a command that needs no game.
func ghost(arguments: Array) -> int:
	return _execute(OS.get_environment("GHOST"), arguments)


## The same for one that runs the game, which gets [param words].
func ghost_on_game(arguments: Array, words := []) -> int:
	var game := ["--game", ProjectSettings.globalize_path("res://"), "--json", "--"]
	return ghost(arguments + game + words)


## Runs the range with no window. A debugger that stops prints its stack, and quits.
func godot(flags: Array, options := []) -> int:
	var project := ProjectSettings.globalize_path("res://")
	var arguments := ["--headless", "--path", project, "--fixed-fps", "60"] + options
	return _execute(OS.get_environment("GODOT"), arguments + ["--"] + flags)


## Makes a replay of the range from input in text form, and returns its path.
func record(title: String, input: String, words := []) -> String:
	var text := write("input.txt", "boot %s\nseed 1\n%s" % [RANGE, input])
	DirAccess.make_dir_recursive_absolute(file(title).get_base_dir())
	check_eq(ghost_on_game(["record", text, "-o", file(title)], words), 0, printed)
	return file(title)


## The lines of JSON that were printed.
func objects() -> Array:
	var lines := Array(printed.split("\n")).filter(func(line): return line.begins_with("{"))
	return lines.map(JSON.parse_string)


func _execute(program: String, arguments: Array) -> int:
	# With an output to fill, `execute` would give the arguments to a shell, which expands $Player.
	var quoted := ([program] + arguments).map(func(word): return "'%s'" % word)
	var output := []
	write("run.sh.in", "bt\nquit\n")
	var code := OS.execute("sh", [write("run.sh", " ".join(quoted) + " <$0.in")], output, true)
	printed = output[0]
	return code
