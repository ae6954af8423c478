@tool
extends EngineTest
# editor
# timeout: 300

const GhostPath := preload("res://addons/ghost_replay/editor/ghost_path.gd")
const GHOSTS := {"2D": "res://fixtures/v1/flat.ghost", "3D": "res://fixtures/v1/spatial.ghost"}
const SCENE := """[gd_scene format=3]

[node name="Level" type="Node{d}"]

[node name="Hero" type="Node{d}" parent="."]

[node name="Body" type="Sprite{d}" parent="Hero"]

[node name="Ghost" type="GhostPlayer" parent="."]
ghost_path = "{ghost}"
{path} = NodePath("../Hero")
"""


func test_a_2d_ghost_is_previewed_and_nothing_is_saved() -> void:
	await _check_preview("2D", "source_path")


func test_a_3d_ghost_is_previewed_without_moving_its_target() -> void:
	await _check_preview("3D", "target_path")


func test_the_preview_follows_edits_and_undo() -> void:
	var level := await _open("2D", "source_path", "edited")
	var player := level.get_node("Ghost")
	await _select(player)
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Clear the ghost")
	history.add_do_property(player, &"ghost_path", "")
	history.add_undo_property(player, &"ghost_path", player.ghost_path)
	history.commit_action()
	await frames(2)
	check(_preview() == null and not _bar().visible, "no ghost, no preview")
	history.get_history_undo_redo(history.get_object_history_id(player)).undo()
	await frames(2)
	check(_preview() != null and _bar().visible, "back after undo")
	EditorInterface.save_scene_as(level.scene_file_path, false)
	await _open("3D", "source_path", "other")
	check(_preview() == null, "gone when another scene is opened")


func test_the_path_has_a_gap_at_a_teleport() -> void:
	var data := GhostData.new()
	data.load(GHOSTS["2D"])
	var lines := GhostPath.lines(data)
	var longest := 0.0
	for index in range(0, lines.size(), 2):
		longest = maxf(longest, lines[index].distance_to(lines[index + 1]))
	check(longest < 100.0, "no line spans the teleport of 3,000 px: %f" % longest)
	check(lines[0].x == 0.0 and lines[-1].x > 3000.0, "lines on both sides of it")
	check(lines.size() > 400, "ordinary motion is drawn: %d points" % lines.size())


func _check_preview(space: String, path_property: String) -> void:
	var level := await _open(space, path_property, "plain")
	var file := level.scene_file_path
	EditorInterface.save_scene_as(file, false)
	var saved := FileAccess.get_file_as_string(file)
	await _select(level.get_node("Ghost"))
	if not check(_preview() != null and _bar().visible, "a preview and its slider"):
		return
	var slider: HSlider = _bar().find_children("", "HSlider", false, false)[0]
	var data: GhostData = level.get_node("Ghost").data
	var expected: Variant = data.call("sample_transform_" + space.to_lower(), 0.5).origin
	check_eq(slider.max_value, data.duration, "the slider spans the run")
	slider.value = 0.5
	var puppet: Node = _preview().find_children("", "GhostPlayer", false, false)[0].get_puppet()
	check_near(puppet.global_position, expected, 0.25, "the copy is posed")
	check(puppet.is_visible_in_tree() and puppet.has_node("Body"), "the copy shows the character")
	check_eq(level.get_node("Hero").position, expected * 0.0, "the character stays")
	EditorInterface.save_scene_as(file, false)
	check_eq(FileAccess.get_file_as_string(file), saved, "the saved scene")
	await _select(level)
	check(_preview() == null and not _bar().visible, "gone with the selection")


func _open(space: String, path_property: String, label: String) -> Node:
	var path := "res://%s_%s.tscn" % [label, space.to_lower()]
	var file := FileAccess.open(path, FileAccess.WRITE)
	file.store_string(SCENE.format({"d": space, "ghost": GHOSTS[space], "path": path_property}))
	file.close()
	EditorInterface.open_scene_from_path(path)
	await frames(3)
	return EditorInterface.get_edited_scene_root()


func _select(node: Node) -> void:
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(node)
	await frames(3)


func _preview() -> Node:
	return EditorInterface.get_edited_scene_root().get_parent().get_node_or_null("GhostPreview")


func _bar() -> Control:
	return EditorInterface.get_base_control().find_child("GhostPreviewBar", true, false)
