extends "sreplay_viewer_timeline.gd"
## The run of a [GhostPlayer], for the viewer's bar.

# Keeps a time that is a whole number of ticks from being rounded down to the tick before.
const _ROUNDING: float = 1e-6

var _player: GhostPlayer
# The run whose events are marked, and its duration, which tells when it was loaded anew.
var _marked: Array = []


func _init(player: GhostPlayer) -> void:
	_player = player


func is_active() -> bool:
	if not is_instance_valid(_player) or not _player.is_inside_tree():
		return false
	return _player.data != null and not _player.data.is_empty()


func update() -> void:
	var run: Array = [_player.data.get_instance_id(), _player.data.duration] if is_active() else []
	if run == _marked or run.is_empty():
		return
	_marked = run
	event_ticks = PackedInt64Array()
	event_names = PackedStringArray()
	for event: Dictionary in _player.data.get_events():
		var tick: int = mini(roundi(event.time * get_tick_rate()), get_length())
		if event_ticks.is_empty() or event_ticks[-1] != tick:
			event_ticks.append(tick)
			event_names.append(event.name)


func get_length() -> int:
	return ceili(_player.data.duration * get_tick_rate() - _ROUNDING)


func get_tick() -> int:
	var time: float = _player.get_playback_position()
	return get_length() if time >= _player.data.duration else roundi(time * get_tick_rate())


func is_running() -> bool:
	return _player.is_playing()


func set_running(runs: bool) -> void:
	var time: float = _player.get_playback_position()
	if not runs:
		_player.pause()
	elif _player.speed_scale >= 0.0 and time >= _player.data.duration:
		_player.play()
	else:
		_player.play(time)


func get_speed() -> float:
	return absf(_player.speed_scale)


# A run that the game plays backwards goes on backwards.
func set_speed(speed: float) -> void:
	_player.speed_scale = -speed if _player.speed_scale < 0.0 else speed


func seek(tick: int) -> void:
	_player.seek((tick + _ROUNDING) / get_tick_rate())


func drag_to(tick: int) -> void:
	seek(tick)
