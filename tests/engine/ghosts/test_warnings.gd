# editor
@tool
extends EngineTest
## The scene dock says what to change.

const SCENE := """[gd_scene format=3]
[node name="Level" type="Node"]
[node name="Lost" type="GhostRecorder" parent="."]
[node name="Hero" type="Sprite2D" parent="."]
[node name="Fine" type="GhostRecorder" parent="Hero"]
[node name="Misspelt" type="GhostRecorder" parent="Hero"]
properties = PackedStringArray("Cape:width")
[node name="Bare" type="Node2D" parent="."]
[node name="Empty" type="GhostPlayer" parent="."]
[node name="Invisible" type="GhostPlayer" parent="."]
source_path = NodePath("../Bare")
[node name="NoFile" type="GhostPlayer" parent="."]
ghost_path = "res://none.ghost"
source_path = NodePath("../Hero")
[node name="NoFade" type="GhostPlayer" parent="."]
target_path = NodePath("../Bare")
fade_distance = 5.0
[node name="Ready" type="GhostPlayer" parent="."]
ghost_path = "user://later.ghost"
source_path = NodePath("../Hero")
autoplay = true
"""
const REMEDIES := {
	Lost = "set target_path",
	Fine = "",
	Misspelt = "Cape:width",
	Empty = "Set source_path",
	Invisible = "Build a ghost",
	NoFile = "Choose another ghost_path",
	NoFade = "Set fade_target_path",
	Ready = "",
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
	var level: Node = editor.get_edited_scene_root()
	check(level.get_node("Bare").visible, "the editor hides no target")
	check_eq(level.get_node("Hero").get_meta_list(), [] as Array[StringName], "nothing to save")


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
