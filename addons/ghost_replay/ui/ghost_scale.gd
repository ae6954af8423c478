extends RefCounted
## Fits the size of a game's letters to the view that they are shown in.

## The font size that the stock Controls' own lengths are given for.
const NOMINAL_SIZE: float = 16.0
const SMALLEST_SIZE: int = 8
# A view of the mean side, the root of its area, holds between so many lines. A theme's size within
# this range stays as it is.
const _FEWEST_LINES: float = 36.0
const _MOST_LINES: float = 55.0
const _MOST_LINES_ON_A_PHONE: float = 40.0
# In a view this small, a game's own font is taken to be drawn on a grid of pixels.
const _PIXEL_ART_SIDE: float = 400.0


## The size of [param control]'s text of the theme type [param type], fitted to its view.
static func fit(control: Control, type: StringName) -> int:
	var view: Vector2 = control.get_viewport_rect().size
	var side: float = sqrt(view.x * view.y)
	var is_phone: bool = ["mobile", "web_android", "web_ios"].any(OS.has_feature)
	var smallest: float = side / (_MOST_LINES_ON_A_PHONE if is_phone else _MOST_LINES)
	var own: int = control.get_theme_font_size(&"font_size", type)
	return snap(control, type, clampf(own, smallest, side / _FEWEST_LINES))


## The size nearest to [param size] at which the font of [param type] can be read. For a pixel font
## that is a whole multiple of the theme's size.
static func snap(control: Control, type: StringName, size: float) -> int:
	if not has_pixel_font(control, type):
		return maxi(roundi(size), SMALLEST_SIZE)
	var own: int = maxi(control.get_theme_font_size(&"font_size", type), 1)
	return own * maxi(roundi(size / own), 1)


static func has_pixel_font(control: Control, type: StringName) -> bool:
	var font: Font = control.get_theme_font(&"font", type)
	while font is FontVariation:
		font = (font as FontVariation).base_font
	var file := font as FontFile
	if file == null or is_stock_font(file):
		return false
	var view: Vector2 = control.get_viewport_rect().size
	var is_sharp: bool = file.antialiasing == TextServer.FONT_ANTIALIASING_NONE
	return is_sharp or file.fixed_size > 0 or minf(view.x, view.y) < _PIXEL_ART_SIDE


## Whether [param font] is the engine's own, which a game that has chosen none shows.
static func is_stock_font(font: Font) -> bool:
	return font == ThemeDB.fallback_font and font.resource_path.is_empty()


## A theme that sets the size of all text below a Control, and leaves the rest to the game's.
static func make_theme(size: int) -> Theme:
	var theme := Theme.new()
	theme.default_font_size = size
	return theme
