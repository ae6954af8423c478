extends RefCounted
## The game's side of `ghost render`: sizes Movie Maker's picture, plays the stretch, and quits.
##
## It is no node, since a replay's checks would take a node for a part of the game.

const MovieView := preload("movie_view.gd")
const ARGUMENT := "--ghost-render="
const WINDOW := "display/window/size/"
const LEAD_IN_SECONDS := 0.3

var _sreplay: Node
## From `ghost render`: the paths `progress`, `result` and `clip`, the ticks `from` and `to`, and
## `tick_rate`, `size`, `speed`, `follow` and `hide_ui`. What was not asked for is null.
var _job: Dictionary
## For `ghost render`: `skipped`, the frames before a replay's stretch, and `has_followed`.
var _result := {}
var _view := MovieView.new()
var _size := Vector2i.ZERO
## The project's own values of the settings that were changed for Movie Maker.
var _changed_settings: Dictionary[String, Variant] = {}
var _player: GhostPlayer
var _frames := 0
var _oversampling := 0.0


## Does nothing unless `ghost render` started the game. Call it while the autoloads are made.
func obey_command_line(sreplay: Node) -> void:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with(ARGUMENT):
			_job = JSON.parse_string(FileAccess.get_file_as_string(argument.trim_prefix(ARGUMENT)))
	if _job.is_empty():
		return
	_sreplay = sreplay
	sreplay.tree_entered.connect(_start, CONNECT_ONE_SHOT)
	if _job.size != null and Engine.get_version_info().hex < 0x040600:
		# Its Movie Maker would write a broken file, or crash.
		push_error("--size needs Godot 4.6. Set the window's size in the project's settings.")
		_job.is_refused = true
	elif _job.size != null:
		_size = Vector2i(_job.size[0], _job.size[1])
		# Movie Maker takes its size from the settings, after the main scene is made and before any
		# node enters the tree. A game's `_init` may read the viewport's, so the overrides are
		# used wherever Movie Maker heeds them.
		var names := ["window_width_override", "window_height_override"]
		if ProjectSettings.get_setting("display/window/stretch/mode") == "viewport":
			names = ["viewport_width", "viewport_height"]
		for axis in 2:
			var setting: String = WINDOW + names[axis]
			_changed_settings[setting] = ProjectSettings.get_setting(setting)
			ProjectSettings.set_setting(setting, _size[axis])


func _start() -> void:
	if _job.has("is_refused"):
		_sreplay.get_tree().quit(2)
		return
	for setting in _changed_settings:
		ProjectSettings.set_setting(setting, _changed_settings[setting])
	if _changed_settings.has(WINDOW + "viewport_width"):
		# The engine has meanwhile given the game's own viewport the video's size.
		_sreplay.get_tree().root.content_scale_size = Vector2i(
			_changed_settings[WINDOW + "viewport_width"],
			_changed_settings[WINDOW + "viewport_height"]
		)
	_sreplay.get_tree().process_frame.connect(_on_frame)
	RenderingServer.frame_pre_draw.connect(_before_drawing)
	if _job.hide_ui:
		_sreplay.get_tree().node_added.connect(_view.note)


func _on_frame() -> void:
	_frames += 1
	if _job.clip != null and _frames == 1:
		_play_clip()
	if _frames % 10 == 1:
		var tick: int = _sreplay.current_tick
		if _player:
			tick = int(_player.get_playback_position() * _job.tick_rate)
		FileAccess.open(_job.progress, FileAccess.WRITE).store_string(str(tick))
	if _player:
		_watch_clip()
	elif _sreplay.mode == _sreplay.Mode.OFF:
		_sreplay.get_tree().quit()
	elif _frames == 1 and _job.from > _get_lead_in():
		_sreplay.seek(int(_job.from) - _get_lead_in())


## A seek is silent and undrawn. The sound and the particles get so many ticks to come back.
func _get_lead_in() -> int:
	return int(_job.tick_rate * LEAD_IN_SECONDS)


## Only just before the drawing has the tick that it shows ended in every kind of replay.
func _watch_replay() -> void:
	var tree := _sreplay.get_tree()
	if _job.to != null and _sreplay.current_tick >= _job.to:
		tree.quit()
	if _result.has("skipped"):
		return
	if _sreplay.current_tick >= _job.from:
		_report("skipped", _frames - 1)
	# Movie Maker writes the frames before the stretch too. Blank ones take the least time and room.
	var mode := RenderingServer.VIEWPORT_UPDATE_WHEN_VISIBLE
	if _sreplay.current_tick < _job.from - _get_lead_in():
		mode = RenderingServer.VIEWPORT_UPDATE_DISABLED
	RenderingServer.viewport_set_update_mode(tree.root.get_viewport_rid(), mode)


func _watch_clip() -> void:
	var end: float = _player.data.duration if _job.to == null else _job.to / _job.tick_rate
	var step: float = _player.get_process_delta_time() * _player.speed_scale
	if not _player.is_playing():
		_sreplay.get_tree().quit(1)
	elif end - _player.get_playback_position() <= 1.01 * step:
		# A clip that reaches its end is hidden, which would make the last frame empty.
		_player.pause()
		print("GhostPlayer: played the clip")
		_sreplay.get_tree().quit()


func _report(key: String, value: Variant) -> void:
	if not _result.has(key):
		_result[key] = value
		FileAccess.open(_job.result, FileAccess.WRITE).store_string(JSON.stringify(_result))


func _before_drawing() -> void:
	if _job.clip == null:
		_watch_replay()
	if _size != Vector2i.ZERO:
		_draw_at_size()
	var level := _player.get_puppet() if _player else _sreplay.get_tree().current_scene
	if level == null or not level.is_inside_tree():
		return
	if _job.hide_ui:
		_view.hide_interface(level.get_viewport())
	var followed := level.get_node_or_null(NodePath(_job.follow)) if _job.follow else null
	if followed != null:
		_report("has_followed", true)
		if _player == null:
			MovieView.follow(followed)


func _play_clip() -> void:
	var tree := _sreplay.get_tree()
	tree.unload_current_scene()
	if _size != Vector2i.ZERO:
		# A clip is drawn in a viewport of its own, which is as sharp as the window is large.
		var shown := tree.root.get_visible_rect().size
		var ratio := Vector2(_size) / shown
		tree.root.content_scale_factor = 1.0
		tree.root.content_scale_size = Vector2i(shown)
		tree.root.content_scale_mode = Window.CONTENT_SCALE_MODE_CANVAS_ITEMS
		tree.root.size = Vector2i((shown * maxf(ratio.x, ratio.y)).round())
	var clip := GhostData.new()
	if clip.load(_job.clip) != OK:
		push_error(clip.get_error_message())
	_player = GhostPlayer.new()
	_player.data = clip
	_player.allowed_paths = ["res://*"]
	_player.process_mode = Node.PROCESS_MODE_ALWAYS
	_player.speed_scale = _job.speed
	# The video's frames need not be the game's ticks.
	_player.callback_mode = GhostPlayer.CALLBACK_IDLE
	if _job.follow != null:
		_player.camera_mode = GhostPlayer.CAMERA_FOLLOW
		_player.camera_target_path = NodePath(_job.follow)
	tree.root.add_child(_player)
	_player.play(_job.from / _job.tick_rate)


## Only the renderer learns of the size. The window and all that the game can ask stay as they were
## recorded, so the replay holds, and the video may be larger than the screen.
func _draw_at_size() -> void:
	var root := _sreplay.get_tree().root
	var stretch := root.get_stretch_transform()
	var own_size := root.get_visible_rect().size * stretch.get_scale()
	var ratio := Vector2(_size) / own_size
	# Movie Maker crops a picture of another shape.
	var zoom := maxf(ratio.x, ratio.y)
	var size := Vector2i((own_size * zoom).round())
	var canvas := (stretch * root.global_canvas_transform).scaled(Vector2(zoom, zoom))
	RenderingServer.viewport_set_size(root.get_viewport_rid(), size.x, size.y)
	RenderingServer.viewport_set_global_canvas_transform(root.get_viewport_rid(), canvas)
	# From Godot 4.5 on, this keeps text sharp.
	var oversampling := stretch.get_scale().x * zoom
	if oversampling != _oversampling:
		_oversampling = oversampling
		root.set(&"oversampling_override", oversampling)
