extends VBoxContainer
## What a [GhostHud] shows for a moment above the road: a split, a finish, a new best, a medal.
##
## It counts its own time, since a replay's checks would take a tween or a timer for the game's.

const _LOOK := preload("ghost_hud_look.gd")
const _ROW := preload("ghost_hud_row.gd")
const _LAYOUT := preload("ghost_layout.gd")

const _SPLIT_SECONDS: float = 2.0
const _RESULT_SECONDS: float = 4.0
const _ENTER_SECONDS: float = 0.18
const _LEAVE_SECONDS: float = 0.35
# Its top edge, as a part of the view's height.
const _TOP: float = 0.1

var _figures := HBoxContainer.new()
var _headline: Label = _ROW.make_label(_LOOK.HEADLINE)
var _title: Label = _ROW.make_label(_LOOK.CAPTION)
var _time: Label = _ROW.make_figure(_LOOK.TIME)
var _gap: Label = _ROW.make_figure(_LOOK.CHIPS[1])
var _medal: Label = _ROW.make_label(_LOOK.CHIPS[1])
var _look: _LOOK
var _age: float = 0.0
var _seconds: float = 0.0


func _init() -> void:
	top_level = true
	visible = false
	var card := PanelContainer.new()
	var margin := MarginContainer.new()
	var column := VBoxContainer.new()
	card.theme_type_variation = _LOOK.CARD
	card.add_child(margin)
	margin.add_child(column)
	column.add_child(_title)
	column.add_child(_figures)
	_figures.add_child(_time)
	_figures.add_child(_gap)
	for part: Control in [_headline, card, _medal]:
		add_child(part)
	for part: Control in [_headline, card, _medal, _title, _figures]:
		part.size_flags_horizontal = SIZE_SHRINK_CENTER
	for part: Control in [self, card, margin, column, _figures]:
		part.mouse_filter = MOUSE_FILTER_IGNORE
	_gap.size_flags_vertical = SIZE_SHRINK_CENTER
	_headline.uppercase = true
	_medal.uppercase = true


func set_look(look: _LOOK) -> void:
	_look = look
	theme = look.theme
	add_theme_constant_override(&"separation", look.length(0.25))
	_figures.add_theme_constant_override(&"separation", look.length(0.8))


## The texts are shown as they are. An empty [param gap] is left out, and in a crowded view the
## time beside a gap is.
func show_split(title: String, time: String, gap: String) -> void:
	_ROW.show_text(_title, title)
	_time.text = time
	_time.theme_type_variation = _LOOK.FIGURE if _look.is_crowded else _LOOK.TIME
	_time.visible = gap.is_empty() or not _look.is_crowded
	_ROW.show_gap(_gap, gap, _LOOK.CHIPS)
	_headline.hide()
	_medal.hide()
	_age = 0.0
	_seconds = _SPLIT_SECONDS


## Makes the split that is showing a result, which stays longer. Empty texts are left out.
func add_result(headline: String, medal: String, medal_color: Color) -> void:
	_seconds = _RESULT_SECONDS
	if not _look.is_crowded:
		_time.theme_type_variation = _LOOK.RESULT
	_ROW.show_text(_headline, headline)
	_ROW.show_text(_medal, medal)
	_medal.add_theme_stylebox_override(&"normal", _look.box(medal_color, Vector2(0.9, 0.05), 1.0))
	_medal.add_theme_color_override(&"font_color", _LOOK.ink_on(medal_color))


func dismiss() -> void:
	_seconds = 0.0
	hide()


## Whether a result is showing, which the next lap's start leaves alone.
func has_result() -> bool:
	return _age < _seconds and _seconds == _RESULT_SECONDS


## Call it once a frame. In a pause it waits unseen, so that it covers no menu.
func advance(delta: float) -> void:
	if _age >= _seconds or get_tree().paused:
		hide()
		return
	_age += delta
	show()
	var entered: float = ease(minf(_age / _ENTER_SECONDS, 1.0), 0.4)
	modulate.a = minf(entered, maxf(_seconds - _age, 0.0) / _LEAVE_SECONDS)
	reset_size()
	var spot: Rect2 = _LAYOUT.find_spot(get_parent() as Control, size, _TOP)
	position = (spot.position + Vector2.DOWN * (1.0 - entered) * _look.size).round()
