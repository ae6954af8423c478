@tool
extends ConfirmationDialog
## Copies a replay into the project, with the `.toml` that makes it a test.

## The test's replay is at this path.
signal kept(path: String)

var path_field := LineEdit.new()
var expect_field := LineEdit.new()
var never_field := LineEdit.new()

var _source: String
var _problem := Label.new()


func _init() -> void:
	title = "Keep as Test"
	ok_button_text = "Keep"
	dialog_hide_on_ok = false
	expect_field.placeholder_text = "What shows that it still gets there: $Player.coins == 3"
	never_field.placeholder_text = "What must not happen: $Player.position.y > 900"
	var grid := GridContainer.new()
	grid.columns = 2
	for row: Array in [["File", path_field], ["Expect", expect_field], ["Never", never_field]]:
		var label := Label.new()
		label.text = row[0]
		var field: LineEdit = row[1]
		field.size_flags_horizontal = Control.SIZE_EXPAND_FILL
		register_text_enter(field)
		grid.add_child(label)
		grid.add_child(field)
	var box := VBoxContainer.new()
	box.add_child(grid)
	box.add_child(_problem)
	add_child(box)
	confirmed.connect(_keep)


## Asks where to keep the replay at [param source], and what it must show.
func ask(source: String, suggested_name: String) -> void:
	_source = source
	path_field.text = "res://tests/%s.replay" % suggested_name.validate_filename()
	_problem.text = "The test also fails on any error. Both expressions may stay empty."
	popup_centered(Vector2(620, 0) * EditorInterface.get_editor_scale())
	expect_field.grab_focus()


func _keep() -> void:
	var path := path_field.text.strip_edges().trim_suffix(".replay") + ".replay"
	var rules_path := path.get_basename() + ".toml"
	if not path.begins_with("res://") or not path.get_file().get_basename().is_valid_filename():
		_problem.text = "Give a file name below res://."
		return
	if FileAccess.file_exists(rules_path) or (path != _source and FileAccess.file_exists(path)):
		_problem.text = "There is a file of that name already."
		return
	var error := DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	if error == OK and path != _source:
		error = DirAccess.copy_absolute(_source, path)
	var file := FileAccess.open(rules_path, FileAccess.WRITE) if error == OK else null
	if file == null:
		_problem.text = "Cannot write it: " + error_string(error if error else FAILED)
		return
	file.store_line("expect = %s" % _list_of(expect_field))
	file.store_line("never = %s" % _list_of(never_field))
	file.close()
	hide()
	EditorInterface.get_resource_filesystem().scan()
	kept.emit(path)


## A list of strings in JSON is one in TOML too.
static func _list_of(field: LineEdit) -> String:
	var text := field.text.strip_edges()
	return JSON.stringify([text] if text else [])
