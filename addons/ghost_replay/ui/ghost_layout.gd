extends RefCounted
## Keeps the race's Controls off one another until a game has placed them.

const SPACING: float = 8.0
const GROUP: StringName = &"_ghost_unplaced_controls"


## Call it when [param control] is ready. Of the Controls that were left in their parent's corner,
## the buttons go in a row and the panels below them. One that is alone there is not moved.
static func add(control: Control) -> void:
	var is_anchored: bool = control.anchor_right != 0.0 or control.anchor_bottom != 0.0
	if control.position != Vector2.ZERO or is_anchored or control.get_parent() is Container:
		return
	control.add_to_group(GROUP)
	# A script may still place it in this frame, and its size is not known before then.
	_arrange.call_deferred(control.get_instance_id())


static func _arrange(control_id: int) -> void:
	var control := instance_from_id(control_id) as Control
	if control == null or control.get_parent() == null:
		return
	var buttons: Array[Control] = []
	var panels: Array[Control] = []
	for sibling: Node in control.get_parent().get_children():
		var other := sibling as Control
		if other and other.is_in_group(GROUP):
			if other.position == other.get_meta(GROUP, Vector2.ZERO):
				(buttons if other is Button else panels).append(other)
	# A picker grows with its text, so it comes last in the row.
	buttons.sort_custom(
		func(a: Control, b: Control) -> bool: return b is OptionButton and a is not OptionButton
	)
	_place_row(panels, _place_row(buttons, 0.0))


## Returns the top of the next row.
static func _place_row(controls: Array[Control], top: float) -> float:
	var corner := Vector2(0.0, top)
	var next_top: float = top
	for control: Control in controls:
		# Setting the position would fix the size too, and a panel has to shrink with its rows.
		var shift: Vector2 = corner - control.position
		for side: Side in [SIDE_LEFT, SIDE_TOP, SIDE_RIGHT, SIDE_BOTTOM]:
			control.set_offset(side, control.get_offset(side) + shift[side % 2])
		control.set_meta(GROUP, corner)
		corner.x += control.size.x + SPACING
		next_top = maxf(next_top, top + control.size.y + SPACING)
	return next_top
