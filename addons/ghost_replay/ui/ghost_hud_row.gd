extends PanelContainer
## One line of a [GhostHud]: a place, a coloured mark, a title, a time and a gap. A part with
## nothing to show takes no room.

const _LOOK := preload("ghost_hud_look.gd")

var place: Label = make_label(_LOOK.CAPTION)
var title: Label = make_label(_LOOK.TEXT)
var time: Label = make_figure(_LOOK.TEXT)
var gap: Label = make_figure(_LOOK.TEXT)
var parts := HBoxContainer.new()

var _mark := Panel.new()


static func make_label(variation: StringName) -> Label:
	var label := Label.new()
	label.theme_type_variation = variation
	label.uppercase = variation == _LOOK.CAPTION
	label.vertical_alignment = VERTICAL_ALIGNMENT_CENTER
	return label


## A label for a number, whose sign stays in front in a language that runs from right to left.
static func make_figure(variation: StringName) -> Label:
	var label: Label = make_label(variation)
	label.text_direction = Control.TEXT_DIRECTION_LTR
	return label


## Shows [param text], or hides [param label] if there is none.
static func show_text(label: Label, text: String) -> void:
	label.text = text
	label.visible = not text.is_empty()


## Shows a gap as [method GhostHud.format_gap] spells it, in the first of [param variations] when
## ahead, the second when level and the third when behind.
static func show_gap(label: Label, text: String, variations: Array[StringName]) -> void:
	show_text(label, text)
	var side: int = int(text.begins_with("+")) - int(text.begins_with("-"))
	if label.theme_type_variation != variations[side + 1]:
		label.theme_type_variation = variations[side + 1]


func _init() -> void:
	theme_type_variation = _LOOK.ROW
	add_child(parts)
	for part: Control in [place, _mark, title, time, gap]:
		part.visible = part == title
		parts.add_child(part)
	for part: Control in [self, parts, _mark]:
		part.mouse_filter = MOUSE_FILTER_IGNORE
	_mark.size_flags_vertical = SIZE_SHRINK_CENTER
	# A player's name may have any length, and line breaks.
	title.size_flags_horizontal = SIZE_EXPAND_FILL
	title.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	title.max_lines_visible = 1
	gap.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	place.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER


func set_look(look: _LOOK) -> void:
	place.custom_minimum_size.x = look.length(0.9)
	# A width of its own spares the row a new layout whenever a digit changes.
	gap.custom_minimum_size.x = 0 if look.is_crowded else look.length(2.9)
	_mark.custom_minimum_size = Vector2.ONE * look.length(0.6)
	_mark.add_theme_stylebox_override(&"panel", look.box(Color.WHITE, Vector2.ZERO, 0.3))


## A transparent colour hides the mark.
func show_mark(color: Color) -> void:
	_mark.visible = color.a > 0.0
	_mark.self_modulate = color


func set_highlighted(is_highlighted: bool) -> void:
	var variation: StringName = _LOOK.OWN_ROW if is_highlighted else _LOOK.ROW
	if theme_type_variation != variation:
		theme_type_variation = variation
