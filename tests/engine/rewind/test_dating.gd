extends "rewind_test.gd"
## The first change of anything is dated to its very tick, however it is made and in any scene.


class Talker:
	extends Node2D
	signal spoke
	signal sang
	var heard := 0

	func hear():
		heard += 1

	func blush():
		modulate = Color.RED


class Ear:
	var heard := 0

	func hear():
		heard += 1


func before_each():
	super()
	# No rota could get round these in a few ticks.
	for _index in 1000:
		put(Node.new())


## Checks that `look` has the new value after the tick of `change`, and the old one before.
func check_dated(what: String, change: Callable, look: Callable):
	await run(3)
	var before = look.call()
	change.call()
	await run()
	var after = look.call()
	check(after != before, what + " has changed")
	await run(2)
	back(2)
	check_eq(look.call(), after, what + ", in its tick")
	back(1)
	check_eq(look.call(), before, what + ", in the tick before")


func _paint_by_tween(node: Node):
	var tween := create_tween()
	tween.tween_property(node, "modulate", Color.RED, 1.0)
	tween.custom_step(2.0)


func test_a_property_however_it_is_set():
	var ways := {
		"untyped": func(it): it.modulate = Color.RED,
		"typed": func(it: Node2D) -> void: it.set_modulate(Color.RED),
		"by its own script": func(it): it.blush(),
		"by name": func(it): it.set("modulate", Color.RED),
		"by index": func(it): it["modulate"] = Color.RED,
		"in part": func(it): it.set_indexed("modulate:g", 0.0),
		"by a callable": func(it): Callable(it, "set_modulate").call(Color.RED),
		"from above": func(it): it.propagate_call("set_modulate", [Color.RED]),
		"by a tween": _paint_by_tween,
	}
	for way in ways:
		var talker := put(Talker.new())
		await check_dated(way, ways[way].bind(talker), func(): return talker.modulate)


func test_a_property_that_a_method_or_the_engine_changes():
	var line := put(Line2D.new())
	await check_dated("a point", line.add_point.bind(Vector2.ONE), line.get_point_count)
	await check_dated("hiding", line.hide, line.is_visible)
	var cameras := [put(Camera3D.new()), put(Camera3D.new())]
	await check_dated("the other camera", cameras[1].make_current, cameras[0].is_current)
	var group := ButtonGroup.new()
	var settings := {"toggle_mode": true, "button_group": group, "button_pressed": true}
	var buttons := [put(Button.new(), settings), put(Button.new(), settings)]
	await check_dated("the other button", buttons[0].set_pressed.bind(true), buttons[1].is_pressed)


func test_what_has_no_setter():
	var label := put(Label.new())
	await check_dated(
		"an override",
		func(): label["theme_override_colors/font_color"] = Color.RED,
		label.has_theme_color_override.bind("font_color")
	)
	var box := put(MeshInstance3D.new(), {"mesh": BoxMesh.new()})
	await check_dated(
		"a surface",
		func(): box["surface_material_override/0"] = StandardMaterial3D.new(),
		box.get_surface_override_material.bind(0)
	)
	await check_dated("a resource", func(): box.mesh.size = Vector3.ZERO, box.mesh.get_size)


func test_a_node_that_nothing_calls_is_not_read():
	var source := "extends Sprite2D\nfunc _get(name):\n\tif name == 'texture':\n\t\trenamed.emit()"
	var sprite := put(script_of(source).new())
	await run(3)
	var readings := []
	sprite.renamed.connect(readings.append.bind(1))
	await run(3)
	readings.clear()
	sprite.position.x += 1
	await run(5)
	check_eq(readings.size(), 0)
	sprite.flip_h = true
	await run(5)
	check_eq(readings.size(), 1)


func test_groups_and_metadata():
	var node := put(Node.new())
	await check_dated("a group", node.add_to_group.bind("hurt"), node.is_in_group.bind("hurt"))
	await check_dated("metadata", node.set_meta.bind("bag", []), node.has_meta.bind("bag"))
	node.set_meta("bag", [])
	await check_dated(
		"an array in it",
		func(): node.get_meta("bag").append(1),
		func(): return node.get_meta("bag").size()
	)


func test_connections():
	var older := put(Talker.new())
	var younger := put(Talker.new())
	var holder := put(script_of("extends Node\nvar ear").new(), {"ear": Ear.new()})
	for pair in [[older, younger], [younger, older], [older, holder.ear]]:
		var look: Callable = pair[0].spoke.is_connected.bind(pair[1].hear)
		var connecting := func(): pair[0].spoke.connect(pair[1].hear, CONNECT_ONE_SHOT)
		await check_dated("connecting", connecting, look)
		connecting.call()
		await check_dated("a one-shot", pair[0].spoke.emit, look)
		pair[0].spoke.emit()
	older.spoke.connect(younger.hear)
	var swapping := func():
		older.spoke.disconnect(younger.hear)
		older.sang.connect(younger.hear)
	await check_dated("one for another", swapping, older.sang.is_connected.bind(younger.hear))


func test_an_outsider_hears_a_node_that_it_met_late_and_that_was_revived():
	var talker := put(Talker.new(), {"name": "Talker"})
	var outsider := Talker.new()
	add_child(outsider)
	await run(3)
	talker.spoke.connect(outsider.hear)
	await run(3)
	talker.free()
	await run(3)
	back(4)
	level.get_node("Talker").spoke.emit()
	check_eq(outsider.heard, 1)


func test_what_changed_in_a_pool():
	var sprite := put(Sprite2D.new())
	await run(3)
	level.remove_child(sprite)
	await run(3)
	sprite.flip_h = true
	await run(3)
	level.add_child(sprite)
	await run(3)
	back(1)
	check(sprite.flip_h)


func test_two_of_them_both_see_a_call():
	var other := put(GhostRewind.new())
	var sprite := put(Sprite2D.new())
	await run(3)
	sprite.flip_h = true
	await run(3)
	other.rewind(TICK)
	check(sprite.flip_h)
	other.free()
	await check_dated("after one has gone", sprite.set_flip_v.bind(true), sprite.is_flipped_v)
