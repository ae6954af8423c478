# gdlint: disable=max-returns
extends "support/clip_test.gd"
## Every class and stored property that the engine has comes back from a clip, and takes no harm
## from a file. A new version of Godot shows here what it adds.

const CLIP := {scope = GhostRecorder.SCOPE_SCENE}
const LEAST_SHARE := 0.95
## What draws or sounds, by the classes that it extends.
const SHOWING := [
	"Control",
	"GeometryInstance3D",
	"Light2D",
	"Light3D",
	"CanvasLayer",
	"Node2D",
	"VisualInstance3D",
	"AudioStreamPlayer",
	"AudioStreamPlayer3D",
	"WorldEnvironment",
	"Path3D",
	"GridMap",
	"SubViewport",
]
## Of those, what is there to act on the game.
const ACTING := "Collision|Joint|Cast|Navigation|Remote|Follow|OnScreen|Marker|XR|^Node2D$"
## The properties that neither show nor sound, or that only repeat others.
const UNSEEN := (
	"^(process_|physics_|editor_|focus_|mouse_|tooltip_|accessibility_|collision_|navigation_"
	+ "|shortcut|structured_|language|unique_|autoplay|layout_mode|anchors_preset|transform$"
	+ "|rotation_edit|visibility_parent|use_collision|gui_|vrs_|use_xr|seed|stream_paused)"
)
const MOST_MEGABYTES := 600


func after_each() -> void:
	Engine.print_error_messages = true


func test_nearly_every_class_that_shows_comes_back() -> void:
	var level := Node.new()
	var classes := _classes()
	for title in classes:
		Cast.add(level, ClassDB.instantiate(title), title)
	# Some complain of being bare, and some are named as lost.
	Engine.print_error_messages = false
	var lost := []
	var recorder := add_recorded(level, CLIP)
	var puppet := add_player(await record(recorder, 2, func(_tick): pass), null).get_puppet()
	for title in classes:
		if not puppet.has_node(title) or puppet.get_node(title).get_class() != title:
			lost.append(title)
	level.free()
	print(
		"classes: %d of %d come back, all but %s" % [len(classes) - len(lost), len(classes), lost]
	)
	check(lost.size() <= classes.size() * (1.0 - LEAST_SHARE), str(lost))


func test_nearly_every_property_comes_back() -> void:
	Engine.print_error_messages = false
	var tried := {}
	var lost := []
	for title in _classes():
		# Its own properties are those of physics.
		if title == "SoftBody3D":
			continue
		var level := Node.new()
		var node: Node = ClassDB.instantiate(title)
		var recorder := add_recorded(level, CLIP)
		Cast.add(level, node, "Node")
		var changed := []
		for property in _new_properties(title, tried):
			var before: Variant = node.get(property.name)
			node.set(property.name, _other_value(property, before))
			if node.get(property.name) != before:
				changed.append(property.name)
		await frames()
		var player := add_player(await record(recorder, 2, func(_tick): pass), null)
		player.seek(1.0)
		var copy := player.get_puppet().get_node_or_null("Node")
		for property: String in changed:
			tried[title + "." + property] = true
			if copy == null or not _is_same(copy.get(property), node.get(property)):
				lost.append(title + "." + property)
		player.free()
		level.free()
	var count := tried.values().count(true)
	print("properties: %d of %d come back, all but %s" % [count - len(lost), count, lost])
	check(count > 800 and lost.size() <= count * (1.0 - LEAST_SHARE), str(lost))


func test_no_value_of_any_property_does_harm() -> void:
	Engine.print_error_messages = false
	var tried := {}
	var before := OS.get_static_memory_usage()
	for title in _classes():
		var properties := _new_properties(title, tried)
		for attempt in 4:
			var channels := {":@clip": false, "Node:@node": StringName(title)}
			for property in properties:
				channels["Node:" + property.name] = _hostile_value(property, attempt)
			await _play(channels)
		var grown := (OS.get_static_memory_peak_usage() - before) >> 20
		if not check(grown < MOST_MEGABYTES, "%s took %d MB" % [title, grown]):
			return


func test_no_description_of_any_resource_does_harm() -> void:
	Engine.print_error_messages = false
	var holders := {
		Mesh = ["MeshInstance3D", "mesh"],
		Material = ["MeshInstance3D", "material_override"],
		Texture2D = ["Sprite2D", "texture"],
		StyleBox = ["Panel", "theme_override_styles/panel"],
		Environment = ["WorldEnvironment", "environment"],
		MultiMesh = ["MultiMeshInstance3D", "multimesh"],
		LabelSettings = ["Label", "label_settings"],
	}
	var before := OS.get_static_memory_usage()
	for base: String in holders:
		for title: String in Array(ClassDB.get_inheriters_from_class(base)) + [base]:
			for attempt in 4:
				var pairs := {}
				for property in ClassDB.class_get_property_list(title):
					pairs[StringName(property.name)] = _hostile_value(property, attempt)
				var channels := {":@clip": false, "Node:@node": StringName(holders[base][0])}
				channels["Node:" + holders[base][1]] = [StringName(title), pairs]
				await _play(channels)
			var grown := (OS.get_static_memory_peak_usage() - before) >> 20
			if not check(grown < MOST_MEGABYTES, "%s took %d MB" % [title, grown]):
				return


func _play(channels: Dictionary) -> void:
	var player := add_player(await forge(channels), null)
	player.play()
	await frames(2)
	player.free()


func _classes() -> Array:
	var acting := RegEx.create_from_string(ACTING)
	var shows := func(title: String) -> bool:
		var line := [title]
		while ClassDB.get_parent_class(line[-1]):
			line.append(String(ClassDB.get_parent_class(line[-1])))
		return (
			ClassDB.class_get_api_type(title) == ClassDB.API_CORE
			and ClassDB.can_instantiate(title)
			and line.any(func(it): return it in SHOWING)
			and not line.any(func(it): return it != "Node2D" and acting.search(it))
			and not acting.search(title)
		)
	return Array(ClassDB.get_inheriters_from_class("Node")).filter(shows)


## The stored properties of a class that no class before it has had from the same ancestor.
func _new_properties(title: String, tried: Dictionary) -> Array:
	var unseen := RegEx.create_from_string(UNSEEN)
	var found := []
	while title and not tried.has(title):
		tried[title] = false
		var own := ClassDB.class_get_property_list(title, true).filter(
			func(it): return it.usage & PROPERTY_USAGE_STORAGE and not unseen.search(it.name)
		)
		found = own + found
		title = ClassDB.get_parent_class(title)
	return found


func _other_value(property: Dictionary, value: Variant) -> Variant:
	match property.type:
		TYPE_BOOL:
			return not value
		TYPE_INT:
			return value - 1 if property.hint == PROPERTY_HINT_ENUM and value > 0 else value + 1
		TYPE_FLOAT:
			return value * 0.5 if value else 0.25
		TYPE_VECTOR2, TYPE_VECTOR3, TYPE_VECTOR2I:
			return value * 2 + type_convert(Vector3.ONE, property.type)
		TYPE_STRING:
			return "x"
		TYPE_COLOR:
			return Color.CORAL
		TYPE_RECT2:
			return Rect2(1, 2, 3, 4)
		TYPE_AABB:
			return AABB(Vector3.ONE, Vector3.ONE)
		TYPE_PACKED_VECTOR2_ARRAY:
			return PackedVector2Array([Vector2.ZERO, Vector2.DOWN, Vector2.ONE])
		TYPE_OBJECT:
			var wanted: String = property.hint_string.get_slice(",", 0)
			var made := {Texture2D = "GradientTexture2D", Mesh = "BoxMesh", Font = "FontVariation"}
			made.BaseMaterial3D = "StandardMaterial3D"
			wanted = made.get(wanted, wanted)
			if ClassDB.is_parent_class(wanted, "Resource") and ClassDB.can_instantiate(wanted):
				return ClassDB.instantiate(wanted)
	return value


func _hostile_value(property: Dictionary, attempt: int) -> Variant:
	var number: float = [1e30, -1e9, 1e-9, 16000.0][attempt]
	match property.type:
		TYPE_BOOL:
			return attempt > 0
		TYPE_INT:
			return [1 << 40, -7, 1000, 16000][attempt]
		TYPE_FLOAT:
			return number
		TYPE_VECTOR2, TYPE_VECTOR3, TYPE_VECTOR2I, TYPE_VECTOR3I:
			return type_convert(Vector3.ONE * minf(number, 2e9), property.type)
		TYPE_RECT2:
			return Rect2(-number, -number, number, number)
		TYPE_STRING, TYPE_STRING_NAME:
			return "[img]res://a[/img]\n".repeat([9000, 200, 1, 0][attempt])
		TYPE_NODE_PATH:
			return [^"/root", ^"../../..", ^".", ^"%A/.."][attempt]
		TYPE_PACKED_VECTOR2_ARRAY:
			return PackedVector2Array(range(99).map(func(it): return Vector2(it % 7, it) * number))
		TYPE_OBJECT:
			return ["res://engine/ghosts/support/spy.gd", [&"GDScript", {}], 3, ^"@resource1"][attempt]
	return [NAN, [], "x", 1][attempt]


func _is_same(copied: Variant, live: Variant) -> bool:
	if live is Object:
		return copied is Object and copied.get_class() == live.get_class()
	return _equal(copied, live) or _distance(copied, live) < 0.01
