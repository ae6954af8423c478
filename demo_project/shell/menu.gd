class_name Menu
extends Screen
## A panel with a heading and a column of controls, for keyboard, gamepad and mouse.

var _column := VBoxContainer.new()
var _frame := CenterContainer.new()


func _init() -> void:
	super()
	_column.custom_minimum_size.x = 340
	_column.theme_type_variation = &"MenuColumn"
	var panel := PanelContainer.new()
	panel.theme_type_variation = &"Menu"
	panel.add_child(_column)
	_frame.add_child(panel)
	_frame.set_anchors_preset(Control.PRESET_FULL_RECT)
	add_child(_frame)


func _ready() -> void:
	var first := _frame.find_next_valid_focus()
	var last := first.find_prev_valid_focus()
	first.focus_neighbor_top = last.get_path()
	last.focus_neighbor_bottom = first.get_path()
	first.grab_focus()


func add_label(text: String, style := &"") -> Label:
	var label := Label.new()
	label.text = text
	label.theme_type_variation = style
	label.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	return add_control(label)


func add_button(text: String, action: Callable) -> Button:
	var button := Button.new()
	button.text = text
	button.pressed.connect(action)
	return add_control(button)


func add_switch(text: String, setting: StringName) -> void:
	var switch := CheckButton.new()
	switch.text = text
	switch.button_pressed = Settings.get(setting)
	switch.toggled.connect(func(on: bool) -> void: Settings.set(setting, on))
	add_control(switch)


func add_control(control: Control) -> Control:
	_column.add_child(control)
	return control


## Shows [param screen] in place of this menu, until it is freed.
func open(screen: Screen) -> void:
	var focus := get_viewport().gui_get_focus_owner()
	screen.tree_exited.connect(_reopen.bind(focus if focus else _frame.find_next_valid_focus()))
	if screen is Menu:
		(screen as Menu)._frame.anchor_right = _frame.anchor_right
	hide()
	add_sibling(screen)


func _reopen(focus: Control) -> void:
	if is_inside_tree() and not is_queued_for_deletion():
		show()
		focus.grab_focus()
