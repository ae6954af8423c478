@tool
extends EditorPlugin
## Previews the selected [GhostPlayer]: its path in the 2D or 3D view, and a slider under the view.

const Preview := preload("preview.gd")
const PreviewBar := preload("preview_bar.gd")

var _player: GhostPlayer
var _settings := []
var _preview: Preview
var _bar := PreviewBar.new()
var _bar_container := CONTAINER_CANVAS_EDITOR_BOTTOM


func _enter_tree() -> void:
	_bar.hide()
	_bar.time_changed.connect(_on_time_changed)
	add_control_to_container(_bar_container, _bar)


func _exit_tree() -> void:
	_close()
	remove_control_from_container(_bar_container, _bar)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and is_instance_valid(_bar):
		_bar.free()


## No one signal covers selection, edits, undo, tool scripts and a change of scene.
func _process(_delta: float) -> void:
	var player := _selected_player()
	var settings := [] if player == null else Preview.settings_of(player)
	if settings != _settings:
		_settings = settings
		_open(player)


func _open(player: GhostPlayer) -> void:
	var time := _bar.get_time() if is_instance_valid(_player) and player == _player else 0.0
	_close()
	if player == null or player.data == null:
		return
	_player = player
	_preview = Preview.new()
	# Beside the scene and not in it, the preview is seen but cannot be saved, copied or picked.
	EditorInterface.get_edited_scene_root().get_parent().add_child(
		_preview, false, INTERNAL_MODE_BACK
	)
	_preview.show_player(player)
	_move_bar(
		CONTAINER_SPATIAL_EDITOR_BOTTOM if player.data.is_3d() else CONTAINER_CANVAS_EDITOR_BOTTOM
	)
	_bar.open(player.data.duration, time)
	_preview.seek(_bar.get_time())


func _close() -> void:
	if is_instance_valid(_preview):
		_preview.free()
	_preview = null
	_player = null
	_bar.hide()


func _selected_player() -> GhostPlayer:
	var selected := EditorInterface.get_selection().get_selected_nodes()
	if selected.size() != 1 or not selected[0].is_inside_tree():
		return null
	return selected[0] as GhostPlayer


func _move_bar(container: CustomControlContainer) -> void:
	if container != _bar_container:
		remove_control_from_container(_bar_container, _bar)
		_bar_container = container
		add_control_to_container(_bar_container, _bar)


func _on_time_changed(time: float) -> void:
	if is_instance_valid(_preview):
		_preview.seek(time)
