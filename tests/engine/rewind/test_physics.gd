extends "rewind_test.gd"


class Runner:
	extends CharacterBody2D
	var age := 0
	var floors := 0
	var heard := []

	func _physics_process(delta):
		age += 1
		floors += int(is_on_floor())
		velocity = Vector2(-90 if is_on_wall() else 180, velocity.y + 980 * delta)
		if is_on_floor() and age % 40 == 0:
			velocity.y = -250
		move_and_slide()

	func hear(_body, what):
		heard.append([age, what])


class Runner3D:
	extends CharacterBody3D
	var age := 0

	func _physics_process(delta):
		age += 1
		velocity = Vector3(1, velocity.y - 9.8 * delta, 0)
		if is_on_floor() and age % 30 == 0:
			velocity.y = 2
		move_and_slide()


class Rocket:
	extends RigidBody2D

	func _physics_process(_delta):
		apply_central_force(Vector2(300, -1200).rotated(rotation))
		apply_torque(500)


class Lift:
	extends AnimatableBody2D
	var age := 0

	func _physics_process(_delta):
		age += 1
		position = Vector2(age * 0.5, 100 + 20 * sin(age / 20.0))


func test_a_character_runs_on_as_it_did_and_areas_tell_the_same():
	put(boxed(StaticBody2D.new(), Vector2(2000, 20)), {"position": Vector2(0, 30)})
	put(boxed(StaticBody2D.new(), Vector2(20, 500)), {"position": Vector2(260, 0)})
	var runner := put(boxed(Runner.new(), Vector2(20, 20)))
	for x in [40, 110, 200]:
		var area := put(boxed(Area2D.new(), Vector2(40, 300)), {"position": Vector2(x, 0)})
		area.body_entered.connect(runner.hear.bind("in"))
		area.body_exited.connect(runner.hear.bind("out"))
	await check_repeats(
		func(): return [runner.position, runner.velocity, runner.floors, runner.heard.duplicate()]
	)
	check(runner.heard.size() > 6 and runner.floors > 10)


func test_a_character_runs_on_as_it_did_in_3d():
	put(boxed(StaticBody3D.new(), Vector2(2000, 20)), {"position": Vector3(0, -0.3, 0)})
	var runner := put(boxed(Runner3D.new(), Vector2(20, 20)))
	await check_repeats(func(): return [runner.position, runner.velocity, runner.is_on_floor()])


func test_rigid_bodies_fly_on_as_they_did():
	var rocket := put(boxed(Rocket.new(), Vector2(20, 20)))
	var thrown := {"linear_velocity": Vector3(1, 5, 0), "angular_velocity": Vector3(1, 2, 3)}
	var ball := put(boxed(RigidBody3D.new(), Vector2(20, 20)), thrown)
	await check_repeats(
		func(): return [rocket.position, rocket.linear_velocity, ball.transform], 0.001
	)


func test_a_lift_carries_its_rider_on():
	var lift := put(boxed(Lift.new(), Vector2(2000, 20)), {"position": Vector2(0, 100)})
	var runner := put(boxed(Runner.new(), Vector2(20, 20)), {"position": Vector2(0, 70)})
	await check_repeats(func(): return [lift.position, runner.position], 1.5)


func test_a_character_that_flips_keeps_its_scale():
	var source := "extends CharacterBody2D\nvar age := 0\nfunc _physics_process(_delta):\n"
	source += "\tage += 1\n\tmove_and_slide()\n\tif age % 9 == 0:\n\t\tscale.x = -1"
	var flipper := put(script_of(source).new())
	await check_repeats(func(): return [flipper.transform, flipper.scale, flipper.rotation])


func test_a_character_on_a_hill_remembers_the_very_slope():
	var hill := put(StaticBody2D.new(), {"position": Vector2(150, 415)})
	put(CollisionShape2D.new(), {"shape": CircleShape2D.new()}, hill).shape.radius = 400
	var runner := put(Runner.new(), {"floor_constant_speed": true, "floor_snap_length": 4})
	put(CollisionShape2D.new(), {"shape": CapsuleShape2D.new()}, runner)
	await check_repeats(func(): return [runner.position, runner.get_floor_normal()])
	check(runner.floors > 10)


func test_areas_tell_the_same_in_3d():
	put(boxed(StaticBody3D.new(), Vector2(2000, 20)), {"position": Vector3(0, -0.3, 0)})
	var runner := put(boxed(Runner3D.new(), Vector2(20, 20)))
	var listener := put(Runner.new())
	for x in [0.5, 1.1, 1.6]:
		var area := put(boxed(Area3D.new(), Vector2(10, 20)), {"position": Vector3(x, 0.1, 0)})
		area.body_entered.connect(listener.hear.bind("in"))
		area.body_exited.connect(listener.hear.bind("out"))
	await check_repeats(func(): return [runner.position, listener.heard.duplicate()])
	check(listener.heard.size() > 3)


func test_a_sleeping_body_and_a_frozen_one_stay_so():
	put(boxed(StaticBody2D.new(), Vector2(2000, 20)), {"position": Vector2(0, 20)})
	var crate := put(boxed(RigidBody2D.new(), Vector2(20, 20)))
	var settings := {"freeze": true, "rotation": 7.5, "position": Vector2(99, -99)}
	var frozen := put(boxed(RigidBody2D.new(), Vector2(20, 20)), settings)
	await run(90)
	var before := [crate.transform, true, frozen.transform, 7.5, true]
	var look := func():
		return [crate.transform, crate.sleeping, frozen.transform, frozen.rotation, frozen.freeze]
	check_eq(look.call(), before)
	crate.apply_impulse(Vector2(0, -300), Vector2.ONE)
	frozen.freeze = false
	await run(10)
	rewind.rewinding = true
	await run(15)
	rewind.rewinding = false
	check_eq(look.call(), before)
	await run(10)
	check_eq(look.call(), before, "afterwards")


func test_a_pendulum_swings_on():
	var pivot := put(StaticBody2D.new())
	var bob := put(boxed(RigidBody2D.new(), Vector2(20, 20)), {"position": Vector2(100, 0)})
	put(PinJoint2D.new(), {"node_a": pivot.get_path(), "node_b": bob.get_path()})
	await check_repeats(func(): return [bob.position], 0.5)


func test_a_revived_body_flies_on():
	var rocket := put(boxed(Rocket.new(), Vector2(20, 20)), {"name": "Rocket"})
	var first := await trace(30, func(): return rocket.position)
	rocket.queue_free()
	await run(5)
	back(15)
	var again := await trace(10, func(): return level.get_node("Rocket").position)
	check_near(again[-1], first[-1], 0.001)


func test_what_the_game_does_to_a_body_afterwards_stands():
	var ball := put(boxed(RigidBody2D.new(), Vector2(20, 20)))
	rewind.rewound.connect(func(_seconds): ball.linear_velocity = Vector2(500, 0))
	await run(30)
	await back_within_tick(10)
	await run(2)
	check(ball.linear_velocity.x > 400)


func test_while_rewinding_the_game_stands_still_and_the_picture_glides():
	var runner := put(boxed(Runner.new(), Vector2(20, 20)))
	var area := put(boxed(Area2D.new(), Vector2(20, 3000)), {"position": Vector2(60, 0)})
	var heard := []
	area.body_entered.connect(heard.append)
	await run(60)
	var told := []
	rewind.rewound.connect(told.append)
	rewind.speed_scale = 0.25
	rewind.rewinding = true
	var places := await trace(9, func(): return runner.position.x)
	for tick in 8:
		check_near(places[tick] - places[tick + 1], 0.75, 0.001)
	rewind.speed_scale = 3.0
	await run(40)
	check_eq([runner.age, heard.size(), rewind.get_available_seconds(), told], [0, 1, 0.0, []])
	rewind.rewinding = false
	check_near(told[0], 1.0, 1e-6)
	await run(60)
	check_eq([runner.age, heard.size()], [60, 2])


func test_the_game_runs_on_when_the_node_leaves_while_rewinding():
	var runner := put(boxed(Runner.new(), Vector2(20, 20)))
	await run(30)
	rewind.rewinding = true
	await run(10)
	rewind.free()
	await run(6)
	check(runner.age > 22)
