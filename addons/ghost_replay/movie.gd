extends RefCounted
## The game's side of `ghost render`: sizes Movie Maker's picture, tells of progress, and quits.
##
## It is no node, since a replay's checks would take a node for a part of the game.

const ARGUMENT := "--ghost-render="
const WINDOW := "display/window/size/"

var _sreplay: Node
## From `ghost render`: the paths `progress` and `clip`, and `size`. The last two may be null.
var _job: Dictionary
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
	if _job.size != null:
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
	for setting in _changed_settings:
		ProjectSettings.set_setting(setting, _changed_settings[setting])
	if _changed_settings.has(WINDOW + "viewport_width"):
		# The engine has meanwhile given the game's own viewport the video's size.
		_sreplay.get_tree().root.content_scale_size = Vector2i(
			_changed_settings[WINDOW + "viewport_width"],
			_changed_settings[WINDOW + "viewport_height"]
		)
	_sreplay.get_tree().process_frame.connect(_on_frame)
	if _size != Vector2i.ZERO:
		RenderingServer.frame_pre_draw.connect(_draw_at_size)


func _on_frame() -> void:
	_frames += 1
	if _job.clip != null and _frames == 1:
		_play_clip()
	if _frames % 10 == 1:
		var file := FileAccess.open(_job.progress, FileAccess.WRITE)
		file.store_string(str(_frames if _player else _sreplay.current_tick))
	if _player == null:
		if _sreplay.mode == _sreplay.Mode.OFF:
			_sreplay.get_tree().quit()
	elif not _player.is_playing():
		_sreplay.get_tree().quit(1)
	elif (
		_player.data.duration - _player.get_playback_position()
		<= 1.01 * _player.get_process_delta_time()
	):
		# A clip that reaches its end is hidden, which would make the last frame empty.
		_player.pause()
		print("GhostPlayer: played the clip")
		_sreplay.get_tree().quit()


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
	tree.root.add_child(_player)
	_player.play()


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
