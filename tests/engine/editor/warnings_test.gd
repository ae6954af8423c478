@tool
extends EngineTest
## What the tests of the scene dock's warnings share.


## Opens `scene`, the text of a scene file. The warning of each node in `remedies` must hold its
## remedy, and a node with an empty remedy must have none.
func check_warnings(scene: String, remedies: Dictionary) -> void:
	FileAccess.open("res://warnings.tscn", FileAccess.WRITE).store_string(scene)
	var editor := Engine.get_singleton("EditorInterface")
	editor.open_scene_from_path("res://warnings.tscn")
	await frames(10)
	var warnings := {}
	for dock in editor.get_base_control().find_children("*", "SceneTreeEditor", true, false):
		for tree: Tree in dock.find_children("*", "Tree", true, false):
			_collect(tree.get_root(), warnings)
	for title: String in remedies:
		var text: String = warnings.get(title, "no such node")
		check(remedies[title] in text if remedies[title] else text == "", "%s: %s" % [title, text])


func _collect(item: TreeItem, warnings: Dictionary) -> void:
	if not item:
		return
	warnings.get_or_add(item.get_text(0), "")
	for button in item.get_button_count(0):
		var text := item.get_button_tooltip_text(0, button)
		if "warning" in text:
			warnings[item.get_text(0)] = " ".join(text.replace("\n", " ").split(" ", false))
	for child in item.get_children():
		_collect(child, warnings)
