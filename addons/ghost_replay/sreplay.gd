extends SReplayNode
## The autoload that stands in for [Input], records what the player does and plays it back.
##
## Write [code]SReplay.[/code] for [code]Input.[/code], and take events in
## [code]_sreplay_input(event)[/code] in place of [method Node._unhandled_input]. The rest of the
## methods are on [SReplayNode].

## What [member mode] can be.
enum Mode {
	OFF,  ## Live input passes through.
	RECORDING,  ## Live input passes through and is recorded.
	REPLAYING,  ## Input comes from [member recording].
}

## Speeds for [member playback_rate], in quarters of normal speed.
enum Rate {
	PAUSED = 0,  ## The game stands still.
	QUARTER = 1,  ## A quarter of normal speed.
	HALF = 2,  ## Half of normal speed.
	FULL = 4,  ## Normal speed.
	DOUBLE = 8,  ## Twice normal speed.
	TIMES_4 = 16,  ## 4 times normal speed.
	TIMES_8 = 32,  ## 8 times normal speed.
	TIMES_16 = 64,  ## 16 times normal speed.
	TIMES_32 = 128,  ## 32 times normal speed.
	TIMES_64 = 256,  ## 64 times normal speed.
}

## As [enum Input.MouseMode].
enum MouseMode {
	MOUSE_MODE_VISIBLE,  ## As [constant Input.MOUSE_MODE_VISIBLE].
	MOUSE_MODE_HIDDEN,  ## As [constant Input.MOUSE_MODE_HIDDEN].
	MOUSE_MODE_CAPTURED,  ## As [constant Input.MOUSE_MODE_CAPTURED].
	MOUSE_MODE_CONFINED,  ## As [constant Input.MOUSE_MODE_CONFINED].
	MOUSE_MODE_CONFINED_HIDDEN,  ## As [constant Input.MOUSE_MODE_CONFINED_HIDDEN].
	MOUSE_MODE_MAX,  ## As [constant Input.MOUSE_MODE_MAX].
}

## As [enum Input.CursorShape].
enum CursorShape {
	CURSOR_ARROW,  ## As [constant Input.CURSOR_ARROW].
	CURSOR_IBEAM,  ## As [constant Input.CURSOR_IBEAM].
	CURSOR_POINTING_HAND,  ## As [constant Input.CURSOR_POINTING_HAND].
	CURSOR_CROSS,  ## As [constant Input.CURSOR_CROSS].
	CURSOR_WAIT,  ## As [constant Input.CURSOR_WAIT].
	CURSOR_BUSY,  ## As [constant Input.CURSOR_BUSY].
	CURSOR_DRAG,  ## As [constant Input.CURSOR_DRAG].
	CURSOR_CAN_DROP,  ## As [constant Input.CURSOR_CAN_DROP].
	CURSOR_FORBIDDEN,  ## As [constant Input.CURSOR_FORBIDDEN].
	CURSOR_VSIZE,  ## As [constant Input.CURSOR_VSIZE].
	CURSOR_HSIZE,  ## As [constant Input.CURSOR_HSIZE].
	CURSOR_BDIAGSIZE,  ## As [constant Input.CURSOR_BDIAGSIZE].
	CURSOR_FDIAGSIZE,  ## As [constant Input.CURSOR_FDIAGSIZE].
	CURSOR_MOVE,  ## As [constant Input.CURSOR_MOVE].
	CURSOR_VSPLIT,  ## As [constant Input.CURSOR_VSPLIT].
	CURSOR_HSPLIT,  ## As [constant Input.CURSOR_HSPLIT].
	CURSOR_HELP,  ## As [constant Input.CURSOR_HELP].
}

const _MOVIE := preload("movie.gd")

## As [member Input.mouse_mode]. Setting it does nothing while replaying.
var mouse_mode: int:
	get:
		return get_mouse_mode()
	set(value):
		set_mouse_mode(value)

## Whether it is recording, replaying or neither. Read-only.
var mode: Mode:
	get:
		return _get_mode() as Mode

## The speed of playback. Every tick keeps its recorded [code]delta[/code], so the speed never
## changes the outcome.
var playback_rate: Rate:
	get:
		return _get_playback_rate() as Rate
	set(value):
		_set_playback_rate(value)

## What was last recorded, or is to be played. Assigning [code]null[/code], which is what a refused
## dictionary gives, leaves it as it is.
var recording: Recording:
	get:
		return _get_recording() as Recording
	set(value):
		_set_recording(value)

var _movie := _MOVIE.new()


func _init() -> void:
	_movie.obey_command_line(self)


## Starts recording, from the next physics tick whose [method Node._physics_process] calls have not
## begun. [param get_state] returns the game's state as a plain value; it is called every
## [param snapshot_period] seconds, and makes seeking possible. With a [param length], only that
## many snapshots' worth is kept.
func record(get_state: Variant = null, length: int = 0, snapshot_period: float = 0.5) -> Error:
	return _record(get_state, length, snapshot_period) as Error


## Changes to the scene at [param path], in fresh physics worlds, and records from its first tick.
## Such a recording plays and seeks with no callbacks. The other arguments are those of
## [method record].
func record_scene(
	path: String, get_state: Variant = null, length: int = 0, snapshot_period: float = 0.5
) -> Error:
	return _record_scene(path, get_state, length, snapshot_period) as Error


## Plays [member recording], loading its scene if it has one. [param apply_state] takes a value
## that [code]get_state[/code] returned; it is called before the first tick and when seeking.
func play(apply_state: Variant = null) -> Error:
	return _play(apply_state) as Error


## As [method Input.get_vector].
func get_vector(
	negative_x: StringName,
	positive_x: StringName,
	negative_y: StringName,
	positive_y: StringName,
	deadzone: float = -1.0
) -> Vector2:
	return _get_vector(negative_x, positive_x, negative_y, positive_y, deadzone)


# For the automatic checks: what an object's variables store, with no getter run.
func _get_stored_variables(object: Object) -> Dictionary:
	return inst_to_dict(object)


## A recording of input, which is what a [code].replay[/code] file holds.
##
## Its members are on [SReplayRecording].
class Recording:
	extends SReplayRecording

	## As [method SReplayRecording.from_dict], which Godot does not find through a script class.
	@warning_ignore("native_method_override")
	static func from_dict(dict: Variant) -> Recording:
		return SReplayRecording.from_dict(dict) as Recording
