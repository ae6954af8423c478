@icon("../icons/GhostHud.svg")
class_name GhostHud
extends PanelContainer
## Shows a [GhostRace]'s clock, gap, splits and standings, and calls out a new best or a medal.
##
## It takes its panel from the theme's [PanelContainer], and its font and colour from [Label]. A
## theme can also set, for the type [code]GhostHud[/code], the colours [code]ahead_color[/code],
## [code]behind_color[/code], [code]best_color[/code], [code]note_color[/code] and one for each
## medal, such as [code]gold_color[/code]; the font [code]time_font[/code]; and the font sizes
## [code]time_font_size[/code] and [code]note_font_size[/code]. Its own words and the names of
## medals are translated, and a player's name is not.

## The units in which the distance is shown.
enum Units {
	METERS,  ## Distances are shown in metres.
	FEET,  ## Distances are shown in feet.
}

const _CALLOUT := preload("ghost_hud_callout.gd")
const _LAYOUT := preload("ghost_layout.gd")
const _LOOK := preload("ghost_hud_look.gd")
const _PANEL := preload("ghost_hud_panel.gd")
const _ROW := preload("ghost_hud_row.gd")
const _SCALE := preload("ghost_scale.gd")

const _FEET_PER_METER: float = 1.0 / 0.3048
const _NO_VALUE: String = "–"
# All but the clock changes this often. Faster digits could not be read, and would cost more.
const _REFRESH_SECONDS: float = 0.2
# The panel keeps within this part of the view's height, and in an upright view, where it reaches
# over the middle, within less. The lines above the lists take the room of so many of their rows.
const _MOST_HEIGHT: float = 0.6
const _MOST_UPRIGHT_HEIGHT: float = 0.32
const _HEAD_ROWS: int = 8
# The player and a neighbour on each side.
const _FEWEST_ROWS: int = 3


## A gate or a lap that was passed.
class _Split:
	## A key for [method Object.tr], into which [member number] goes unless it is 0.
	var title: String
	var number: int
	var time: float
	var gap: float


## The race to show.
@export var race: GhostRace:
	set = _set_race
## The units in which the distance is shown.
@export var units: Units = Units.METERS
## How many of the game's units make a metre: 1 in 3D, and the pixels in a metre in 2D. While it
## is 1, a 2D distance is shown in pixels.
@export_range(0.001, 1000.0, 0.001, "or_greater") var units_per_meter: float = 1.0
## Leaves out the distance, the splits and the standings.
@export var compact: bool = false
## How many of the latest splits are shown, if the view has room for them.
@export_range(0, 16) var split_count: int = 3
## How many rows of the standings are shown around the player's, if the view has room for them.
@export_range(0, 16) var standings_count: int = 6
## Whether the times are labelled UNOFFICIAL.
@export var show_unofficial: bool = true
## Whether a split, a finish, a new best and a medal also show for a moment at the top of the view.
@export var show_callouts: bool = true
## Whether the text grows or shrinks when the theme's size is too small or too large for the view.
@export var fit_to_view: bool = true:
	set(value):
		fit_to_view = value
		_forget_look()

var _panel := _PANEL.new()
var _callout := _CALLOUT.new()
# Null when the theme or the view has changed.
var _look: _LOOK
var _splits: Array[_Split] = []
# Whether a lap was finished since the last start, and whether that was in this very tick.
var _is_after_finish: bool = false
var _is_in_finish_tick: bool = false
var _level_id: String
var _shown_time: float = NAN
var _shown_state: Array = []
var _seconds_to_refresh: float = 0.0


## Returns [param seconds] as [code]1:02.345[/code], or a dash for [constant @GDScript.NAN].
static func format_time(seconds: float) -> String:
	if not is_finite(seconds):
		return _NO_VALUE
	var milliseconds: int = roundi(absf(seconds) * 1000.0)
	var prefix: String = "-" if seconds < 0.0 and milliseconds > 0 else ""
	return "%s%d:%06.3f" % [prefix, floori(milliseconds / 60000.0), (milliseconds % 60000) / 1000.0]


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
	for part: Control in [_panel, _callout]:
		# What is ours is translated here, so that a player's name never is.
		part.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
		add_child(part, false, Node.INTERNAL_MODE_FRONT)


func _process(delta: float) -> void:
	if not is_visible_in_tree():
		_callout.dismiss()
		_shown_state = []
		return
	var has_race: bool = is_instance_valid(race)
	var time: float = race.get_total_time() if has_race else NAN
	var state: Array = [get_tree().paused, compact, units]
	if has_race:
		state.append_array([race.is_running(), race.level_id])
	_seconds_to_refresh -= delta
	if _look == null or _seconds_to_refresh <= 0.0 or state != _shown_state or time < _shown_time:
		_shown_state = state
		_refresh()
	if time != _shown_time:
		_shown_time = time
		_panel.clock.text = format_time(time)
	_callout.advance(delta)


func _draw() -> void:
	if _look != null and _look.backing != null:
		draw_style_box(_look.backing, Rect2(Vector2.ZERO, size))


# A script that extends this one cannot replace `_notification`, as it could `_ready`.
func _notification(what: int) -> void:
	_LAYOUT.notify(self, what)
	match what:
		NOTIFICATION_ENTER_TREE:
			get_viewport().size_changed.connect(_forget_look)
		NOTIFICATION_EXIT_TREE:
			get_viewport().size_changed.disconnect(_forget_look)
		NOTIFICATION_THEME_CHANGED, NOTIFICATION_TRANSLATION_CHANGED:
			_forget_look()


func _set_race(value: GhostRace) -> void:
	var handlers: Dictionary[StringName, Callable] = {
		&"lap_started": _on_lap_started,
		&"lap_finished": _on_lap_finished,
		&"race_finished": _on_race_finished,
		&"lap_invalidated": _on_lap_invalidated,
		&"gate_passed": _on_gate_passed,
		&"ghosts_changed": _refresh_soon,
	}
	for signal_name: StringName in handlers:
		if is_instance_valid(race):
			race.disconnect(signal_name, handlers[signal_name])
		if is_instance_valid(value):
			value.connect(signal_name, handlers[signal_name])
	race = value
	_forget_run()


func _forget_look() -> void:
	_look = null


func _forget_run() -> void:
	_splits.clear()
	_callout.dismiss()
	_refresh_soon()


func _refresh_soon() -> void:
	_seconds_to_refresh = 0.0


func _make_look() -> void:
	var own_size: int = get_theme_font_size(&"font_size", &"Label")
	_look = _LOOK.new(self, _SCALE.fit(self, &"Label") if fit_to_view else own_size)
	_panel.set_look(_look)
	_callout.set_look(_look)
	_LAYOUT.request(self)
	_refresh_soon()
	queue_redraw()


func _refresh() -> void:
	if _look == null:
		_make_look()
	_seconds_to_refresh = _REFRESH_SECONDS
	var has_race: bool = is_instance_valid(race)
	var standings: Array[Dictionary] = []
	if has_race:
		standings = race.get_standings()
	# A reset, another level and an abandoned run have no signal.
	if not has_race or not (race.is_running() or _has_finished()):
		_splits.clear()
		_callout.dismiss()
	var own: int = _find_player(standings)
	var has_rivals: bool = standings.any(func(row: Dictionary) -> bool: return row.is_rival)
	var lap_count: int = race.lap_count if has_race else 0
	_panel.lap_title.text = tr("Lap")
	_panel.place_title.text = tr("Place")
	_show_count(_panel.lap, race.get_current_lap() if lap_count > 1 else 0, lap_count)
	var shows_place: bool = has_rivals and (compact or not _is_small())
	_show_count(_panel.place, own + 1 if shows_place else 0, standings.size())
	var opponent: Dictionary = _find_opponent(standings)
	_show_opponent(opponent)
	_show_targets(opponent)
	var room: int = 0 if compact else _count_free_rows()
	var count: int = mini(mini(standings_count, standings.size()), room) if has_rivals else 0
	var first: int = clampi(own - (count >> 1), 0, standings.size() - count)
	_show_standings(standings.slice(first, first + count))
	_show_splits(mini(mini(split_count, _splits.size()), room - count))
	_show_notes()
	_panel.close_gaps()


# In a small wide view, such as pixel art's, the whole panel would cover the player.
func _is_small() -> bool:
	var view: Vector2 = get_viewport_rect().size
	return fit_to_view and _look.is_crowded and view.x > view.y


func _count_free_rows() -> int:
	var view: Vector2 = get_viewport_rect().size
	var height: float = view.y * (_MOST_HEIGHT if view.x > view.y else _MOST_UPRIGHT_HEIGHT)
	var rows: int = 0 if _is_small() else floori(height / _look.row_height) - _HEAD_ROWS
	return maxi(rows, _FEWEST_ROWS)


# Whether the clock stands at the last finish.
func _has_finished() -> bool:
	return _is_after_finish and race.get_total_time() > 0.0 and race.level_id == _level_id


func _show_count(label: Label, number: int, total: int) -> void:
	_ROW.show_text(label, "%d/%d" % [number, total] if number > 0 else "")


func _show_opponent(opponent: Dictionary) -> void:
	_panel.gap.visible = not opponent.is_empty()
	if opponent.is_empty():
		return
	_ROW.show_gap(_panel.gap.gap, format_gap(opponent.gap as float), _LOOK.CHIPS)
	_panel.gap.title.text = tr("vs %s") % _get_name(opponent)
	_ROW.show_text(
		_panel.gap.time, "" if compact or _is_small() or opponent.is_rival else _format_distance()
	)


# The time to beat is the next medal's, or else that of a ghost other than the player's best.
func _show_targets(opponent: Dictionary) -> void:
	var has_race: bool = is_instance_valid(race)
	var best: float = race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST) if has_race else NAN
	_panel.best.visible = not is_nan(best)
	_panel.best.title.text = tr("Best")
	_ROW.show_text(_panel.best.time, format_time(best))
	var title: String = tr("To beat")
	var color := Color.TRANSPARENT
	var time: float = NAN if opponent.get("is_rival", true) else opponent.time
	var medals: Dictionary = race.get_medal_times() if has_race else {}
	var is_current: bool = has_race and not race.is_ghost_outdated(GhostRace.SOURCE_PERSONAL_BEST)
	var held: String = race.get_medal(best) if is_current else ""
	for medal: String in medals:
		if medal == held:
			break
		title = tr(medal)
		color = _look.medal_color(medal)
		time = medals[medal]
	_panel.to_beat.visible = not is_nan(time) and time != best
	_panel.to_beat.title.text = title
	_panel.to_beat.show_mark(color)
	_ROW.show_text(_panel.to_beat.time, format_time(time))
	if _is_small() and _panel.to_beat.visible:
		_panel.best.hide()


func _show_standings(standings: Array[Dictionary]) -> void:
	var rows: Array[Node] = _panel.get_rows(_panel.standings, standings.size())
	for index: int in rows.size():
		var row := rows[index] as _ROW
		var standing: Dictionary = standings[index]
		_ROW.show_text(row.place, str(standing.place))
		row.title.text = _get_name(standing)
		row.show_mark((standing.color as Color).clamp())
		row.set_highlighted(standing.is_player as bool)
		var gap: String = "" if standing.is_player else _format_known_gap(standing.gap as float)
		_ROW.show_gap(row.gap, tr("Void") if standing.get("is_void", false) else gap, _LOOK.GAPS)


func _show_splits(count: int) -> void:
	var rows: Array[Node] = _panel.get_rows(_panel.splits, count)
	for index: int in count:
		var row := rows[index] as _ROW
		var split: _Split = _splits[index - count]
		row.title.text = _get_title(split)
		var has_room: bool = is_nan(split.gap) or not _is_small()
		_ROW.show_text(row.time, format_time(split.time) if has_room else "")
		_ROW.show_gap(row.gap, _format_known_gap(split.gap), _LOOK.GAPS)


func _show_notes() -> void:
	var has_race: bool = is_instance_valid(race)
	var cause: String = race.get_void_description() if has_race else ""
	_ROW.show_text(_panel.warning, tr("Lap void: %s") % tr(cause) if cause else "")
	var clock_look: StringName = _LOOK.VOID_TIME if cause else _LOOK.TIME
	if _panel.clock.theme_type_variation != clock_look:
		_panel.clock.theme_type_variation = clock_look
	var notes := PackedStringArray()
	if has_race and show_unofficial:
		notes.append(_explain("UNOFFICIAL", "time not verified"))
	if has_race and not race.persist_best:
		notes.append(_explain("RUN ONLY", "not saved"))
	if has_race and race.is_ghost_outdated(race.get_running_source()):
		notes.append(_explain("OUTDATED GHOST", "the level has changed"))
	_ROW.show_text(_panel.note, "\n".join(notes))


func _explain(note: String, meaning: String) -> String:
	return tr(note) if _is_small() else "%s: %s" % [tr(note), tr(meaning)]


func _find_player(standings: Array[Dictionary]) -> int:
	return standings.find_custom(func(row: Dictionary) -> bool: return row.is_player)


# The row of the ghost that the race's source chose, or else of the rival just ahead of the player
# or just behind the leading player. It is empty if the player is alone.
func _find_opponent(standings: Array[Dictionary]) -> Dictionary:
	for row: Dictionary in standings:
		if not row.is_player and not row.is_rival:
			return row
	if standings.size() < 2:
		return {}
	var own: int = _find_player(standings)
	return standings[own - 1 if own > 0 else 1]


func _get_name(standing: Dictionary) -> String:
	return tr(standing.name as String) if standing.is_stock_name else standing.name


func _get_title(split: _Split) -> String:
	return tr(split.title) % split.number if split.number > 0 else tr(split.title)


func _on_lap_started() -> void:
	_level_id = race.level_id
	# The split of a finish stays into a lap that starts with it.
	if _is_in_finish_tick:
		_splits = _splits.slice(-1)
		_refresh_soon()
	else:
		_forget_run()
	_is_after_finish = false


func _on_gate_passed(index: int, time: float, gap: float) -> void:
	# The race's gap is to the ghost of its source, and there may be only rivals.
	var opponent: Dictionary = _find_opponent(race.get_standings()) if is_nan(gap) else {}
	if opponent.get("is_rival", false):
		gap = opponent.gap
	_add_split("Gate %d", index + 1, time, gap)


func _on_lap_finished(time: float, is_best: bool) -> void:
	_is_after_finish = true
	# Not by the engine's frame counter, which a replay would have to record.
	_is_in_finish_tick = true
	set_deferred(&"_is_in_finish_tick", false)
	var gap: float = _find_opponent(race.get_standings()).get("gap", NAN)
	if race.lap_count > 1:
		_add_split("Lap %d", race.get_current_lap() - int(race.is_running()), time, gap)
	else:
		_add_split("Finish", 0, time, gap)
		_call_out_result(time, is_best)


func _on_race_finished(time: float, is_best: bool) -> void:
	if race.lap_count > 1 and not _splits.is_empty():
		_call_out_result(time, is_best)


func _on_lap_invalidated(_reason: String) -> void:
	_refresh_soon()


func _add_split(title: String, number: int, time: float, gap: float) -> void:
	var split := _Split.new()
	split.title = title
	split.number = number
	split.time = time
	split.gap = gap
	_splits.append(split)
	_splits = _splits.slice(-maxi(split_count, 1))
	_refresh_soon()
	# On a circuit the first gate may follow the finish at once, and must not cut a result short.
	if _can_call_out() and not _callout.has_result():
		_callout.show_split(_get_title(split), format_time(time), _format_known_gap(gap))


func _can_call_out() -> bool:
	if not show_callouts or not is_visible_in_tree():
		return false
	if _look == null:
		_make_look()
	return true


func _call_out_result(time: float, is_best: bool) -> void:
	if not _can_call_out():
		return
	var medal: String = race.get_medal(time)
	_callout.show_split(tr("Finish"), format_time(time), _format_known_gap(_splits[-1].gap))
	_callout.add_result(
		tr("New best") if is_best else "",
		tr("%s medal") % tr(medal) if medal else "",
		_look.medal_color(medal)
	)


func _format_known_gap(seconds: float) -> String:
	return format_gap(seconds) if is_finite(seconds) else ""


func _format_distance() -> String:
	var distance: float = race.get_distance()
	if is_nan(distance):
		return ""
	if not race._is_3d() and units_per_meter == 1.0:
		return tr("%.0f px") % distance
	var meters: float = distance / units_per_meter
	if units == Units.FEET:
		return tr("%.0f ft") % (meters * _FEET_PER_METER)
	return tr("%.1f m") % meters
