extends CanvasLayer
## The viewer that `--sreplay-play` shows in a window, unless the game has one of its own.

const _VIEWER := preload("sreplay_viewer.tscn")
# Over the game's own layers and under embedded windows.
const _LAYER: int = 1001

var _viewer := _VIEWER.instantiate() as SReplayViewer


func _init() -> void:
	layer = _LAYER
	process_mode = PROCESS_MODE_ALWAYS
	add_child(_viewer)


func _process(_delta: float) -> void:
	var viewers: Array[Node] = get_tree().get_nodes_in_group(SReplayViewer._GROUP)
	if viewers.any(_is_the_games):
		queue_free()


func _is_the_games(viewer: SReplayViewer) -> bool:
	return viewer != _viewer and viewer.player == null
