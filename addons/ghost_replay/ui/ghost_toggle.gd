@icon("../icons/GhostToggle.svg")
class_name GhostToggle
extends Button
## Hides and shows the ghost: an on-screen pad, a key and a gamepad button.
##
## Only a fresh press or touch-down counts, and only when [method GhostRace.can_toggle_ghost]
## allows it. The key and the gamepad button also work while the pad is hidden. The pad never takes
## the focus, so the game's accept button cannot press it.

const _LAYOUT := preload("ghost_layout.gd")

## The race whose ghost is hidden and shown.
@export var race: GhostRace
## The key that toggles, or [constant KEY_NONE].
@export var key: Key = KEY_G
## The gamepad button that toggles, or [constant JOY_BUTTON_INVALID]. The default is the left face
## button.
@export var joy_button: JoyButton = JOY_BUTTON_X
## The one gamepad whose button toggles, or -1 for any. In a split screen, give each player's pad
## its own gamepad, [member key] or [member action].
@export_range(-1, 7, 1, "or_greater") var joy_device: int = -1
## An input action that also toggles, for games that let players rebind their controls.
@export var action: StringName
## The pad's text while the ghost is shown.
@export var text_on: String = "GHOST ON"
## The pad's text while the ghost is hidden.
@export var text_off: String = "GHOST OFF"

# The keys, buttons and fingers that are down, so that a second press without a release is ignored.
var _held: Dictionary[String, bool] = {}


func _init() -> void:
	focus_mode = Control.FOCUS_NONE
	# Releases made during a pause have to be seen.
	process_mode = Node.PROCESS_MODE_ALWAYS


func _process(_delta: float) -> void:
	var has_race: bool = is_instance_valid(race)
	disabled = not (has_race and race.can_toggle_ghost())
	text = text_on if has_race and race.ghost_visible and not _races_none() else text_off


func _notification(what: int) -> void:
	_LAYOUT.notify(self, what)
	# Godot sends no releases for what is held when the focus goes.
	if what == NOTIFICATION_APPLICATION_FOCUS_OUT:
		_held.clear()


# Releases are read here because a Control may take them before they are unhandled.
func _input(event: InputEvent) -> void:
	if not _held.is_empty() and not event.is_pressed():
		_held.erase(_identify(event))


func _unhandled_input(event: InputEvent) -> void:
	if _is_bound(event) and _press(event):
		get_viewport().set_input_as_handled()


func _gui_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	var is_click: bool = click != null and click.button_index == MOUSE_BUTTON_LEFT
	# Godot can mirror a touch as a click, and a click as a touch. Only the original counts.
	var is_original: bool = event.device != InputEvent.DEVICE_ID_EMULATION
	if (is_click or event is InputEventScreenTouch) and is_original:
		_press(event)


# Whether the player chose "No ghost", and has no rivals either.
func _races_none() -> bool:
	var is_rival := func(row: Dictionary) -> bool: return row.is_rival
	return race.source == GhostRace.SOURCE_OFF and not race.get_standings().any(is_rival)


func _is_bound(event: InputEvent) -> bool:
	var is_from_gamepad: bool = event is InputEventJoypadButton or event is InputEventJoypadMotion
	if is_from_gamepad and joy_device >= 0 and event.device != joy_device:
		return false
	if not action.is_empty() and event.is_action(action):
		return true
	var typed := event as InputEventKey
	if typed != null:
		var code: Key = typed.keycode if typed.keycode != KEY_NONE else typed.physical_keycode
		return key != KEY_NONE and code == key
	var pushed := event as InputEventJoypadButton
	return pushed != null and pushed.button_index == joy_button


func _press(event: InputEvent) -> bool:
	var identity: String = _identify(event)
	if not event.is_pressed() or event.is_echo() or _held.has(identity):
		return false
	_held[identity] = true
	return is_instance_valid(race) and race.toggle_ghost()


func _identify(event: InputEvent) -> String:
	var part: Variant = null
	if event is InputEventKey:
		part = [event.get(&"keycode"), event.get(&"physical_keycode")]
	else:
		for property: StringName in [&"button_index", &"index", &"axis", &"action"]:
			if property in event:
				part = event.get(property)
	return "%s %d %s" % [event.get_class(), event.device, part]
