extends Node
## A game that writes down what SReplay tells it. It runs on the original addon too.
##
## `original.json` holds the original's dictionary of a scripted run of this game at 144 frames a
## second, and the `seen` of that run.

const TICKS = 90

var seen = {"ticks": [], "events": [], "idle_jumps": 0}
var is_live = false


static func add_actions():
	var space = InputEventKey.new()
	space.keycode = KEY_SPACE
	var stick = InputEventJoypadMotion.new()
	stick.axis_value = 1.0
	for binding in [["jump", space], ["right", stick]]:
		if not InputMap.has_action(binding[0]):
			InputMap.add_action(binding[0], 0.2)
			InputMap.action_add_event(binding[0], binding[1])


## One value of each kind that text could get wrong.
static func sample(step):
	return [
		step,
		9007199254740993,
		0.5,
		'a "b"\\\n雨',
		&"name",
		^"a/b:c",
		Transform3D(Vector3(1, 2, 3), Vector3(4, 5, 6), Vector3(7, 8, 9), Vector3(0.5, -1, 2)),
		Transform2D(Vector2(1, 2), Vector2(3, 4), Vector2(5, 6)),
		Projection(Vector4(1, 2, 3, 4), Vector4.ONE, Vector4.ZERO, Vector4(5, 6, 7, 8)),
		{Vector2i(1, 2): Color(0.5, 0.25, 1), 3: PackedByteArray([1, 255])},
		[AABB(Vector3(1, 2, 3), Vector3.ONE), PackedVector2Array([Vector2(INF, -INF)]), null],
	]


func _physics_process(_delta):
	var tick = seen.ticks.size()
	if tick == TICKS:
		return
	var step = floori(tick / 40.0)
	var answers = [
		SReplay.is_action_pressed("jump"),
		SReplay.is_action_pressed("jump", true),
		SReplay.is_action_just_pressed("jump"),
		SReplay.is_action_just_released("jump"),
		SReplay.is_action_pressed("right"),
		SReplay.get_mouse_button_mask(),
		SReplay.capture("sample", sample(step) if is_live else null) == sample(step),
	]
	seen.ticks.append(" ".join(answers.map(func(answer): return str(int(answer)))))


func _process(_delta):
	seen.idle_jumps += int(SReplay.is_action_just_pressed("jump"))


func _sreplay_input(event):
	seen.events.append("%d %s" % [seen.ticks.size(), event.as_text().get_slice(" and velocity", 0)])
