extends "race_test.gd"
## A character that moves in frames is timed as well at any frame rate.
# run: --fixed-fps 10
# run: --fixed-fps 24
# run: --fixed-fps 144


class FrameMover:
	extends Node

	var runner: Node2D

	func _process(delta: float) -> void:
		runner.position.x += 600.0 * delta


func test_in_process() -> void:
	var course := await _open_sprint()
	var mover := FrameMover.new()
	mover.runner = course.runner
	add_child(mover)
	await _check_lap(course)


func test_by_a_tween() -> void:
	var course := await _open_sprint()
	course.create_tween().tween_property(course.runner, "position:x", 1200.0, 2.0)
	await _check_lap(course)


func test_a_teleport_in_a_frame_still_passes_no_gate() -> void:
	var course := await _open_sprint()
	await frames(2)
	course.runner.position.x = 100.0
	await ticks(20)
	check(not course.race.is_running())


func _open_sprint() -> Course:
	var course := open({rules = STRICT, max_speed = 1500.0})
	course.speed = 0.0
	course.add_gate(20.0, GhostGate2D.ROLE_START)
	course.add_gate(320.0)
	course.add_gate(620.0, GhostGate2D.ROLE_FINISH)
	await ticks(12)
	return course


func _check_lap(course: Course) -> void:
	await ticks(90)
	if check_eq([course.voids, course.finishes.size()], [[], 1]):
		check_near(course.finishes[0][0], 1.0, 0.02)
		check_near(course.gates[0][1], 0.5, 0.02)
