@tool
extends RefCounted
## What one file holds, as rows for the timeline and the list.

## For each kind of row: its icon among the editor's, and its colour in the editor's theme.
const LOOKS: Dictionary[String, Array] = {
	"script error": [&"StatusError", &"error_color"],
	"error": [&"StatusError", &"error_color"],
	"warning": [&"StatusWarning", &"warning_color"],
	"mark": [&"Pin", &"success_color"],
	"scene": [&"PackedScene", &"accent_color"],
	"print": [&"String", &"font_color"],
	"input": [&"Keyboard", &"accent_color"],
	"pointer": [&"Mouse", &"font_disabled_color"],
}

var path: String
## Why it cannot be shown, or empty.
var problem := ""
var ticks := 0
var tick_rate := 60
var scene := ""
## Whether it was recorded by an engine that cannot tell of errors.
var is_deaf := false
var error_count := 0
## Each has `tick`, `kind` and `text`. Input has `until`. An error has `file`, `line` and its
## `number` among the errors.
var rows: Array[Dictionary] = []


func _init(file_path: String) -> void:
	path = file_path
	var content: Dictionary = native(&"_describe_run", [path])
	if content.has("error"):
		problem = _describe_ghost(content.error)
		return
	ticks = content.ticks
	tick_rate = content.tick_rate
	scene = content.scene
	is_deaf = content.is_deaf
	# Input comes before its tick, so before all else that has the same number.
	rows.assign(content.steps + content.entries)
	for index in rows.size():
		rows[index].order = index
		if rows[index].kind.ends_with("error"):
			error_count += 1
			rows[index].number = error_count
	rows.sort_custom(_comes_before)


## Calls a static method of the library by name, so that the plugin loads in an editor without it.
static func native(method: StringName, arguments := []) -> Variant:
	if not ClassDB.class_exists(&"SReplayNode"):
		return {"error": "The addon's library is not loaded."}
	return ClassDB.callv(&"class_call_static", [&"SReplayNode", method] + arguments)


## Whether it has a `.toml` beside it.
func is_test() -> bool:
	return FileAccess.file_exists(path.get_basename() + ".toml")


static func text_of(row: Dictionary) -> String:
	var place: String = row.get("file", "").get_file()
	if row.get("line", 0) > 0:
		place += ":%d" % row.line
	var text: String = "Marked by the tester" if row.kind == "mark" else row.text
	return ("%s  %s" % [place, text]).strip_edges()


static func _comes_before(one: Dictionary, other: Dictionary) -> bool:
	return one.order < other.order if one.tick == other.tick else one.tick < other.tick


func _describe_ghost(cause: String) -> String:
	var ghost: RefCounted = (
		ClassDB.instantiate(&"GhostData") if ClassDB.class_exists(&"GhostData") else null
	)
	if ghost == null or ghost.call(&"load", path) != OK:
		return cause
	var advice := "To see it, make it the Ghost Path of a GhostPlayer."
	return "A ghost of %.2f s, with no replay. %s" % [ghost.get(&"duration"), advice]
