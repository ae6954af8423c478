extends RefCounted
## A page of the manual. It gives its code as it stands, and builds the nodes that its tables list.

const NODE_TABLE := "| Node | Type | Parent | Properties |"

var text: String


## [param path] is from the top of the repository.
func _init(path):
	var repository = ProjectSettings.globalize_path("res://").path_join("..")
	text = FileAccess.get_file_as_string(repository.path_join(path))
	assert(not text.is_empty(), "there is no page " + path)


## The blocks that are fenced as [param language], in order.
func blocks(language):
	var found = Array(text.split("```" + language + "\n")).slice(1)
	return found.map(func(block): return block.get_slice("```", 0))


func compile(index = 0):
	var script = GDScript.new()
	script.source_code = blocks("gdscript")[index]
	script.reload()
	return script


## Adds the nodes of the page's tables under [param root], or under the first of them, which it
## returns. [param scripts] has a script for each name that takes one.
func build(scripts = {}, root = null):
	var nodes = {root.name: root} if root else {}
	var rows = _rows()
	for row in rows:
		var node = _make(row[1].replace("`", ""))
		node.name = row[0]
		nodes[node.name] = node
		if row[0] in scripts:
			node.set_script(scripts[row[0]])
		if root == null:
			root = node
		else:
			nodes[row[2]].add_child(node)
			node.owner = root
	for row in rows:
		for entry in row[3].split("; ", false):
			_set_as_in_inspector(nodes[row[0]], entry.split(": ")[0], entry.split(": ")[1], nodes)
	return root


func _rows():
	var rows = []
	for table in Array(text.split(NODE_TABLE)).slice(1):
		for line in table.get_slice("\n\n", 0).split("\n", false).slice(1):
			rows.append(Array(line.split("|")).slice(1).map(func(cell): return cell.strip_edges()))
	return rows


static func _make(type):
	for entry in ProjectSettings.get_global_class_list():
		if entry["class"] == type:
			return load(entry.path).new()
	return ClassDB.instantiate(type)


static func _set_as_in_inspector(object, label, value, nodes):
	var steps = Array(label.to_lower().replace(" ", "_").split("_>_"))
	var property = steps.pop_back().replace("rotation", "rotation_degrees")
	for step in steps:
		object = object.get(step)
	var info = object.get_property_list().filter(func(entry): return entry.name == property)[0]
	match info.type:
		TYPE_BOOL:
			value = value == "On"
		TYPE_INT when info.hint == PROPERTY_HINT_ENUM:
			var names = Array(info.hint_string.split(","))
			value = names.map(func(it): return it.get_slice(":", 0).capitalize()).find(value)
		TYPE_INT, TYPE_FLOAT:
			value = float(value)
		TYPE_VECTOR2:
			value = str_to_var("Vector2(%s)" % value)
		TYPE_COLOR:
			value = Color(value)
		TYPE_NODE_PATH:
			value = object.get_path_to(nodes[value])
		TYPE_OBJECT:
			value = nodes[value] if value in nodes else _make(value.trim_prefix("New "))
	object.set(property, value)
