extends Control
## Draws on the viewer's scrubber: a run's events, a desync, and how far a seek has come.

const _TIMELINE := preload("sreplay_viewer_timeline.gd")
const _SCALE := preload("ghost_scale.gd")
const _NO_TICK: int = _TIMELINE.NO_TICK
const _THEME_TYPE: StringName = &"SReplayViewer"
const _COLORS: Dictionary[StringName, Color] = {
	&"desync_color": Color(1.0, 0.42, 0.38),
	&"event_color": Color(1.0, 0.82, 0.25),
	&"seek_color": Color(0.4, 0.75, 1.0),
}

var _event_ticks := PackedInt64Array()
var _desync_tick: int = _NO_TICK
var _reached_tick: int = _NO_TICK
var _length: int = 0


## [param reached_tick] is where a seek that is under way has come to.
func show_marks(event_ticks: PackedInt64Array, desync_tick: int, reached_tick: int) -> void:
	var length := int((get_parent() as Range).max_value)
	var is_same: bool = event_ticks == _event_ticks and length == _length
	if is_same and desync_tick == _desync_tick and reached_tick == _reached_tick:
		return
	_event_ticks = event_ticks
	_desync_tick = desync_tick
	_reached_tick = reached_tick
	_length = length
	queue_redraw()


func _draw() -> void:
	var unit: float = get_theme_font_size(&"font_size") / _SCALE.NOMINAL_SIZE
	var last_x: float = -INF
	for tick: int in _event_ticks:
		# A run may have thousands, and those that would touch are drawn as one.
		if _get_x(tick) - last_x >= 3.0 * unit:
			last_x = _get_x(tick)
			_draw_pin(last_x, 4.0 * unit, _get_color(&"event_color"))
	if _reached_tick != _NO_TICK:
		var done := Vector2(_get_x(_reached_tick) - _get_x(0), 4.0 * unit)
		draw_rect(
			Rect2(Vector2(_get_x(0), (size.y - done.y) / 2.0), done), _get_color(&"seek_color")
		)
	if _desync_tick != _NO_TICK:
		var x: float = _get_x(_desync_tick)
		draw_rect(
			Rect2(x - unit, unit, 2.0 * unit, size.y - 2.0 * unit), _get_color(&"desync_color")
		)
		_draw_pin(x, 6.0 * unit, _get_color(&"desync_color"))


func _draw_pin(x: float, half_width: float, color: Color) -> void:
	var tip := Vector2(x, 1.5 * half_width)
	draw_colored_polygon([Vector2(x - half_width, 0.0), Vector2(x + half_width, 0.0), tip], color)


func _get_x(tick: int) -> float:
	var grabber: float = (get_parent() as Control).get_theme_icon(&"grabber").get_width()
	return lerpf(grabber / 2.0, size.x - grabber / 2.0, tick / maxf(_length, 1.0))


func _get_color(color_name: StringName) -> Color:
	var is_themed: bool = has_theme_color(color_name, _THEME_TYPE)
	return get_theme_color(color_name, _THEME_TYPE) if is_themed else _COLORS[color_name]
