extends "rewind_test.gd"
## Notifiers and enablers, which need a screen.
# display


class Flyer:
	extends Node2D
	var age := 0
	var heard := []

	func _physics_process(_delta):
		age += 1
		position = Vector2(-200 if age % 40 < 20 else 100, 100)

	func hear(what):
		heard.append([age, what])


func test_a_notifier_is_silent_on_the_way_and_then_tells_the_same():
	var flyer := put(Flyer.new())
	var notifier := put(VisibleOnScreenNotifier2D.new(), {}, flyer)
	notifier.screen_entered.connect(flyer.hear.bind("in"))
	notifier.screen_exited.connect(flyer.hear.bind("out"))
	var outside := []
	notifier.screen_entered.connect(outside.append.bind("in"))
	await run(90)
	var first: Array = flyer.heard.duplicate()
	check(first.size() >= 4)
	for count in [20, 45, 60]:
		outside.clear()
		rewind.rewinding = true
		await run(count)
		rewind.rewinding = false
		check_eq(outside, [])
		await run(count)
		check_eq(flyer.heard, first, "held for %d" % count)
		back(count)
		await run(count)
		check_eq(flyer.heard, first, "%d back" % count)


func test_what_an_enabler_has_switched_goes_back():
	var flyer := put(Flyer.new())
	var sleeper := put(Node.new(), {"name": "Sleeper"})
	put(VisibleOnScreenEnabler2D.new(), {"enable_node_path": ^"../../Sleeper"}, flyer)
	var modes := await trace(50, func(): return sleeper.process_mode)
	check(modes[10] != modes[30])
	back(19)
	check_eq(sleeper.process_mode, modes[30])
	check_eq(await trace(19, func(): return sleeper.process_mode), modes.slice(31))
