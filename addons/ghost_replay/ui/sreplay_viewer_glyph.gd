extends Button
## A button of the replay viewer. It draws its symbol in the theme's font colour, so that it needs
## neither an image nor a font that has the symbol, unless the theme has an icon of that name.

const _BAR: Array[Vector2] = [
	Vector2(-1.5, -6), Vector2(1.5, -6), Vector2(1.5, 6), Vector2(-1.5, 6)
]
const _ARROW: Array[Vector2] = [Vector2(-4, -6), Vector2(5, 0), Vector2(-4, 6)]
const _THEME_TYPE: StringName = &"SReplayViewer"

## The symbol, and the name of the theme's icon that replaces it.
@export var symbol: StringName:
	set(value):
		if symbol != value:
			symbol = value
			_refresh()


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_refresh()


func _draw() -> void:
	if icon != null:
		return
	match symbol:
		&"play":
			_part(_ARROW, 1.0, 0.0, 1.2)
		&"pause":
			_part(_BAR, -3.0)
			_part(_BAR, 3.0)
		&"restart":
			_part(_BAR, -7.0)
			_part(_ARROW, -1.0, PI)
			_part(_ARROW, 6.0, PI)
		&"step_back":
			_part(_ARROW, -2.0, PI)
			_part(_BAR, 5.5)
		&"step_forward":
			_part(_BAR, -5.5)
			_part(_ARROW, 2.0)
		&"close":
			_part(_BAR, 0.0, PI / 4.0, 1.2)
			_part(_BAR, 0.0, -PI / 4.0, 1.2)


func _refresh() -> void:
	if not is_inside_tree():
		return
	var is_themed: bool = has_theme_icon(symbol, _THEME_TYPE)
	icon = get_theme_icon(symbol, _THEME_TYPE) if is_themed else null
	var height: float = get_theme_font_size(&"font_size") * 2.0
	custom_minimum_size = Vector2(height * 1.25, height)
	queue_redraw()


func _part(shape: Array[Vector2], shift: float, angle: float = 0.0, zoom: float = 1.0) -> void:
	var unit: float = get_theme_font_size(&"font_size") / 16.0
	var center: Vector2 = size / 2.0 + Vector2(shift * unit, 0.0)
	var place := Transform2D(angle, Vector2.ONE * unit * zoom, 0.0, center)
	var color: Color = get_theme_color(&"font_disabled_color" if disabled else &"font_color")
	draw_colored_polygon(place * PackedVector2Array(shape), color)
