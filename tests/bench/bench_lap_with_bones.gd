extends "support/benchmark.gd"
## The worst frame around the finish of a one-minute lap of a character with 65 recorded bones.

const BONES := 65


class Dancer:
	extends Node3D

	var skeleton := Skeleton3D.new()
	var _time := 0.0

	func _init() -> void:
		for bone in BONES:
			skeleton.add_bone("bone%d" % bone)
		add_child(skeleton)

	func _physics_process(delta: float) -> void:
		_time += delta
		position = Vector3(sin(_time * 0.3), 0.0, cos(_time * 0.2)) * 20.0
		for bone in BONES:
			var swing := Vector3(sin(_time * 5.0 + bone), cos(_time * 3.1 + bone * 2.0), 0.0)
			skeleton.set_bone_pose_rotation(bone, Quaternion.from_euler(swing * 0.6))


func run() -> void:
	var dancer := Dancer.new()
	var recorder := GhostRecorder.new()
	recorder.record_skeletons = true
	dancer.add_child(recorder)
	add_child(dancer)
	var player := GhostPlayer.new()
	player.source_path = dancer.get_path()
	add_child(player)
	var race := GhostRace.new()
	race.level_id = "dance"
	race.recorder_path = recorder.get_path()
	race.player_path = player.get_path()
	race.best_changed.connect(func(data: GhostData) -> void: data.get_lap_time())
	add_child(race)

	var ordinary := []
	var worst := []
	race.start_lap()
	for lap in 5:
		# Each lap is a little shorter than the last, and so is a best that has to be saved.
		await ticks(MINUTE - lap - roundi(race.get_lap_time() * RATE) - 600)
		ordinary.append(await time_ticks(600))
		worst.append(await _worst_frame(race, player))
	require(GhostRace.list_ghosts(race.save_directory)[0].duration < 60.0, "the best is on disk")
	var work := "Worst frame of finishing a one-minute lap and starting the next, 65 bones"
	report_share(work, "ns", median(worst), "an ordinary tick", median(ordinary))
	for node: Node in [race, player, dancer]:
		node.free()


## Covers every frame until the new best is saved and runs as the ghost.
func _worst_frame(race: GhostRace, player: GhostPlayer) -> float:
	var old_ghost := player.data
	var start := Meter.cpu_nsec()
	require(race.finish_lap(), "the lap counts")
	race.start_lap()
	var worst := 0.0
	var frames_left := 30
	while frames_left > 0:
		await ticks(1)
		worst = maxf(worst, Meter.cpu_nsec() - start)
		frames_left -= int(player.data != old_ghost)
		# The thread gets the rest of the frame, as it does in a game that waits for the screen.
		OS.delay_msec(5)
		start = Meter.cpu_nsec()
	return worst
