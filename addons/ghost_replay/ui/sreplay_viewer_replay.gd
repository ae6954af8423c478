extends "sreplay_viewer_timeline.gd"
## SReplay's playback, for the viewer's bar. During a seek, a preview shows where it goes.

const Replay := preload("../sreplay.gd")
const Preview := preload("sreplay_viewer_preview.gd")
# How long a seek by snapshots gets to arrive, before a preview that lacks something shows. It is
# counted in frames, since the clock that scripts see may be the replay's.
const _PATIENCE_FRAMES: int = 6

var _replay: Replay
var _preview: Preview
var _rate: Replay.Rate = Replay.Rate.FULL
# Where the user last asked to be, until the replay is there.
var _target: int = NO_TICK
# The target of the seek that is under way.
var _sought: int = NO_TICK
var _is_dragged: bool = false
var _waited_frames: int = 0


func _init(replay: Replay, preview: Preview) -> void:
	_replay = replay
	_preview = preview
	_replay.seek_finished.connect(_on_seek_finished, CONNECT_DEFERRED)


func is_active() -> bool:
	return _replay.mode == Replay.Mode.REPLAYING and _replay.recording != null


func update() -> void:
	_waited_frames += 1
	if not is_active():
		_target = NO_TICK
		_sought = NO_TICK
		_is_dragged = false
	elif _replay.playback_rate != Replay.Rate.PAUSED:
		_rate = _replay.playback_rate
	_seek_if_free()
	_show_target()


func get_length() -> int:
	return _replay.recording.max_tick


func get_tick_rate() -> int:
	return _replay.recording.get_tick_rate()


func get_tick() -> int:
	return _replay.current_tick if _target == NO_TICK else _target


func get_reached_tick() -> int:
	return _replay.current_tick if _replay.is_seeking() else NO_TICK


func is_running() -> bool:
	return _replay.playback_rate != Replay.Rate.PAUSED and get_tick() < get_length()


func set_running(runs: bool) -> void:
	if runs and get_tick() >= get_length():
		seek(0)
	_replay.playback_rate = _rate if runs else Replay.Rate.PAUSED


func get_speed() -> float:
	return float(_rate) / Replay.Rate.FULL


func set_speed(speed: float) -> void:
	_rate = roundi(speed * Replay.Rate.FULL) as Replay.Rate
	if _replay.playback_rate != Replay.Rate.PAUSED:
		_replay.playback_rate = _rate


func seek(tick: int) -> void:
	_aim(tick, false)


func drag_to(tick: int) -> void:
	_aim(tick, true)


func _aim(tick: int, is_dragged: bool) -> void:
	if _target == NO_TICK:
		_waited_frames = 0
	_target = tick
	_is_dragged = is_dragged
	_show_target()
	_seek_if_free()


# A seek that has yet to pass the target can stop there. Any other is left to end first, so that
# a key which repeats does not start the game over and over.
func _seek_if_free() -> void:
	if _target == NO_TICK or _target == _sought or _is_dragged:
		return
	if not _replay.is_seeking() or _replay.current_tick <= _target:
		_sought = _target
		_replay.seek(_target)


func _on_seek_finished() -> void:
	if _replay.is_seeking():
		return
	if _target == _sought and not _is_dragged:
		_target = NO_TICK
	_sought = NO_TICK
	update()


func _show_target() -> void:
	var is_at_hand: bool = _target - _replay.current_tick in [0, 1] and not _preview.is_showing()
	# The first tick is the earliest that a preview has.
	var tick: int = maxi(_target, 1) if _is_dragged else _target
	if _target == NO_TICK or is_at_hand or not _preview.go_to(tick):
		_preview.set_showing(false)
		return
	var is_quick: bool = _replay.recording.get_scene_path().is_empty()
	var has_waited: bool = _waited_frames > _PATIENCE_FRAMES
	_preview.set_showing(has_waited or not is_quick or _preview.get_missing_names().is_empty())
