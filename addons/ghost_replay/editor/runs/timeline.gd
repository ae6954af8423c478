@tool
extends Control
## A run from left to right: errors, marks and scenes at the top, prints below, then the input.

## A row was clicked. It is empty for a tick that has none.
signal picked(row: Dictionary)
## The same for a double-click.
signal activated(row: Dictionary)

const Run := preload("run.gd")
## The top and the height of each kind's band, as parts of the whole height.
const BANDS: Dictionary[String, Vector2] = {
	"script error": Vector2(0.0, 1.0),
	"error": Vector2(0.0, 1.0),
	"mark": Vector2(0.0, 0.6),
	"scene": Vector2(0.0, 0.35),
	"warning": Vector2(0.2, 0.35),
	"print": Vector2(0.38, 0.17),
	"input": Vector2(0.62, 0.22),
	"pointer": Vector2(0.87, 0.1),
}
const REACH := 6.0

var run: Run:
	set(value):
		run = value
		cursor = -1
## The tick that is pointed out, or -1.
var cursor := -1:
	set(value):
		cursor = value
		queue_redraw()


func _init() -> void:
	custom_minimum_size.y = 44.0 * EditorInterface.get_editor_scale()
	clip_contents = true


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), get_theme_color(&"dark_color_2", &"Editor"))
	if run == null:
		return
	var font := get_theme_default_font()
	var font_size := int(get_theme_default_font_size() * 0.8)
	var faint := Color(get_theme_color(&"font_color", &"Editor"), 0.45)
	var step := _seconds_between_lines()
	for second in range(step, ceili(float(run.ticks) / run.tick_rate), step):
		var x := _x_of(second * run.tick_rate)
		draw_line(Vector2(x, 0), Vector2(x, size.y), Color(faint, 0.12))
		var corner := Vector2(x + 3, font.get_ascent(font_size))
		draw_string(font, corner, "%d s" % second, HORIZONTAL_ALIGNMENT_LEFT, -1, font_size, faint)
	for row in run.rows:
		var color := get_theme_color(Run.LOOKS[row.kind][1], &"Editor")
		draw_rect(_area_of(row), Color(color, 0.55) if row.has("until") else color)
	if cursor >= 0:
		var x := _x_of(cursor)
		draw_line(Vector2(x, 0), Vector2(x, size.y), Color(faint, 1.0))


func _gui_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	if run and click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT:
		(activated if click.double_click else picked).emit(_row_at(click.position))


func _get_tooltip(at: Vector2) -> String:
	if run == null:
		return ""
	var row := _row_at(at)
	return "Tick %d  %s" % [row.tick, Run.text_of(row) if row.has("kind") else ""]


## The row near a point, by preference an error, or else one that has only the tick.
func _row_at(at: Vector2) -> Dictionary:
	var span := maxf(size.x - 2.0 * REACH, 1.0)
	var found := {"tick": clampi(roundi((at.x - REACH) / span * run.ticks), 0, run.ticks - 1)}
	var nearest := INF
	for row in run.rows:
		var area := _area_of(row)
		var distance := absf(at.x - area.position.x) - (size.x if row.has("number") else 0.0)
		if area.grow_individual(REACH, 0, REACH, 0).has_point(at) and distance < nearest:
			nearest = distance
			found = row
	return found


func _area_of(row: Dictionary) -> Rect2:
	var band := BANDS[row.kind] * size.y
	var left := _x_of(row.tick)
	return Rect2(left - 1.0, band.x, maxf(_x_of(row.get("until", row.tick)) - left, 3.0), band.y)


func _x_of(tick: int) -> float:
	return REACH + (size.x - 2.0 * REACH) * tick / maxi(run.ticks, 1)


func _seconds_between_lines() -> int:
	var least := 70.0 * run.ticks / run.tick_rate / maxf(size.x, 1.0)
	for seconds: int in [1, 2, 5, 10, 30, 60, 300, 600]:
		if seconds >= least:
			return seconds
	return ceili(least / 3600.0) * 3600
