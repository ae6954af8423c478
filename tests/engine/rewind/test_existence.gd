extends "rewind_test.gd"

const NeedsArguments := preload("needs_arguments.gd")


class Enemy:
	extends Node2D
	signal died(reward)
	var friend: Node
	var health := 3:
		set(value):
			health = value
			if is_node_ready():
				bar.text = str(value)
	var rewards := []
	@onready var bar: Label = $Bar

	func _init():
		var label := Label.new()
		label.name = "Bar"
		add_child(label)
		label.owner = self
		label.unique_name_in_owner = true

	func _ready():
		Engine.set_meta("readied", Engine.get_meta("readied", 0) + 1)

	func reward(amount, bonus):
		rewards.append(amount + bonus)


class Bomb:
	extends Node2D
	signal lit
	var blasts := 0

	func _ready():
		lit.connect(func(): blasts += 1)
		add_child(Node.new())


class Keeper:
	extends Node
	var held := {}
	var pool := []


func names() -> Array:
	return level.get_children().slice(1).map(func(node): return String(node.name))


func test_new_nodes_go_away():
	await run(5)
	var bullet := put(Node2D.new())
	put(Sprite2D.new(), {}, bullet)
	await run(5)
	var unrecorded := put(Node2D.new())
	back(6)
	check_eq(names(), [])
	await run()
	check(not is_instance_valid(bullet) and not is_instance_valid(unrecorded))


func test_a_freed_node_comes_back_with_all_that_it_had():
	var first := put(Enemy.new(), {"name": "First"})
	var enemy := put(Enemy.new(), {"name": "Enemy", "position": Vector2(4, 5)})
	var keeper := put(Keeper.new(), {"name": "Keeper"})
	enemy.health = 2
	enemy.friend = first
	enemy.add_to_group("enemies")
	enemy.died.connect(first.reward.bind(1))
	first.died.connect(enemy.reward.bind(2))
	first.friend = enemy
	keeper.held = {enemy: [enemy.bar], "call": enemy.reward}
	await run(5)
	var readied: int = Engine.get_meta("readied")
	for _life in 2:
		level.get_node("Enemy").queue_free()
		await run(5)
		check(not is_instance_valid(first.friend))
		back(5)
	enemy = level.get_node("Enemy")
	check_eq(names(), ["First", "Enemy", "Keeper"])
	check_eq([enemy.health, enemy.position, enemy.friend], [2, Vector2(4, 5), first])
	check_eq([enemy.get_child_count(), enemy.bar.text], [1, "2"])
	check_eq([first.friend, enemy.get_node("%Bar")], [enemy, enemy.bar])
	check_eq(keeper.held, {enemy: [enemy.bar], "call": enemy.reward})
	check(enemy.is_in_group("enemies"))
	check_eq(Engine.get_meta("readied"), readied, "_ready has not run again")
	enemy.died.emit(10)
	first.died.emit(20)
	check_eq([first.rewards, enemy.rewards], [[11], [22]])


func test_a_node_that_is_about_to_be_freed_stays():
	var enemy := put(Enemy.new(), {"name": "Enemy"})
	await run(5)
	enemy.queue_free()
	back(2)
	await run(2)
	check_eq(level.get_node("Enemy/Bar").text, "")
	check_eq(level.get_node("Enemy").get_child_count(), 1)


func test_lambdas_of_ready_are_made_again():
	put(Bomb.new(), {"name": "Bomb"})
	await run(10)
	level.get_node("Bomb").free()
	await run(5)
	back(6)
	await run()
	back(3)
	var bomb := level.get_node("Bomb")
	bomb.lit.emit()
	check_eq([bomb.blasts, bomb.get_child_count()], [1, 1])


func test_a_lambda_that_cannot_be_made_again_is_named():
	var node := put(Node.new())
	node.set_script(script_of("extends Node\nfunc arm(): renamed.connect(func(): print(self))"))
	node.arm()
	await run(5)
	node.free()
	await run(5)
	expect_error("lambda")
	back(6)


func test_init_with_parameters_is_not_run_again():
	put(NeedsArguments.new(4), {"name": "Strong"})
	await run(5)
	level.get_node("Strong").free()
	await run(5)
	back(6)
	check_eq(level.get_node("Strong").strength, 25)


func test_moved_nodes_return():
	var outside := Node.new()
	add_child(outside)
	var visitor := put(Node.new(), {"name": "Visitor"}, outside)
	var nodes := ["A", "B", "C", "D"].map(func(it): return put(Node2D.new(), {"name": it}))
	var keeper := put(Keeper.new(), {"name": "Keeper"})
	var pooled := put(Node.new(), {}, Node.new()).get_parent()
	keeper.pool.append(pooled)
	await run(5)
	nodes[0].reparent(nodes[1])
	nodes[2].reparent(outside)
	visitor.reparent(level)
	level.move_child(nodes[3], 1)
	put(keeper.pool.pop_back())
	await run(5)
	nodes[1].name = "D"
	await run(5)
	back(11)
	await run()
	check_eq(names(), ["A", "B", "C", "D", "Keeper"])
	check_eq(level.get_children().slice(1, 5), nodes, "the same nodes")
	check_eq(outside.get_children(), [visitor])
	check_eq([keeper.pool, pooled.is_inside_tree(), pooled.get_child_count()], [[pooled], false, 1])
	pooled.free()


func test_an_owner_goes_back():
	var branch := put(Node.new())
	var node := put(Node.new(), {"name": "Leaf"}, branch)
	node.owner = level
	node.unique_name_in_owner = true
	await run(2)
	node.owner = branch
	await run(3)
	node.owner = null
	back(1)
	check_eq(node.owner, branch)
	back(3)
	check_eq([node.owner, level.get_node_or_null("%Leaf")], [level, node])


func test_a_method_of_a_built_in_value_hears_a_revived_node():
	var early := []
	var late := [0]
	var node := Node.new()
	node.child_entered_tree.connect(early.append)
	put(node, {"name": "Nest"})
	await run(2)
	node.renamed.connect(late.append.bind(1))
	await run(3)
	node.free()
	await run(2)
	back(3)
	var egg := put(Node.new(), {}, level.get_node("Nest"))
	level.get_node("Nest").name = "Tree"
	check_eq([early, late], [[egg], [0, 1]])


func test_a_handler_may_free_the_level():
	await run(5)
	rewind.rewound.connect(func(_seconds): level.free(), CONNECT_DEFERRED)
	await back_within_tick(2)
	await run(2)
	check(not is_instance_valid(level))


## A new engine version shows here what it adds that does not come back.
func test_every_class_of_node_comes_back_with_its_stored_properties():
	var before := {}
	Engine.print_error_messages = false
	for type in ClassDB.get_inheriters_from_class("Node"):
		var is_usable := ClassDB.class_get_api_type(type) == ClassDB.API_CORE
		if is_usable and ClassDB.can_instantiate(type) and not type.contains("XR"):
			var node: Node = ClassDB.instantiate(type)
			# An enabler would switch the level off, and only an editor lists overrides of globals.
			if (
				node is Window
				or type.contains("Enabler")
				or type in ["StatusIndicator", "MissingNode", "ShaderGlobalsOverride"]
			):
				node.free()
				continue
			put(node, {"name": type, "process_priority": 3, "process_mode": PROCESS_MODE_DISABLED})
	await run(3)
	Engine.print_error_messages = true
	await run(3)
	for node in level.get_children().slice(1):
		before[node.name] = _stored(node)
		node.queue_free()
	await run(3)
	Engine.print_error_messages = false
	back(3)
	Engine.print_error_messages = true
	check(before.size() > 150)
	for type in before:
		var after := _stored(level.get_node(NodePath(type)))
		for property in before[type]:
			if after.get(property) != before[type][property]:
				check_eq(after.get(property), before[type][property], "%s.%s" % [type, property])


func _stored(node: Node) -> Dictionary:
	var values := {}
	for property in node.get_property_list():
		if property.usage & PROPERTY_USAGE_STORAGE:
			values[property.name] = node.get(property.name)
	return values
