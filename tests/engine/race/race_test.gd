extends EngineTest
## What the race tests share.

const Course := preload("course.gd")
const BEST := GhostRace.SOURCE_PERSONAL_BEST
const DEVELOPER := GhostRace.SOURCE_DEVELOPER
const RIVAL := GhostRace.SOURCE_RIVAL
const STRICT := GhostRace.RULES_STRICT
## As `max_hitch`, it makes a hitch of every tick.
const NO_TIME := 1e-12


## Adds a course whose race has these properties. It saves only if given a `save_directory`.
## A loaded machine stalls, so hitches count only where a test asks for them.
func open(settings := {}, in_3d := false) -> Course:
	var course := Course.new(settings.merged({max_hitch = 1000.0}), in_3d)
	add_child(course)
	return course


## Saves a ghost of `lap_ticks` ticks at `path`.
func make_ghost(
	path: String, lap_ticks: int, speed := 100.0, settings := {}, in_3d := false
) -> void:
	var course := open(settings, in_3d)
	await course.lap(lap_ticks, speed)
	check_eq(course.race.export_best(path), OK, "export")
	course.queue_free()


func pause_for(count: int) -> void:
	get_tree().paused = true
	await ticks(count)
	get_tree().paused = false


func write(path: String, bytes: PackedByteArray) -> void:
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)
