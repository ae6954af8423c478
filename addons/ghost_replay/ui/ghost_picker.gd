@icon("../icons/GhostPicker.svg")
class_name GhostPicker
extends OptionButton
## Lets the player choose which ghost to race, and remembers the choice.
##
## With a [member race], the choice applies at once, and each item gives its ghost's time, or says
## that there is none and which ghost runs in its place. Without one, as in a title screen's
## options, it is only remembered: every [GhostRace] with [member GhostRace.use_remembered_source]
## on picks it up when it enters the tree.

## The player chose [param source], one of the [code]SOURCE_[/code] constants of [GhostRace].
signal source_selected(source: int)

const _LAYOUT := preload("ghost_layout.gd")

const _LABELS: Dictionary[int, String] = {
	GhostRace.SOURCE_PERSONAL_BEST: "My best",
	GhostRace.SOURCE_DEVELOPER: "Developer",
	GhostRace.SOURCE_RIVAL: "Rival",
	GhostRace.SOURCE_OFF: "No ghost",
}

## The race whose [member GhostRace.source] is chosen. May be empty.
@export var race: GhostRace:
	set = _set_race

# Who had the focus when a pointer took it for the list, if one did.
var _focus_lender_id: int = 0
var _has_borrowed_focus: bool = false


func _init() -> void:
	# The items are translated here, so that a player's name in one never is.
	auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	item_selected.connect(_on_item_selected)
	visibility_changed.connect(_refresh)
	get_popup().about_to_popup.connect(_refresh)
	get_popup().window_input.connect(_on_popup_input)
	get_popup().popup_hide.connect(_give_focus_back, CONNECT_DEFERRED)


func _notification(what: int) -> void:
	_LAYOUT.notify(self, what)
	match what:
		NOTIFICATION_READY:
			clear()
			for source: int in _LABELS:
				add_item(_LABELS[source], source)
			_refresh()
		NOTIFICATION_TRANSLATION_CHANGED:
			_refresh()


# By the time that a click arrives as GUI input, it has moved the focus.
func _input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed() and not has_focus():
		var lender: Control = get_viewport().gui_get_focus_owner()
		_focus_lender_id = lender.get_instance_id() if lender else 0
		_has_borrowed_focus = true
	elif event.is_pressed() and event is not InputEventMouseButton:
		_has_borrowed_focus = false


func _gui_input(event: InputEvent) -> void:
	if disabled or not event.is_pressed():
		return
	if _is_unmapped_button(event, JOY_BUTTON_A, &"ui_accept"):
		accept_event()
		show_popup()
	elif event is InputEventScreenTouch and not Input.emulate_mouse_from_touch:
		# Godot's lists answer only to a mouse, so a tap goes to the next choice.
		if event.device != InputEvent.DEVICE_ID_EMULATION:
			accept_event()
			_choose((selected + 1) % item_count)


func _set_race(value: GhostRace) -> void:
	if is_instance_valid(race):
		race.ghosts_changed.disconnect(_refresh)
	race = value
	if is_instance_valid(race):
		race.ghosts_changed.connect(_refresh)
	_refresh()


func _refresh() -> void:
	var has_race: bool = is_instance_valid(race)
	for index: int in item_count:
		var source: int = get_item_id(index)
		var label: String = tr(_LABELS.get(source, "") as String)
		var is_described: bool = has_race and source != GhostRace.SOURCE_OFF
		set_item_text(index, "%s (%s)" % [label, _describe(source)] if is_described else label)
		set_item_tooltip(index, race.get_ghost_problem(source) if is_described else "")
	if item_count > 0:
		select(get_item_index(race.source if has_race else GhostRace.get_remembered_source()))


func _describe(source: int) -> String:
	var time: float = race.get_ghost_time(source)
	var parts := PackedStringArray([GhostHud.format_time(time)])
	if is_nan(time):
		parts[0] = tr("unavailable") if race.get_ghost_problem(source) else tr("none yet")
	elif race.is_ghost_outdated(source):
		parts.append(tr("outdated"))
	var running: int = race.get_running_source()
	if source == race.source and running not in [source, GhostRace.SOURCE_OFF]:
		parts.append(tr("racing %s") % tr(_LABELS[running]))
	return ", ".join(parts)


# By default, Godot's ui_accept and ui_cancel have no gamepad button.
func _is_unmapped_button(event: InputEvent, button: JoyButton, action: StringName) -> bool:
	var pushed := event as InputEventJoypadButton
	if pushed == null or not pushed.pressed or pushed.button_index != button:
		return false
	var is_from_gamepad := func(it: InputEvent) -> bool: return it is InputEventJoypadButton
	return not InputMap.action_get_events(action).any(is_from_gamepad)


func _on_popup_input(event: InputEvent) -> void:
	var is_accepted: bool = _is_unmapped_button(event, JOY_BUTTON_A, &"ui_accept")
	if is_accepted and get_popup().get_focused_item() >= 0:
		_choose(get_popup().get_focused_item())
	if is_accepted or _is_unmapped_button(event, JOY_BUTTON_B, &"ui_cancel"):
		get_popup().set_input_as_handled()
		get_popup().hide.call_deferred()


# Otherwise the key that jumps or accelerates would open the list again.
func _give_focus_back() -> void:
	if not _has_borrowed_focus or not has_focus():
		return
	_has_borrowed_focus = false
	release_focus()
	var lender := instance_from_id(_focus_lender_id) as Control
	if lender != null and lender.is_visible_in_tree():
		lender.grab_focus()


func _choose(index: int) -> void:
	select(index)
	item_selected.emit(index)


func _on_item_selected(index: int) -> void:
	var source: int = get_item_id(index)
	var error: int = GhostRace.remember_source(source)
	if error != OK:
		push_warning("The choice of ghost could not be saved: %s." % error_string(error))
	if is_instance_valid(race):
		race.source = source
	source_selected.emit(source)
