extends "rewind_test.gd"


class Item:
	var count := 0
	var next: Item


class Holder:
	extends Node2D
	signal changed
	static var made := 0
	var age := 0
	var deaths := 0
	var bag := {"coins": [1], "name": "a"}
	var alias = bag.coins
	var points := PackedVector2Array()
	var typed: Array[int] = []
	var item := Item.new()
	var gradient := Gradient.new()
	var dice := RandomNumberGenerator.new()
	var health := 10:
		set(value):
			health = value
			hits += 1
			changed.emit()
	var hits := 0
	var failing: int:
		get:
			return item.next.next.count

	func _physics_process(_delta):
		age += 1

	func _rewind_ignore():
		return ["deaths", "z_index"]


class Walker:
	extends Node
	var grid := AStar2D.new()

	func _rewind_save():
		return grid.get_point_ids()

	func _rewind_load(ids):
		grid.clear()
		for id in ids:
			grid.add_point(id, Vector2.ZERO)


func test_it_goes_back_whole_ticks_and_no_further_than_it_keeps():
	var holder := put(Holder.new())
	var told := []
	rewind.rewound.connect(told.append)
	rewind.keep_seconds = 1.0
	check_eq(rewind.rewind(1.0), 0.0, "with no past")
	await run(100)
	var age: int = holder.age
	check_near(rewind.get_available_seconds(), 1.0, 1e-6)
	check_near(rewind.rewind(0.251), 0.25, 1e-6)
	check_eq(holder.age, age - 15)
	check_near(rewind.rewind(INF), 0.75, 1e-6)
	check_eq(holder.age, age - 60)
	check_eq(rewind.rewind(1.0), 0.0)
	check_eq(told.size(), 2)
	expect_error("seconds of 0 or more")
	rewind.rewind(-1.0)


func test_within_a_tick_it_acts_at_its_end():
	var holder := put(Holder.new())
	await run(30)
	await ticks()
	var age: int = holder.age
	check_near(rewind.rewind(10 * TICK), 10 * TICK, 1e-6)
	check_eq(holder.age, age)
	await frames()
	check_eq(holder.age, age + 1 - 10)


func test_variables_go_back_in_place():
	var holder := put(Holder.new())
	var item: Item = holder.item
	await run(5)
	var coins: Array = holder.bag.coins
	var state: int = holder.dice.state
	holder.bag.coins.append(2)
	holder.bag.erase("name")
	holder.points.append(Vector2.ONE)
	holder.typed.append(4)
	holder.item.count = 3
	holder.item.next = holder.item
	holder.gradient.interpolation_mode = Gradient.GRADIENT_INTERPOLATE_CUBIC
	holder.dice.randi()
	Holder.made += 1
	await run(5)
	holder.item = null
	holder.alias = []
	await run(50)
	back(55)
	check_eq(holder.bag, {"coins": [1], "name": "a"})
	check(is_same(holder.alias, coins) and is_same(holder.bag.coins, coins), "still shared")
	check_eq([holder.points.size(), holder.typed.size(), Holder.made], [0, 0, 0])
	check_eq([holder.item, item.count, item.next], [item, 0, null])
	check_eq(holder.gradient.interpolation_mode, Gradient.GRADIENT_INTERPOLATE_LINEAR)
	check_eq(holder.dice.state, state)


func test_a_packed_array_of_each_type_goes_back_in_place():
	var holder := put(Holder.new())
	var items := [7, 7, 7, NAN, NAN, "a", Vector2.ONE, Vector3.ONE, Color.RED, Vector4.ONE]
	for index in items.size():
		var array = type_convert([items[index]], TYPE_PACKED_BYTE_ARRAY + index)
		holder.bag[index] = array
	await run(2)
	var before := var_to_str(holder.bag)
	for index in items.size():
		holder.bag[index].resize(3)
	await run(2)
	for index in items.size():
		holder.bag[index].reverse()
	await run(2)
	var shared = holder.bag[0]
	back(5)
	check_eq(var_to_str(holder.bag), before)
	check_eq(shared.size(), 1)


func test_a_small_change_of_a_packed_array_keeps_no_copy_of_it():
	var holder := put(Holder.new())
	holder.points.resize(10_000)
	await run(2)
	var memory := OS.get_static_memory_usage()
	for index in 20:
		holder.points[index] = Vector2.ONE
		await run()
	check(OS.get_static_memory_usage() - memory < 800_000)
	back(15)
	check_eq(holder.points.count(Vector2.ONE), 5)


func test_the_order_of_a_dictionary_goes_back():
	var holder := put(Holder.new())
	await run(2)
	holder.bag.erase("coins")
	holder.bag.coins = holder.alias
	await run(3)
	back(1)
	check_eq(holder.bag.keys().map(str), ["name", "coins"])
	back(3)
	check_eq(holder.bag.keys().map(str), ["coins", "name"])


func test_a_mistake_in_a_script_is_named_once():
	var saves := "func _rewind_save(): return position\n"
	var mistakes := [
		["func _rewind_ignore(): pass", "_rewind_ignore() must"],
		["func _rewind_ignore(): return 'position'", "_rewind_ignore() must"],
		["func _rewind_ignore(_a): return []", "_rewind_ignore() must"],
		[saves, "Define both"],
		["func _rewind_save(_a): pass\nfunc _rewind_load(_a): pass", "_rewind_save() must"],
		[saves + "func _rewind_load(): pass", "_rewind_load() must"],
		[saves + "func _rewind_load(_a: Array): pass", "_rewind_load() must"],
	]
	for mistake in mistakes:
		expect_error(mistake[1])
		var node: Node = put(script_of("extends Node2D\n" + mistake[0]).new())
		await run(2)
		node.position.x = 5.0
		await run(2)
		back(3)
		check_eq(node.position.x, 0.0, mistake[0])


func test_a_script_s_method_is_not_taken_for_the_engine_s():
	var camera: Node = put(script_of("extends Camera3D\nfunc reset_smoothing(_to): pass").new())
	await run(2)
	camera.position.x = 5.0
	await run(2)
	back(3)
	check_eq(camera.position.x, 0.0)


func test_a_setter_emits_nothing_and_leaves_no_trace():
	var holder := put(Holder.new())
	await run(5)
	holder.health = 3
	await run(5)
	var told := []
	holder.changed.connect(func(): told.append(1))
	back(6)
	check_eq([holder.health, holder.hits, told], [10, 0, []])


func test_what_is_ignored_stays_in_the_present():
	var holder := put(Holder.new())
	var menu := put(Node2D.new())
	var below := put(Holder.new(), {}, menu)
	await run(5)
	menu.add_to_group("rewind_ignore")
	var added := Node.new()
	added.add_to_group("rewind_ignore")
	put(added)
	holder.deaths = 1
	holder.z_index = 4
	await run(5)
	var age: int = below.age
	back(8)
	check_eq([holder.deaths, holder.z_index, below.age], [1, 4, age])
	check(added.is_inside_tree())


func test_a_script_saves_what_no_variable_shows():
	var walker := put(Walker.new())
	walker.grid.add_point(1, Vector2.ZERO)
	await run(5)
	walker.grid.add_point(2, Vector2.ZERO)
	await run(5)
	back(6)
	check_eq(Array(walker.grid.get_point_ids()), [1])


func test_properties_groups_metadata_and_connections_go_back():
	var paint := ShaderMaterial.new()
	paint.shader = Shader.new()
	paint.shader.code = "shader_type canvas_item; uniform float flash;"
	paint.set_shader_parameter("flash", 0.25)
	var sprite := put(Sprite2D.new(), {"material": paint})
	var label := put(Label.new(), {"text": "one", "position": Vector2(3, 4)})
	var holder := put(Holder.new())
	holder.changed.connect(sprite.hide, CONNECT_ONE_SHOT)
	await run(5)
	holder.changed.emit()
	holder.changed.connect(label.hide)
	holder.set_physics_process(false)
	sprite.modulate = Color.RED
	sprite.add_to_group("hurt")
	sprite.set_meta("mark", [1])
	sprite.name = "Renamed"
	paint.set_shader_parameter("flash", 1.0)
	label.text = "two"
	label.position = Vector2(9, 9)
	label.add_theme_color_override("font_color", Color.RED)
	await run()
	back(1)
	check_eq([sprite.visible, sprite.modulate], [true, Color.WHITE])
	check(not sprite.is_in_group("hurt") and not sprite.has_meta("mark"))
	check_eq(paint.get_shader_parameter("flash"), 0.25)
	check_eq([label.text, label.position], ["one", Vector2(3, 4)])
	check(not label.has_theme_color_override("font_color"))
	check(holder.changed.is_connected(sprite.hide) and not holder.changed.is_connected(label.hide))
	check(holder.is_physics_processing())


func test_a_transform_keeps_its_turns_and_its_flip():
	var flat := put(Node2D.new(), {"rotation": 7.5, "scale": Vector2(-1, 2)})
	var solid := put(Node3D.new(), {"rotation": Vector3(0.1, 4.0, 0.0)})
	var sheared := Transform2D(Vector2(1.1, 0.3), Vector2(0.7, 0.9), Vector2(5, 6))
	var matrix := put(Node2D.new(), {"transform": sheared})
	await run(5)
	var before := [flat.transform, flat.rotation, flat.scale, solid.transform, solid.rotation]
	flat.transform = Transform2D()
	matrix.rotation = 1.0
	solid.transform = Transform3D()
	await run(5)
	back(5)
	check_eq([flat.transform, flat.rotation, flat.scale, solid.transform, solid.rotation], before)
	check_eq(matrix.transform, sheared)


func test_the_global_random_numbers_come_again():
	await run(5)
	var first := await trace(10, func(): return [randi(), randf(), randfn(0.0, 1.0)])
	await run()
	back(10)
	check_eq([randi(), randf(), randfn(0.0, 1.0)], first[0])


func test_part_of_a_transform_can_stay_in_the_present():
	var source := "extends %s\nfunc _rewind_ignore():\n\treturn ['rotation']"
	var flat := put(script_of(source % "Node2D").new())
	var solid := put(script_of(source % "Node3D").new())
	await run(5)
	flat.transform = Transform2D(1.0, Vector2.ONE)
	solid.position = Vector3.ONE
	solid.rotation.y = 1.0
	await run(5)
	back(6)
	check_eq([flat.position, solid.position], [Vector2.ZERO, Vector3.ZERO])
	check_near(flat.rotation + solid.rotation.y, 2.0, 1e-6)


func test_a_missing_target_is_named():
	expect_error("target_path leads to no node")
	rewind.target_path = "Nowhere"
	await run(3)
	check_eq(rewind.rewind(1.0), 0.0)
