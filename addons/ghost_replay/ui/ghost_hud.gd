@icon("../icons/GhostHud.svg")
class_name GhostHud
extends PanelContainer
## Shows a [GhostRace]'s times, the gap and the distance to its ghost, its splits and its standings.
##
## It is themed as a [PanelContainer] of [Label]s. A theme can also set, for the type
## [code]GhostHud[/code], the colours [code]ahead_color[/code], [code]behind_color[/code] and
## [code]note_color[/code], and the font size [code]note_font_size[/code]. All text is translated.

## The units in which the distance is shown.
enum Units {
	METERS,  ## Distances are shown in metres.
	FEET,  ## Distances are shown in feet.
}

const _LAYOUT := preload("ghost_layout.gd")

const _FEET_PER_METER: float = 1.0 / 0.3048
const _NO_VALUE: String = "–"
const _THEME_TYPE: StringName = &"GhostHud"
const _COLORS: Dictionary[StringName, Color] = {
	&"ahead_color": Color(0.45, 0.95, 0.6),
	&"behind_color": Color(1.0, 0.55, 0.5),
	&"note_color": Color(0.8, 0.82, 0.86),
}
const _VOID_REASONS: Dictionary[String, String] = {
	"missed_gate": "missed a gate",
	"no_time": "no time driven",
	"late_start": "recording started late",
	"clock_backwards": "clock error",
	"bad_pose": "position error",
	"target_replaced": "player replaced",
	"buffer_full": "too long",
	"level_changed": "level changed",
	"hitch": "the game stalled",
	"impossible_jump": "impossible jump",
	"teleport": "recovered",
	"penalty": "penalty",
	"pause": "paused",
	"frozen": "player frozen",
	"focus_lost": "left the window",
}

## The race to show.
@export var race: GhostRace:
	set = _set_race
## The units in which the distance is shown.
@export var units: Units = Units.METERS
## How many of the game's units make a metre: 1 in 3D, and the pixels in a metre in 2D. While it
## is 1, a 2D distance is shown in pixels.
@export_range(0.001, 1000.0, 0.001, "or_greater") var units_per_meter: float = 1.0
## Leaves out the distance, the splits and the standings, for small screens.
@export var compact: bool = false
## How many of the latest splits are shown.
@export_range(0, 16) var split_count: int = 3
## How many rows of the standings are shown, around the player's, in a race with rivals.
@export_range(0, 16) var standings_count: int = 6
## Whether the times are labelled UNOFFICIAL.
@export var show_unofficial: bool = true

var _rows := GridContainer.new()
var _lap: Label
var _time: Label
var _best: Label
var _to_beat: Label
var _gap: Label
var _distance: Label
var _splits := GridContainer.new()
var _separator := HSeparator.new()
var _standings := GridContainer.new()
## The physics frame of the last finish, whose row stays into a lap that starts in the same one.
var _finish_frame: int = -1
var _void := Label.new()
var _note := Label.new()


## Returns [param seconds] as [code]1:02.345[/code], or a dash for [constant @GDScript.NAN].
static func format_time(seconds: float) -> String:
	if not is_finite(seconds):
		return _NO_VALUE
	var milliseconds: int = roundi(seconds * 1000.0)
	return "%d:%06.3f" % [floori(milliseconds / 60000.0), (milliseconds % 60000) / 1000.0]


## Returns [param seconds] as [code]+0.25[/code] or [code]-0.25[/code], or a dash for
## [constant @GDScript.NAN].
static func format_gap(seconds: float) -> String:
	if not is_finite(seconds):
		return _NO_VALUE
	return "0.00" if absf(seconds) < 0.005 else "%+.2f" % seconds


func _init() -> void:
	mouse_filter = Control.MOUSE_FILTER_IGNORE
	# The distance has to go when the game pauses.
	process_mode = Node.PROCESS_MODE_ALWAYS
	var margin := MarginContainer.new()
	margin.mouse_filter = Control.MOUSE_FILTER_IGNORE
	for side: String in ["left", "top", "right", "bottom"]:
		margin.add_theme_constant_override("margin_" + side, 8)
	add_child(margin, false, Node.INTERNAL_MODE_FRONT)
	var column := VBoxContainer.new()
	column.mouse_filter = Control.MOUSE_FILTER_IGNORE
	margin.add_child(column)
	_rows.columns = 2
	_splits.columns = 3
	_standings.columns = 3
	_lap = _add_row("Lap")
	_time = _add_row("Time")
	_best = _add_row("Best")
	_to_beat = _add_row("To beat")
	_gap = _add_row("Gap")
	_distance = _add_row("Distance")
	_void.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	var parts: Dictionary[String, Control] = {
		"Rows": _rows,
		"Splits": _splits,
		"Separator": _separator,
		"Standings": _standings,
		"Void": _void,
		"Note": _note
	}
	for part_name: String in parts:
		parts[part_name].name = part_name
		parts[part_name].mouse_filter = Control.MOUSE_FILTER_IGNORE
		column.add_child(parts[part_name])
	for grid: GridContainer in [_rows, _splits, _standings]:
		grid.add_theme_constant_override(&"h_separation", 12)


func _ready() -> void:
	_LAYOUT.add(self)


func _process(_delta: float) -> void:
	if not is_visible_in_tree():
		return
	var has_race: bool = is_instance_valid(race)
	var standings: Array[Dictionary] = []
	if has_race:
		standings = race.get_standings()
		_lap.text = "%d / %d" % [race.get_current_lap(), race.lap_count]
	var ghost: Dictionary = _find_ghost(standings)
	var best: float = race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST) if has_race else NAN
	var has_rivals: bool = standings.size() > (1 if ghost.is_empty() else 2)
	_show_row(_lap, has_race and race.lap_count > 1)
	_time.text = format_time(race.get_total_time() if has_race else NAN)
	_best.text = format_time(best)
	_show_time_to_beat(best, ghost)
	_show_gap(_gap, ghost.get("gap", NAN) as float)
	var is_named: bool = not ghost.is_empty() and ghost.name != "Best"
	var shows_gap: bool = not (ghost.is_empty() and has_rivals)
	_show_row(_gap, shows_gap, tr("Gap to %s") % tr(ghost.name as String) if is_named else "")
	_distance.text = _format_distance(race.get_distance() if has_race else NAN)
	_show_row(_distance, shows_gap and not compact)
	_standings.visible = has_rivals and not compact
	_separator.visible = _standings.visible
	if _standings.visible:
		_show_standings(standings)
	_splits.visible = not compact and _splits.get_child_count() > 0
	var reason: String = race.get_void_reason() if has_race else ""
	_void.visible = not reason.is_empty()
	var cause: String = _VOID_REASONS.get(reason, reason)
	_void.text = tr("Lap void: %s") % tr(cause)
	_note.text = " · ".join(_get_notes() if has_race else PackedStringArray())
	_note.visible = not _note.text.is_empty()


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_paint(_void, &"behind_color")
		_paint(_note, &"note_color")
		var note_size: int = roundi(get_theme_font_size(&"font_size", &"Label") * 0.75)
		if get_theme_font_size(&"note_font_size", _THEME_TYPE) != get_theme_default_font_size():
			note_size = get_theme_font_size(&"note_font_size", _THEME_TYPE)
		_note.add_theme_font_size_override(&"font_size", note_size)


func _set_race(value: GhostRace) -> void:
	if is_instance_valid(race):
		race.lap_started.disconnect(_on_lap_started)
		race.lap_finished.disconnect(_on_lap_finished)
		race.gate_passed.disconnect(_on_gate_passed)
	race = value
	_keep_splits(0)
	if is_instance_valid(race):
		race.lap_started.connect(_on_lap_started)
		race.lap_finished.connect(_on_lap_finished)
		race.gate_passed.connect(_on_gate_passed)


func _add_row(title: String) -> Label:
	_add_cell(_rows, title, false)
	var value: Label = _add_cell(_rows, _NO_VALUE, true)
	value.name = title
	return value


func _add_cell(grid: GridContainer, cell_text: String, is_number: bool) -> Label:
	var label := Label.new()
	label.text = cell_text
	if is_number:
		label.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
		label.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	grid.add_child(label)
	return label


func _show_row(value: Label, shown: bool, title: String = "") -> void:
	var heading := _rows.get_child(value.get_index() - 1) as Label
	value.visible = shown
	heading.visible = shown
	heading.text = title if title else String(value.name)


## The time to beat is the next medal's, or else that of a ghost other than the player's best.
func _show_time_to_beat(best: float, ghost: Dictionary) -> void:
	var title: String = ""
	var time: float = ghost.get("time", NAN) if ghost.get("time", NAN) != best else NAN
	var medals: Dictionary = race.get_medal_times() if is_instance_valid(race) else {}
	for medal: String in medals:
		if not best <= medals[medal]:
			title = tr("To beat: %s") % tr(medal)
			time = medals[medal]
	_to_beat.text = format_time(time)
	_show_row(_to_beat, not is_nan(time), title)


func _show_standings(standings: Array[Dictionary]) -> void:
	var count: int = mini(standings_count, standings.size())
	var player: int = standings.find_custom(func(row: Dictionary) -> bool: return row.is_player)
	var first: int = clampi(player - (count >> 1), 0, standings.size() - count)
	while _standings.get_child_count() > count * _standings.columns:
		_standings.get_child(-1).free()
	while _standings.get_child_count() < count * _standings.columns:
		var column: int = _standings.get_child_count() % _standings.columns
		_add_cell(_standings, "", column == 2)
	for index: int in count:
		var row: Dictionary = standings[first + index]
		var cells: Array[Node] = _standings.get_children().slice(index * _standings.columns)
		(cells[0] as Label).text = str(row.place)
		(cells[1] as Label).text = row.name
		(cells[1] as Label).self_modulate = (row.color as Color).clamp().lightened(0.25)
		if row.is_player:
			(cells[2] as Label).text = ""
		else:
			_show_gap(cells[2] as Label, row.gap as float)


## The row of the ghost that the race's source chose, or an empty dictionary.
func _find_ghost(standings: Array[Dictionary]) -> Dictionary:
	for row: Dictionary in standings:
		if not row.is_player and not row.is_rival:
			return row
	return {}


func _on_lap_started() -> void:
	_keep_splits(1 if _finish_frame == Engine.get_physics_frames() else 0)


func _on_lap_finished(time: float, _is_best: bool) -> void:
	_finish_frame = Engine.get_physics_frames()
	var standings: Array[Dictionary] = race.get_standings()
	var ghost: Dictionary = _find_ghost(standings)
	# With no ghost but rivals, the difference is to the first of them.
	if ghost.is_empty() and standings.size() > 1:
		ghost = standings[1 if standings[0].is_player else 0]
	var title: String = tr("Finish")
	if race.lap_count > 1:
		title = tr("Lap %d") % (race.get_current_lap() - int(race.is_running()))
	_add_split(title, time, ghost.get("gap", NAN) as float)


func _on_gate_passed(index: int, time: float, gap: float) -> void:
	_add_split(tr("Gate %d") % (index + 1), time, gap)


func _add_split(title: String, time: float, gap: float) -> void:
	_add_cell(_splits, title, false)
	_add_cell(_splits, format_time(time), true)
	_show_gap(_add_cell(_splits, "", true), gap)
	_keep_splits(split_count)


func _keep_splits(count: int) -> void:
	while _splits.get_child_count() > count * _splits.columns:
		_splits.get_child(0).free()


func _show_gap(label: Label, gap: float) -> void:
	var shown: String = format_gap(gap)
	if shown == label.text:
		return
	label.text = shown
	if shown.begins_with("+") or shown.begins_with("-"):
		_paint(label, &"behind_color" if gap > 0.0 else &"ahead_color")
	else:
		label.remove_theme_color_override(&"font_color")


func _paint(label: Label, color_name: StringName) -> void:
	var color: Color = _COLORS[color_name]
	if has_theme_color(color_name, _THEME_TYPE):
		color = get_theme_color(color_name, _THEME_TYPE)
	label.add_theme_color_override(&"font_color", color)


func _format_distance(distance: float) -> String:
	if is_nan(distance):
		return _NO_VALUE
	if not race._is_3d() and units_per_meter == 1.0:
		return tr("%.0f px") % distance
	var meters: float = distance / units_per_meter
	if units == Units.FEET:
		return tr("%.0f ft") % (meters * _FEET_PER_METER)
	return tr("%.1f m") % meters


func _get_notes() -> PackedStringArray:
	var notes := PackedStringArray()
	if show_unofficial:
		notes.append(tr("UNOFFICIAL"))
	if not race.persist_best:
		notes.append(tr("RUN ONLY"))
	if race.is_ghost_outdated(race.source):
		notes.append(tr("OUTDATED GHOST"))
	return notes
