extends RefCounted
## The fonts, colours and spacing of a [GhostHud]'s parts, worked out from the game's theme.
##
## They go into [member theme] as type variations, which the parts name.

const _SCALE := preload("ghost_scale.gd")

const THEME_TYPE: StringName = &"GhostHud"
# The variations of Label.
const TEXT: StringName = &"GhostHudText"
const CAPTION: StringName = &"GhostHudCaption"
const NOTE: StringName = &"GhostHudNote"
const FIGURE: StringName = &"GhostHudFigure"
const TIME: StringName = &"GhostHudTime"
const VOID_TIME: StringName = &"GhostHudVoidTime"
const WARNING: StringName = &"GhostHudWarning"
const RESULT: StringName = &"GhostHudResult"
const HEADLINE: StringName = &"GhostHudHeadline"
## A gap on a coloured ground, and one in coloured letters: ahead, level and behind.
const CHIPS: Array[StringName] = [&"GhostHudAheadChip", &"GhostHudChip", &"GhostHudBehindChip"]
const GAPS: Array[StringName] = [&"GhostHudAhead", TEXT, &"GhostHudBehind"]
# The variations of PanelContainer.
const ROW: StringName = &"GhostHudRow"
const OWN_ROW: StringName = &"GhostHudOwnRow"
const CARD: StringName = &"GhostHudCard"

const _COLORS: Dictionary[StringName, Color] = {
	&"ahead_color": Color(0.3, 0.9, 0.5),
	&"behind_color": Color(1.0, 0.42, 0.4),
	&"best_color": Color(1.0, 0.82, 0.25),
	&"gold_color": Color(1.0, 0.8, 0.2),
	&"silver_color": Color(0.8, 0.83, 0.88),
	&"bronze_color": Color(0.85, 0.55, 0.3),
}
const _CROWDED_WIDTH: float = 0.27
const _DARK := Color(0.04, 0.05, 0.08)
const _LIGHT := Color(0.97, 0.97, 0.95)

var theme := Theme.new()
## The size of ordinary text, of which all other lengths are parts.
var size: int
## What is drawn over the engine's own panel, which is too faint for a bright sky. Null over a
## game's.
var backing: StyleBox
## The height of a row of the lists.
var row_height: float
## The width of the panel's content.
var width: float
## Whether the panel takes so much of the view's width that less has to be shown.
var is_crowded: bool

var _hud: Control
var _font: Font
var _ink: Color


func _init(hud: Control, text_size: int) -> void:
	_hud = hud
	size = text_size
	_font = hud.get_theme_font(&"font", &"Label")
	_ink = hud.get_theme_color(&"font_color", &"Label")
	row_height = _font.get_height(_size(0.9)) + 2.0 * length(0.06)
	_add_text()
	is_crowded = width > hud.get_viewport_rect().size.x * _CROWDED_WIDTH
	_add_gaps()
	_add_boxes()


## A length of so many times the text's size, in whole pixels and at least one.
func length(times: float) -> int:
	return maxi(roundi(size * times), int(times > 0.0))


## The theme's colour of this name for the type GhostHud, or else ours.
func color(color_name: StringName) -> Color:
	if _hud.has_theme_color(color_name, THEME_TYPE):
		return _hud.get_theme_color(color_name, THEME_TYPE)
	if color_name == &"note_color":
		return Color(_ink, _ink.a * 0.72)
	var ours: Color = _COLORS.get(color_name, _COLORS[&"best_color"])
	return ours if _has_light_text() else ours.darkened(0.4)


func medal_color(medal: String) -> Color:
	return color(medal.to_snake_case() + "_color")


## A ground of this colour, with corners as round as suits the font.
func box(fill: Color, padding := Vector2.ZERO, radius: float = 0.2) -> StyleBoxFlat:
	var style := StyleBoxFlat.new()
	style.bg_color = fill
	if not _SCALE.has_pixel_font(_hud, &"Label"):
		style.set_corner_radius_all(length(radius))
	for side: Side in [SIDE_LEFT, SIDE_TOP, SIDE_RIGHT, SIDE_BOTTOM]:
		style.set_content_margin(side, length(padding[side % 2]))
	return style


## The colour of letters that can be read on [param ground].
static func ink_on(ground: Color) -> Color:
	return _DARK if ground.get_luminance() > 0.45 else Color.WHITE


func _has_light_text() -> bool:
	return _ink.get_luminance() > 0.4


func _size(times: float) -> int:
	return _SCALE.snap(_hud, &"Label", size * times)


# A theme answers with its default size for any item that it lacks.
func _themed_size(item: StringName, times: float) -> int:
	var themed: int = _hud.get_theme_font_size(item, THEME_TYPE)
	return themed if themed != _hud.get_theme_default_font_size() else _size(times)


func _add_text() -> void:
	var figures: Font = _figure_font(0.0)
	var clock: Font = _figure_font(0.16)
	if _hud.has_theme_font(&"time_font", THEME_TYPE):
		var themed: Font = _hud.get_theme_font(&"time_font", THEME_TYPE)
		clock = clock if themed == _hud.get_theme_default_font() else themed
	var clock_size: int = _themed_size(&"time_font_size", 2.3)
	width = maxf(clock.get_string_size("0:00.000 ", 0, -1, clock_size).x, size * 11.0)
	_add_label(TEXT, _font, _size(0.9), _ink)
	_add_label(CAPTION, _font, _size(0.75), color(&"note_color"))
	_add_label(NOTE, _font, _themed_size(&"note_font_size", 0.65), color(&"note_color"))
	_add_label(FIGURE, figures, _size(1.2), _ink)
	_add_label(TIME, clock, clock_size, _ink)
	_add_label(VOID_TIME, clock, clock_size, color(&"behind_color"))
	_add_label(RESULT, clock, _SCALE.snap(_hud, &"Label", clock_size * 1.3), _ink)
	_add_label(WARNING, _font, _size(0.8), color(&"behind_color"))
	_add_label(HEADLINE, clock, _size(1.8), ink_on(color(&"best_color")))
	theme.set_stylebox(&"normal", HEADLINE, box(color(&"best_color"), Vector2(0.8, 0.05)))
	_remove_outline(HEADLINE)


func _add_gaps() -> void:
	var colors: Array[Color] = [color(&"ahead_color"), _ink, color(&"behind_color")]
	for index: int in colors.size():
		_add_label(GAPS[index], _font, _size(0.9), colors[index])
		_add_label(CHIPS[index], _figure_font(0.0), _size(1.3), ink_on(colors[index]))
		theme.set_stylebox(&"normal", CHIPS[index], box(colors[index], Vector2(0.4, 0.03)))
		_remove_outline(CHIPS[index])


func _add_boxes() -> void:
	var panel: StyleBox = _hud.get_theme_stylebox(&"panel")
	var ground: Color = _DARK if _has_light_text() else _LIGHT
	if panel == ThemeDB.get_default_theme().get_stylebox(&"panel", &"PanelContainer"):
		backing = panel.duplicate()
		backing.set(&"bg_color", Color(ground, 0.68 if _has_light_text() else 0.85))
		panel = box(Color(ground, 0.86))
	var styles: Dictionary[StringName, StyleBox] = {
		ROW: box(Color.TRANSPARENT, Vector2(0.3, 0.06)),
		OWN_ROW: box(Color(_ink, 0.18), Vector2(0.3, 0.06)),
		CARD: panel,
	}
	for type: StringName in styles:
		theme.set_type_variation(type, &"PanelContainer")
		theme.set_stylebox(&"panel", type, styles[type])
	for side: String in ["left", "right", "top", "bottom"]:
		var margin: float = 0.45 if side in ["left", "right"] else 0.35
		theme.set_constant("margin_" + side, &"MarginContainer", length(margin))
	theme.set_constant(&"separation", &"VBoxContainer", 0)
	theme.set_constant(&"separation", &"HBoxContainer", length(0.45))
	var line := StyleBoxLine.new()
	line.color = Color(_ink, 0.18)
	line.thickness = length(0.06)
	theme.set_stylebox(&"separator", &"HSeparator", line)
	theme.set_constant(&"separation", &"HSeparator", length(0.5))


# Digits of one width keep a running clock still. Only the engine's own font is made bold and
# slanted: a game's font is shown as it was drawn.
func _figure_font(slant: float) -> Font:
	if _font is FontVariation:
		return _font
	var font := FontVariation.new()
	font.base_font = _font
	font.opentype_features = {TextServerManager.get_primary_interface().name_to_tag("tnum"): 1}
	if _SCALE.is_stock_font(_font) and size > _SCALE.SMALLEST_SIZE:
		font.variation_embolden = 0.55
		font.variation_transform = Transform2D(Vector2(1.0, slant), Vector2.DOWN, Vector2.ZERO)
	return font


func _add_label(type: StringName, font: Font, font_size: int, font_color: Color) -> void:
	theme.set_type_variation(type, &"Label")
	theme.set_font(&"font", type, font)
	theme.set_font_size(&"font_size", type, font_size)
	theme.set_color(&"font_color", type, font_color)
	theme.set_stylebox(&"normal", type, StyleBoxEmpty.new())
	var zoom: float = float(font_size) / maxi(_hud.get_theme_font_size(&"font_size", &"Label"), 1)
	var outline: int = _hud.get_theme_constant(&"outline_size", &"Label")
	theme.set_constant(&"outline_size", type, roundi(outline * zoom))


func _remove_outline(type: StringName) -> void:
	theme.set_constant(&"outline_size", type, 0)
	theme.set_color(&"font_shadow_color", type, Color.TRANSPARENT)
