extends RefCounted
## What the viewer's bar controls, counted in ticks. This one has nothing to show.

const NO_TICK: int = -1

## The ticks that have events, in order, and what happened at each.
var event_ticks := PackedInt64Array()
var event_names := PackedStringArray()


## Whether there is anything to control. The other methods may be called only while there is.
func is_active() -> bool:
	return false


## Called once a frame, active or not.
func update() -> void:
	pass


func get_length() -> int:
	return 0


func get_tick_rate() -> int:
	return Engine.physics_ticks_per_second


## Where playback is, or has been asked to be.
func get_tick() -> int:
	return 0


## How far a seek that is under way has come, or [constant NO_TICK].
func get_reached_tick() -> int:
	return NO_TICK


func is_running() -> bool:
	return false


## Pauses or goes on. At the end, it starts again.
func set_running(_runs: bool) -> void:
	pass


## Times normal speed. It outlasts a pause.
func get_speed() -> float:
	return 1.0


func set_speed(_speed: float) -> void:
	pass


func seek(_tick: int) -> void:
	pass


## Shows [param _tick] while the scrubber is held there. [method seek] follows when it is let go.
func drag_to(_tick: int) -> void:
	pass
