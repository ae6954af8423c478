extends "../manual/manual_test.gd"
## Runs the time loop of the manual as it stands.


func test_a_time_loop():
	var page = Page.new("docs/recipes/time-loop.md")
	var level = Node2D.new()
	var player = page.compile(0).new()
	var plate = Area2D.new()
	var box = RigidBody2D.new()
	for body in [player, plate, box]:
		var holder = CollisionShape2D.new()
		holder.shape = RectangleShape2D.new()
		body.add_child(holder)
		level.add_child(body)
	player.collision_layer = 2
	player.collision_mask = 0
	plate.collision_mask = 2
	plate.position.x = 100.0
	box.collision_mask = 2
	box.gravity_scale = 0.0
	box.position.x = 50.0
	var loop = page.compile(1).new()
	loop.player = player
	loop.keep_seconds = 11.0
	level.add_child(loop)
	add_child(level)
	Input.action_press("ui_right")
	await frames(30)
	Input.action_release("ui_right")
	await loop.rewound
	check_eq([player.position.x, box.position.x], [0.0, 50.0])
	await frames(60)
	check_eq(player.position.x, 0.0)
	check_eq(plate.get_overlapping_bodies().map(func(body): return body.is_past), [true])
	check(box.position.x > 100.0, "a past self has pushed the box")
