extends Node
## A runner that moves along x, with a recorder, a player and a race. It logs the race's signals.

var speed := 100.0
## Whether the runner also moves outside a lap, as it must to reach a start gate.
var rolls := false
var runner: Node
var puppet: Node
var recorder := GhostRecorder.new()
var player := GhostPlayer.new()
var race := GhostRace.new()
var finishes := []
var voids := []
var gates := []
var refusals := []
var save_failures := []


func _init(settings := {}, in_3d := false) -> void:
	runner = Node3D.new() if in_3d else Node2D.new()
	puppet = Node3D.new() if in_3d else Node2D.new()
	var parts := {
		Runner = runner, Puppet = puppet, Recorder = recorder, Player = player, Race = race
	}
	for part_name: String in parts:
		parts[part_name].name = part_name
		add_child(parts[part_name])
	recorder.target_path = ^"../Runner"
	player.target_path = ^"../Puppet"
	race.recorder_path = ^"../Recorder"
	race.player_path = ^"../Player"
	race.level_id = "hill"
	race.persist_best = settings.has("save_directory")
	for property: String in settings:
		assert(property in race)
		race.set(property, settings[property])
	race.lap_finished.connect(func(time, is_best): finishes.append([time, is_best]))
	race.lap_invalidated.connect(func(reason): voids.append(reason))
	race.gate_passed.connect(func(index, time, gap): gates.append([index, time, gap]))
	race.ghost_refused.connect(func(source, reason): refusals.append([source, reason]))
	race.save_failed.connect(func(reason): save_failures.append(reason))


func _physics_process(delta: float) -> void:
	if (rolls or race.is_running()) and is_instance_valid(runner):
		runner.position.x += speed * delta


## Starts a lap from the origin, at the start of the next tick.
func start(new_speed := 100.0) -> void:
	await wait(1)
	speed = new_speed
	runner.position *= 0.0
	race.start_lap()


## Adds a gate across the runner's way.
func add_gate(x: float, role := GhostGate2D.ROLE_CHECKPOINT) -> Node:
	var gate: Node = GhostGate3D.new() if runner is Node3D else GhostGate2D.new()
	gate.role = role
	gate.position.x = x
	if gate is Node3D:
		gate.rotation.y = -PI / 2.0
	race.add_child(gate)
	return gate


## Gives a 3D runner a skeleton that is recorded, so that its laps are saved on a thread.
func add_bones() -> void:
	var skeleton := Skeleton3D.new()
	for index in 20:
		skeleton.add_bone("bone%d" % index)
	runner.add_child(skeleton)
	recorder.record_skeletons = true


## Puts the runner at `x` and lets it go, for gates to time.
func roll_from(x: float, new_speed := 100.0) -> void:
	await wait(1)
	runner.position.x = x
	recorder.mark_teleport()
	speed = 0.0
	await wait(1)
	speed = new_speed
	rolls = true


func wait(ticks: int) -> void:
	for _tick in ticks:
		await get_tree().physics_frame


## Drives a whole lap, and returns whether it counted.
func lap(ticks: int, new_speed := 100.0) -> bool:
	await start(new_speed)
	await wait(ticks)
	return race.finish_lap()


func best_time() -> float:
	return race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST)
