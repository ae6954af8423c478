# editor
@tool
extends "../editor/warnings_test.gd"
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
	await check_warnings(SCENE, REMEDIES)
	var level: Node = Engine.get_singleton("EditorInterface").get_edited_scene_root()
	check(level.get_node("Bare").visible, "the editor hides no target")
	check_eq(level.get_node("Hero").get_meta_list(), [] as Array[StringName], "nothing to save")
