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


## Runs 120 ticks, and checks that the same follows again from several, by each way of going back.
func check_repeats(look: Callable, tolerance := 0.0):
	var first := await trace(120, look)
	for way in ["between ticks", "within a tick", "held"]:
		for count in [7, 38, 61, 95]:
			if way == "between ticks":
				back(count)
			elif way == "within a tick":
				await back_within_tick(count)
			else:
				rewind.rewinding = true
				await run(count)
				rewind.rewinding = false
			var again := [look.call()] + await trace(count, look)
			for tick in again.size():
				var what := "%s, %d back, %d on" % [way, count, tick]
				if not _is_alike(again[tick], first[119 - count + tick], tolerance):
					check_eq(again[tick], first[119 - count + tick], what)
					return
	check(true)


func _is_alike(a: Array, b: Array, tolerance: float) -> bool:
	for index in a.size():
		if a[index] != b[index] and not _distance(a[index], b[index]) <= tolerance:
			return false
	return true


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
