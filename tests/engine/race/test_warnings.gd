# editor
@tool
extends EngineTest
## The scene dock says what to change about a race and its gates.

const SCENE := """[gd_scene format=3]
[node name="Level" type="Node"]
[node name="Hero" type="Sprite2D" parent="."]
[node name="Recorder" type="GhostRecorder" parent="Hero"]
[node name="Stray" type="GhostGate2D" parent="."]
[node name="Endless" type="GhostRace" parent="."]
recorder_path = NodePath("../Hero/Recorder")
level_id = "hill"
[node name="Closed" type="GhostGate2D" parent="Endless"]
width = 0.0
[node name="Mixed" type="GhostRace" parent="."]
recorder_path = NodePath("../Hero/Recorder")
level_id = "hill"
[node name="Lone" type="GhostGate3D" parent="Mixed"]
role = 3
[node name="Fine" type="GhostRace" parent="."]
recorder_path = NodePath("../Hero/Recorder")
level_id = "hill"
[node name="Finish" type="GhostGate2D" parent="Fine"]
role = 2
"""
const REMEDIES := {
	Stray = "Move it under one",
	Endless = "Give one the role Finish",
	Closed = "Give it a size",
	Mixed = "Use the other class",
	Lone = "Add a checkpoint",
	Fine = "",
	Finish = "",
}


func test_each_warning_names_its_remedy() -> void:
	FileAccess.open("res://warnings.tscn", FileAccess.WRITE).store_string(SCENE)
	var editor := Engine.get_singleton("EditorInterface")
	editor.open_scene_from_path("res://warnings.tscn")
	await frames(10)
	var warnings := {}
	for dock in editor.get_base_control().find_children("*", "SceneTreeEditor", true, false):
		for tree: Tree in dock.find_children("*", "Tree", true, false):
			_collect(tree.get_root(), warnings)
	for title: String in REMEDIES:
		var text: String = warnings.get(title, "no such node")
		check(REMEDIES[title] in text if REMEDIES[title] else text == "", "%s: %s" % [title, text])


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
