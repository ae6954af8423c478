class_name ScriptedRuns
extends Node
## Starts courses with a scripted player, apart from a person's own bests and options.

## Properties to set on each GhostRace before it is ready.
var race_settings := {}
## How hard the scripted player tries, from 0 to 1.
var effort := 1.0


func _enter_tree() -> void:
	get_tree().node_added.connect(_on_node_added)


## Adds the scripted player that suits [param course]. It idles for [param delay] ticks first.
static func take_over(course: Course, delay := 0) -> ScriptedPlayer:
	var path := "res://scripted/%s.gd" % ("driver" if course.has_node(^"Car") else "runner")
	var player: ScriptedPlayer = (load(path) as GDScript).new()
	player.delay = delay
	course.add_child(player)
	return player


## Plays a course to its end, calling [param each_tick] on the way. False if it takes too long.
func run(level_id: String, delay := 0, each_tick := Callable()) -> bool:
	await Game.play(level_id)
	take_over(Game.course, delay).effort = effort
	for _tick in 2 * 60 * Engine.physics_ticks_per_second:
		await get_tree().physics_frame
		if Game.course.is_finished():
			return true
		if each_tick.is_valid() and Game.course.is_racing():
			each_tick.call()
	return false


## Ends the program: with exit code 0 if [param problem] is empty.
func quit(problem: String) -> void:
	if problem:
		printerr(problem)
	SReplay.stop()
	get_tree().quit(1 if problem else 0)


func _on_node_added(node: Node) -> void:
	var race := node as GhostRace
	if race:
		race.save_directory = "user://scripted"
		race.use_remembered_source = false
		# A script does not gain from a stall, and may well run on a busy machine.
		race.strict_checks &= ~(GhostRace.CHECK_HITCH | GhostRace.CHECK_FOCUS)
		for property: StringName in race_settings:
			race.set(property, race_settings[property])
