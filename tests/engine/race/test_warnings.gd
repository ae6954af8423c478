# editor
@tool
extends "../editor/warnings_test.gd"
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
	await check_warnings(SCENE, REMEDIES)


func test_the_inspector_shows_the_number_of_checkpoints_and_stores_none() -> void:
	var race := GhostRace.new()
	race.gate_count = 7
	add_child(race)
	check_eq([race.gate_count, _usage(race) & PROPERTY_USAGE_STORAGE], [7, PROPERTY_USAGE_STORAGE])
	for _number in 3:
		race.add_child(GhostGate2D.new())
	race.get_child(0).role = GhostGate2D.ROLE_FINISH
	check_eq([race.gate_count, _usage(race)], [2, PROPERTY_USAGE_EDITOR | PROPERTY_USAGE_READ_ONLY])


func _usage(race: GhostRace) -> int:
	return race.get_property_list().filter(func(it): return it.name == "gate_count")[0].usage
