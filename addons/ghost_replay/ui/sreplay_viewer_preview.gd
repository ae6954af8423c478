extends Node
## Keeps clips of what a replay has played, and shows any tick of them at once, over the game.
##
## A replay gets to an earlier tick by running the game again, which can take many seconds.

const Replay := preload("../sreplay.gd")
# Over the game's own layers and under embedded windows. The viewer's layer is put just above.
const _LAYER: int = 1000
const _FIRST_PRIORITY: int = -(1 << 31)
# At 60 ticks a second, a quarter of an hour in one clip and an hour in all.
const _MOST_TICKS_IN_A_CLIP: int = 54_000
const _MOST_TICKS: int = 216_000
# Keeps a sum of deltas from being rounded down to the tick before.
const _ROUNDING: float = 1e-5


## The ticks that were played in one go, in one scene.
class Stretch:
	var first_tick: int
	## For each tick, its time in the clip. They differ by more or less if the game changed its pace.
	var times: PackedFloat64Array = [0.0]
	## Null while it is being recorded.
	var clip: GhostData
	## Held so that the first preview need not load it.
	var scene: PackedScene

	func has(tick: int) -> bool:
		return tick >= first_tick and tick < first_tick + times.size()


## Null records nothing and forgets all.
var replay: Replay

var _recorder := GhostRecorder.new()
var _player := GhostPlayer.new()
var _stretches: Array[Stretch] = []
# The one that is being recorded, its scene, and the seconds that its recorder has counted.
var _open: Stretch
var _open_scene_id: int = 0
var _seconds: float = 0.0
var _recording_id: int = 0
var _last_tick: int = 0
# A scene that cannot be recorded is not tried again on every tick.
var _failed_scene_id: int = 0
var _raised_layer: CanvasLayer
var _own_layer: int = 0


func _init() -> void:
	process_physics_priority = _FIRST_PRIORITY
	_recorder.scope = GhostRecorder.SCOPE_SCENE
	_recorder._use_for_preview()
	_player._use_for_preview()
	_player.callback_mode = GhostPlayer.CALLBACK_MANUAL
	_player.end_behavior = GhostPlayer.END_HOLD
	_player.allowed_paths = ["res://*"]
	_player.ghost_visible = false
	add_child(_recorder)
	add_child(_player)


func _exit_tree() -> void:
	_forget()


# It runs before all else in a tick, when the game is as the last tick and its frame left it.
func _physics_process(delta: float) -> void:
	var is_replaying: bool = replay != null and replay.mode == Replay.Mode.REPLAYING
	var id: int = replay.recording.get_instance_id() if is_replaying and replay.recording else 0
	if id != _recording_id:
		_forget()
		_recording_id = id
	if id != 0 and replay.current_tick != _last_tick:
		_note_tick(replay.current_tick)
	_seconds += delta


## Makes ready the picture of [param tick], and returns whether there is one.
func go_to(tick: int) -> bool:
	var stretch: Stretch = _stretch_with(tick)
	if stretch != null and stretch == _open:
		_close()
	if stretch == null or stretch.clip == null:
		return false
	var time: float = stretch.times[tick - stretch.first_tick] + _ROUNDING
	if _player.data != stretch.clip:
		_player.stop()
		_player.data = stretch.clip
	elif is_equal_approx(_player.get_playback_position() - time, 0.0):
		return true
	_player.seek(time)
	return _player.get_puppet() != null


func is_showing() -> bool:
	return _player.ghost_visible


## Covers the game with the picture of [method go_to], or uncovers it.
func set_showing(shows: bool) -> void:
	_player.ghost_visible = shows
	if shows:
		(_player.get_puppet().get_viewport().get_parent() as CanvasLayer).layer = _LAYER
	if shows and _raised_layer == null:
		_raised_layer = (get_parent() as CanvasItem).get_canvas_layer_node()
		_own_layer = _raised_layer.layer
		_raised_layer.layer = maxi(_own_layer, _LAYER + 1)
	elif not shows and _raised_layer != null:
		_raised_layer.layer = _own_layer
		_raised_layer = null


## What the picture lacks of the game's own.
func get_missing_names() -> PackedStringArray:
	return _player.get_missing_names()


func _note_tick(tick: int) -> void:
	var scene: Node = get_tree().current_scene
	var scene_id: int = scene.get_instance_id() if scene else 0
	# After a jump, the game may not be where the tick says until it has run one.
	var is_new: bool = tick == _last_tick + 1 and _stretch_with(tick) == null
	_last_tick = tick
	if _open != null:
		var goes_on: bool = is_new and scene_id == _open_scene_id
		if goes_on and not _recorder.is_recording():
			_failed_scene_id = scene_id
		elif goes_on and _open.times.size() < _MOST_TICKS_IN_A_CLIP:
			_open.times.append(_seconds)
			return
		_close()
	if is_new and scene != null and scene_id != _failed_scene_id:
		_begin(tick, scene)


func _begin(tick: int, scene: Node) -> void:
	_open = Stretch.new()
	_open.first_tick = tick
	if ResourceLoader.exists(scene.scene_file_path):
		_open.scene = load(scene.scene_file_path)
	_open_scene_id = scene.get_instance_id()
	_seconds = 0.0
	_stretches.append(_open)
	_recorder.target_path = scene.get_path()
	_recorder.start()


func _close() -> void:
	_open.clip = _recorder.stop()
	_open = null
	var kept: int = 0
	for index: int in range(_stretches.size() - 1, -1, -1):
		kept += _stretches[index].times.size()
		if kept > _MOST_TICKS:
			_stretches.remove_at(index)


func _stretch_with(tick: int) -> Stretch:
	for stretch: Stretch in _stretches:
		if stretch.has(tick):
			return stretch
	return null


func _forget() -> void:
	set_showing(false)
	_recorder.cancel()
	_player.data = null
	_open = null
	_stretches.clear()
	_last_tick = 0
