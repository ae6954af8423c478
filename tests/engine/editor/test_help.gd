@tool
extends EngineTest
# editor
# help
# timeout: 300

const ADDON := "res://addons/ghost_replay/"
const UNDOCUMENTED := "There is currently no description"


func test_every_class_has_an_icon_and_every_member_has_help_text() -> void:
	get_tree().node_added.connect(_lay_out_without_thread)
	var manifest := ConfigFile.new()
	manifest.load(ADDON + "ghost_replay.gdextension")
	var seen := PackedStringArray()
	for type in ClassDB.get_class_list():
		if ClassDB.class_get_api_type(type) != ClassDB.API_EXTENSION:
			continue
		var page := await _help_page(type)
		# Only internal classes have no page.
		if not page.is_empty():
			seen.append(type)
			_check_class(type, page, ADDON + manifest.get_value("icons", type, ""))
	check("GhostPlayer" in seen and "SReplayNode" in seen, "found our classes: %s" % seen)
	check(not "GhostLifecycleNode" in seen, "the hidden child is not offered")
	for entry in ProjectSettings.get_global_class_list():
		if entry.path.begins_with(ADDON):
			EditorInterface.get_script_editor().update_docs_from_script(load(entry.path))
			_check_class(entry["class"], await _help_page(entry["class"]), entry.icon)


func test_no_internal_class_is_offered_as_a_node_or_in_completion() -> void:
	EditorInterface.popup_create_dialog(func(_type: StringName) -> void: pass, &"Node")
	await frames(2)
	var listed := []
	for dialog: Window in get_tree().root.find_children("*", "CreateDialog", true, false):
		for tree: Tree in dialog.find_children("*", "Tree", true, false) if dialog.visible else []:
			var item := tree.get_root()
			while item != null:
				listed.append(item.get_text(0))
				item = item.get_next_in_tree()
		dialog.hide()

	var script := GDScript.new()
	script.source_code = "extends Node\nvar typed: GhostData"
	ResourceSaver.save(script, "user://completed.gd")
	EditorInterface.edit_script(load("user://completed.gd"))
	await frames(2)
	var text: CodeEdit = EditorInterface.get_script_editor().get_current_editor().get_base_editor()
	text.set_caret_line(1)
	text.set_caret_column("var typed: Ghost".length())
	text.code_completion_requested.emit()
	var completed := text.get_code_completion_options().map(func(it): return it.display_text)
	for offered: Array in [listed, completed]:
		check("GhostPlayer" in offered and not "GhostLifecycleNode" in offered, str(offered))


func _check_class(type: String, page: String, icon: String) -> void:
	var lines := page.split("\n", false)
	var missing := PackedStringArray()
	for index in lines.size():
		if UNDOCUMENTED in lines[index]:
			missing.append(lines[index - 1].strip_edges())
	check(not page.is_empty(), "%s has a help page" % type)
	check(missing.is_empty(), "%s has no help for: %s" % [type, " | ".join(missing)])
	check(FileAccess.file_exists(icon), "%s has an icon" % type)


## Each page is laid out on a thread, and Godot can crash when pages open as quickly as here.
func _lay_out_without_thread(node: Node) -> void:
	if node is RichTextLabel:
		node.threaded = false


## The text that F1 shows.
func _help_page(type: String) -> String:
	var scripts := EditorInterface.get_script_editor()
	scripts.goto_help("class_name:" + type)
	await frames(2)
	for help in scripts.find_children(type, "EditorHelp", true, false):
		for label: RichTextLabel in help.find_children("", "RichTextLabel", false, false):
			return label.get_parsed_text()
	return ""
