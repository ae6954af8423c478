@tool
extends "debug_test.gd"
## The Record switch and the Runs panel, in the editor.
# editor
# ghost
# linux
# godot 4.5

const Runs := preload("res://addons/ghost_replay/editor/runs/runs.gd")


func test_the_switch_records_each_instance_and_leaves_the_project_alone() -> void:
	var runs := _runs()
	var settings := FileAccess.get_file_as_string("res://project.godot")
	runs.record_switch.button_pressed = true
	runs.prepare_run()
	for _instance in 2:
		godot([], ["--quit-after", "20", RANGE])
	runs.record_switch.button_pressed = false
	await frames(2)
	check(not OS.has_environment(Runs.FLAGS_VARIABLE), "other processes get no flags")
	runs.open(RANGE)
	check_eq(runs.panel.files.item_count, 3, "two runs, and the file that is no replay")
	check("not a" in runs.panel.status.text, runs.panel.status.text)
	check_eq(FileAccess.get_file_as_string("res://project.godot"), settings)
	var script := FileAccess.open("res://engine/debug/lobby.gd", FileAccess.READ_WRITE)
	script.seek_end()
	script.store_line("# An edit.")
	script.close()
	runs.panel.refresh()
	check("(changed)" in runs.panel.files.get_item_text(0), runs.panel.files.get_item_text(0))


func test_an_error_is_listed_and_can_be_shrunk_and_kept_as_a_test() -> void:
	var panel := _runs().panel
	_runs().open(record("bug.replay", BUGGY.replace("5 press Right\n", "")))
	check("range.gd:21" in panel.rows.get_selected().get_text(1), "the error is selected")
	panel.condition.text = "shots == 1"
	await _press(panel, "Shrink")
	var inputs := panel.run.rows.filter(func(row): return row.kind == "input")
	check_eq([panel.run.path.get_file(), inputs.size()], ["bug.shrunk.replay", 1])

	panel.button("Keep as Test").pressed.emit()
	panel.keep_dialog.expect_field.text = 'shots == 1 and name == "Range"'
	panel.keep_dialog.confirmed.emit()
	check_eq(panel.run.path, "res://tests/range.replay")
	await _press(panel, "Run Test")
	check("Passed" in panel.status.text, panel.status.text)
	var files := EditorInterface.get_resource_filesystem()
	check_eq(files.get_file_type(panel.run.path), "Resource", "it is in the FileSystem dock")
	check(not FileAccess.file_exists(panel.run.path + ".uid"), "and has nothing beside it")


func test_a_double_click_in_the_dock_opens_a_file() -> void:
	EditorInterface.edit_resource(load("res://fixtures/v2/dice.replay"))
	check_eq(_runs().panel.run.scene, "res://engine/data/dice.tscn")
	EditorInterface.edit_resource(load("res://fixtures/v2/fox.ghost"))
	check("A ghost of" in _runs().panel.status.text, _runs().panel.status.text)


func _runs() -> Runs:
	var nodes := get_tree().root.find_children("*", "Node", true, false)
	return nodes.filter(func(node): return node is Runs)[0]


func _press(panel: Runs.RunsPanel, text: String) -> void:
	panel.button(text).pressed.emit()
	while panel.button("Stop").visible:
		await frames()
