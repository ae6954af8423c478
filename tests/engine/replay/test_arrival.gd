# run: --fixed-fps 60
# run: --fixed-fps 144
extends "workshop_test.gd"
## What a scene captures and polls in its _ready is the player's in the replay.

var _setting := 0.0
var _arrivals := []


func after_each() -> void:
	await super()
	ProjectSettings.set_setting("ghost_replay/replay/lockstep", null)


func test_in_the_first_scene_and_in_a_later_one() -> void:
	for lockstep in [false, true]:
		ProjectSettings.set_setting("ghost_replay/replay/lockstep", lockstep)
		_setting = 2.5
		_arrivals = []
		Input.action_press(&"jump")
		await record_scene(_build, 30)
		Input.action_release(&"jump")
		var live := _arrivals
		check_eq(live, [[2.5, 5.0, true], [3.5, 7.0, true]], "live")
		_setting = -9.0
		_arrivals = []
		await play_scene()
		check_eq(_arrivals, live, "replayed, lockstep %s" % lockstep)
		check_eq(desyncs, [])


func _build(level: Workshop) -> void:
	var first: float = SReplay.capture(&"setting", _setting)
	var second: float = SReplay.capture(&"setting", 2.0 * _setting)
	_arrivals.append([first, second, SReplay.is_action_pressed(&"jump")])
	_setting += 1.0
	level.on_tick = func(_delta):
		if level.tick == 10 and _arrivals.size() == 1:
			get_tree().change_scene_to_file(WORKSHOP)
