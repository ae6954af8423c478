@tool
class_name EngineTest
extends Node
## The base of every engine test. Functions named `test_*` run in order and may await.
##
## Children that a function adds to the test are freed after it. An error or warning in the log
## fails the function unless [method expect_error] announces it.

## How many checks have run. A function that makes none fails.
var checks_made := 0


## Runs before each test function. May await.
func before_each() -> void:
	pass


## Runs after each test function. May await.
func after_each() -> void:
	pass


## Fails the test unless [param ok], which it returns. The test carries on.
func check(ok: bool, what := "") -> bool:
	checks_made += 1
	if not ok:
		print("[test] fail ", what.replace("\n", "\\n"), _caller())
	return ok


## Checks for equality. An int may equal a float and a String a StringName; NAN equals NAN.
func check_eq(actual: Variant, expected: Variant, what := "") -> bool:
	if _equal(actual, expected):
		return check(true)
	return check(false, "%s: got %s, expected %s" % [what, _show(actual), _show(expected)])


## Checks that two numbers, vectors, colours, rotations or transforms are within a distance.
func check_near(actual: Variant, expected: Variant, tolerance: float, what := "") -> bool:
	if _distance(actual, expected) <= tolerance:
		return check(true)
	var values := [what, _show(actual), _show(expected), tolerance]
	return check(false, "%s: got %s, expected %s within %s" % values)


## Requires this test function to log one error or warning that contains [param text].
## Call it once for each.
func expect_error(text: String) -> void:
	checks_made += 1
	print("[test] expect ", text)


## Waits for [param count] `physics_frame` signals, which come before a tick's `_physics_process`.
func ticks(count := 1) -> void:
	for _tick in count:
		await get_tree().physics_frame


## Waits for [param count] `process_frame` signals, which come before a frame's `_process`.
func frames(count := 1) -> void:
	for _frame in count:
		await get_tree().process_frame


## Stops the sounds below this node, and waits until the mixer has let go of them. It does that on
## its own thread, or in a browser between frames, and a game that quits before then reports a leak.
func stop_sounds() -> void:
	for sound: AudioStreamPlayer in find_children("*", "AudioStreamPlayer", true, false):
		sound.stop()
	# One that is stopped after them is let go of no sooner than they are.
	var last := AudioStreamPlayer.new()
	last.stream = AudioStreamPolyphonic.new()
	last.process_mode = PROCESS_MODE_ALWAYS
	add_child(last)
	last.play()
	var playback := last.get_stream_playback().get_instance_id()
	last.free()
	while is_instance_id_valid(playback):
		await frames()
	await frames()


static func _equal(a: Variant, b: Variant) -> bool:
	if _is_number(a) and _is_number(b):
		return a == b or (is_nan(a) and is_nan(b))
	var both_text := (a is String or a is StringName) and (b is String or b is StringName)
	return (both_text or typeof(a) == typeof(b) or a == null or b == null) and a == b


static func _distance(a: Variant, b: Variant) -> float:
	if _is_number(a) and _is_number(b):
		return absf(a - b)
	if typeof(a) != typeof(b):
		return NAN
	var distance := NAN
	match typeof(a):
		TYPE_VECTOR2, TYPE_VECTOR2I, TYPE_VECTOR3, TYPE_VECTOR3I, TYPE_VECTOR4, TYPE_VECTOR4I:
			distance = a.distance_to(b)
		TYPE_COLOR:
			distance = Vector4(a.r - b.r, a.g - b.g, a.b - b.b, a.a - b.a).length()
		TYPE_QUATERNION:
			# The angle, from the chord: `angle_to` is too coarse near zero.
			distance = 4.0 * asin(minf((a - b).length(), (a + b).length()) / 2.0)
		TYPE_TRANSFORM2D, TYPE_BASIS:
			distance = _distance(a[0], b[0]) + _distance(a[1], b[1]) + _distance(a[2], b[2])
		TYPE_TRANSFORM3D:
			distance = _distance(a.origin, b.origin) + _distance(a.basis, b.basis)
	return distance


static func _is_number(value: Variant) -> bool:
	return value is int or value is float


static func _show(value: Variant) -> String:
	return "%s (%s)" % [str(value).left(400), type_string(typeof(value))]


static func _caller() -> String:
	for frame: Dictionary in get_stack():
		if not frame.source.ends_with("/engine_test.gd"):
			return " (%s:%d)" % [frame.source, frame.line]
	return ""
