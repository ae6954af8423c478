extends RefCounted
## Places and sizes the race's Controls until a game has done so, and keeps them off one another.
##
## It works on offsets, which Godot mirrors in a language that runs from right to left.

const _SCALE := preload("ghost_scale.gd")

# Every stock Control is in the first group. Those that the game left in a corner are in the second
# too, and have as metadata of that name the offsets that they were last given here.
const _ALL: StringName = &"_ghost_controls"
const _UNPLACED: StringName = &"_ghost_unplaced_controls"
const _OWN_MINIMUM: StringName = &"_ghost_minimum_size"
# The room around and between Controls, as a part of the view's shorter side.
const _SPACING: float = 1.0 / 50.0


## Pass it each notification of [param control], which is then arranged whenever its size or its
## view's changes. A script that extends a Control cannot replace its [code]_notification[/code].
static func notify(control: Control, what: int) -> void:
	match what:
		Node.NOTIFICATION_READY:
			_add(control)
		Node.NOTIFICATION_ENTER_TREE:
			var view: Viewport = control.get_viewport()
			view.size_changed.connect(_request_all.bind(view), Object.CONNECT_REFERENCE_COUNTED)
		Node.NOTIFICATION_EXIT_TREE:
			control.get_viewport().size_changed.disconnect(_request_all)
		Control.NOTIFICATION_RESIZED:
			request(control)


## Has [param control] and its stock siblings arranged at the end of this frame.
static func request(control: Control) -> void:
	if control.is_in_group(_UNPLACED):
		_arrange.call_deferred(control.get_instance_id())


## Where something of [param size] that belongs to [param panel] covers no stock Control: in the
## middle of the view or else beside the panel, at [param top] of the view's height or lower. If two
## panels share the view, each keeps its own below itself.
static func find_spot(panel: Control, size: Vector2, top: float) -> Rect2:
	var view: Rect2 = _get_safe_rect(panel)
	var spacing: float = _get_spacing(panel)
	var own: Rect2 = panel.get_global_rect().grow(spacing / 2.0)
	var spot := Rect2(
		view.position + view.size * Vector2(0.5, top) - size * Vector2(0.5, 0.0), size
	)
	if own.intersects(spot):
		var is_on_the_left: bool = own.get_center().x < view.get_center().x
		spot.position.x = own.end.x if is_on_the_left else own.position.x - size.x
	var taken: Array[Rect2] = []
	for other: Control in panel.get_tree().get_nodes_in_group(_ALL):
		if other.is_visible_in_tree() and other.get_viewport() == panel.get_viewport():
			taken.append(other.get_global_rect().grow(spacing / 2.0))
			if other != panel and other is not Button:
				spot.position.x = own.get_center().x - size.x / 2.0
	spot.position.x = maxf(minf(spot.position.x, view.end.x - size.x), view.position.x)
	taken.sort_custom(func(a: Rect2, b: Rect2) -> bool: return a.position.y < b.position.y)
	for rect: Rect2 in taken:
		if rect.intersects(spot):
			spot.position.y = rect.end.y
	return spot


# Of the Controls that were left in their parent's corner, the panels stay there, and the buttons go
# to the other corner or, if it is too near, above them.
static func _add(control: Control) -> void:
	control.add_to_group(_ALL)
	if not _is_left_alone(control) or control.get_parent() is Container:
		return
	control.add_to_group(_UNPLACED)
	# A script may still place it in this frame, and its size is not known before then.
	request(control)


# All Controls of a view share one connection to it, which Godot counts.
static func _request_all(view: Viewport) -> void:
	for control: Control in view.get_tree().get_nodes_in_group(_UNPLACED):
		if control.get_viewport() == view:
			request(control)


static func _is_left_alone(control: Control) -> bool:
	var corner := Vector2(control.offset_left, control.offset_top)
	var is_anchored: bool = control.anchor_right != 0.0 or control.anchor_bottom != 0.0
	return not is_anchored and corner == control.get_meta(_UNPLACED, Vector2.ZERO)


static func _get_spacing(control: Control) -> float:
	var view: Vector2 = control.get_viewport_rect().size
	return roundf(minf(view.x, view.y) * _SPACING)


# The view without a phone's notch and rounded corners.
static func _get_safe_rect(control: Control) -> Rect2:
	var view: Rect2 = control.get_viewport_rect()
	if not OS.has_feature("mobile") or control.get_viewport() is not Window:
		return view
	var to_view: Transform2D = control.get_viewport().get_screen_transform().affine_inverse()
	return view.intersection(to_view * Rect2(DisplayServer.get_display_safe_area()))


static func _arrange(control_id: int) -> void:
	var control := instance_from_id(control_id) as Control
	if control == null or not control.is_inside_tree():
		return
	var buttons: Array[Control] = []
	var panels: Array[Control] = []
	for sibling: Node in control.get_parent().get_children():
		if sibling.is_in_group(_UNPLACED) and _is_left_alone(sibling as Control):
			(buttons if sibling is Button else panels).append(sibling)
	for button: Control in buttons:
		_fit_button(button)
	var spacing: float = _get_spacing(control)
	var area: Rect2 = _get_area(control).grow(-spacing)
	var needed: float = _get_widest(buttons)
	for panel: Control in panels:
		needed += panel.size.x + spacing
	if panels.is_empty() or needed > area.size.x:
		area.position.y = _place_in_rows(buttons, area, spacing)
	else:
		var top: float = area.position.y
		for button: Control in buttons:
			_move(button, Vector2(area.end.x - button.size.x, top))
			top += button.size.y + spacing
	_place_in_rows(panels, area, spacing)


# What the parent offers, in offsets.
static func _get_area(control: Control) -> Rect2:
	var view: Rect2 = control.get_viewport_rect()
	var size: Vector2 = control.get_parent_area_size()
	if size != view.size:
		return Rect2(Vector2.ZERO, size if size.x > 0.0 else view.size)
	var area: Rect2 = _get_safe_rect(control)
	if control.is_layout_rtl():
		area.position.x = view.size.x - area.end.x
	return area


static func _get_widest(controls: Array[Control]) -> float:
	var widest: float = 0.0
	for control: Control in controls:
		widest = maxf(widest, control.size.x)
	return widest


static func _fit_button(button: Control) -> void:
	# The size that is fitted must be the theme's, which only another type still shows.
	var size: int = _SCALE.fit(button, &"Label")
	if not button.has_meta(_OWN_MINIMUM):
		if button.has_theme_font_size_override(&"font_size"):
			return
		button.set_meta(_OWN_MINIMUM, button.custom_minimum_size)
	elif size == button.get_theme_font_size(&"font_size"):
		return
	button.add_theme_font_size_override(&"font_size", size)
	if button is OptionButton:
		(button as OptionButton).get_popup().add_theme_font_size_override(&"font_size", size)
	button.custom_minimum_size = button.get_meta(_OWN_MINIMUM) * size / _SCALE.NOMINAL_SIZE


# Returns the top of the next row.
static func _place_in_rows(controls: Array[Control], area: Rect2, spacing: float) -> float:
	var corner: Vector2 = area.position
	var next_top: float = corner.y
	for control: Control in controls:
		if corner.x > area.position.x and corner.x + control.size.x > area.end.x:
			corner = Vector2(area.position.x, next_top)
		_move(control, corner)
		corner.x += control.size.x + spacing
		next_top = maxf(next_top, corner.y + control.size.y + spacing)
	return next_top


# Setting the position would fix the size too, and a panel has to shrink with its rows.
static func _move(control: Control, corner: Vector2) -> void:
	var shift: Vector2 = corner.round() - Vector2(control.offset_left, control.offset_top)
	control.set_meta(_UNPLACED, corner.round())
	for side: Side in [SIDE_LEFT, SIDE_TOP, SIDE_RIGHT, SIDE_BOTTOM]:
		control.set_offset(side, control.get_offset(side) + shift[side % 2])
