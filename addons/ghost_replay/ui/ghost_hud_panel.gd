extends MarginContainer
## The inside of a [GhostHud]'s panel. From the top: the lap and the place, the clock, the gap, the
## times to beat, the splits, the standings and the notes.

const _LOOK := preload("ghost_hud_look.gd")
const _ROW := preload("ghost_hud_row.gd")

var lap: Label = _ROW.make_figure(_LOOK.FIGURE)
var lap_title: Label = _ROW.make_label(_LOOK.CAPTION)
var place: Label = _ROW.make_figure(_LOOK.FIGURE)
var place_title: Label = _ROW.make_label(_LOOK.CAPTION)
var clock: Label = _ROW.make_figure(_LOOK.TIME)
var warning: Label = _ROW.make_label(_LOOK.WARNING)
## Its [code]time[/code] holds the distance.
var gap := _ROW.new()
var best := _ROW.new()
var to_beat := _ROW.new()
var splits := VBoxContainer.new()
var standings := VBoxContainer.new()
var note: Label = _ROW.make_label(_LOOK.NOTE)

var _column := VBoxContainer.new()
var _look: _LOOK


func _init() -> void:
	add_child(_column)
	var counts := HBoxContainer.new()
	lap.size_flags_horizontal = SIZE_EXPAND_FILL
	for part: Control in [lap_title, lap, place_title, place]:
		counts.add_child(part)
	for part: Control in [_padded(counts), _padded(clock), _padded(warning), gap, best, to_beat]:
		_column.add_child(part)
	for list: VBoxContainer in [splits, standings]:
		list.add_child(HSeparator.new(), false, INTERNAL_MODE_FRONT)
		_column.add_child(list)
	_column.add_child(_padded(note))
	# Beside the gap, the ghost's name stands over the distance.
	var opponent := VBoxContainer.new()
	opponent.size_flags_horizontal = SIZE_EXPAND_FILL
	opponent.alignment = BoxContainer.ALIGNMENT_CENTER
	gap.parts.add_child(opponent)
	for label: Label in [gap.title, gap.time]:
		label.reparent(opponent, false)
	gap.gap.size_flags_vertical = SIZE_SHRINK_CENTER
	gap.gap.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	gap.time.theme_type_variation = _LOOK.NOTE
	for row: _ROW in [gap, best, to_beat]:
		row.title.theme_type_variation = _LOOK.CAPTION
	best.title.uppercase = true
	to_beat.title.uppercase = true
	note.name = "Note"
	for label: Label in [warning, note]:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	for part: Control in [self] + find_children("*", "Control", true, false):
		part.mouse_filter = MOUSE_FILTER_IGNORE


func set_look(look: _LOOK) -> void:
	_look = look
	theme = look.theme
	_column.custom_minimum_size.x = look.width
	# A label that wraps is as tall as a tower until it knows its width.
	for label: Label in [warning, note]:
		label.custom_minimum_size.x = look.width - 2.0 * look.length(0.3)
	for row: _ROW in [gap, best, to_beat] + splits.get_children() + standings.get_children():
		row.set_look(look)
	gap.gap.custom_minimum_size.x *= 1.55


## Gives [param list] so many rows, and returns them.
func get_rows(list: VBoxContainer, count: int) -> Array[Node]:
	while list.get_child_count() > count:
		list.get_child(-1).free()
	while list.get_child_count() < count:
		var row := _ROW.new()
		row.set_look(_look)
		row.time.theme_type_variation = _LOOK.CAPTION
		list.add_child(row)
	list.visible = count > 0
	return list.get_children()


## Call it after the texts have changed, so that an empty line takes no room.
func close_gaps() -> void:
	lap_title.visible = lap.visible
	place_title.visible = place.visible
	(lap.get_parent().get_parent() as Control).visible = lap.visible or place.visible
	for label: Label in [warning, note]:
		(label.get_parent() as Control).visible = label.visible


# Lines up a part with the text of the rows.
func _padded(part: Control) -> Control:
	var row := PanelContainer.new()
	row.theme_type_variation = _LOOK.ROW
	row.add_child(part)
	return row
