@icon("../icons/SReplayViewer.svg")
class_name SReplayViewer
extends Control
## The controls of a replay: play and pause, a scrubber, speed, steps, the time and a desync's mark.
##
## Instance [code]sreplay_viewer.tscn[/code] under a [CanvasLayer]. Its bar shows while SReplay is
## replaying. It answers to the real mouse, keyboard and gamepad, also while the replay is paused.
## [br][br]
## Arrows and the D-pad move the focus, and move along the scrubber. Space, K or Start plays and
## pauses. Comma and period, or X and Y, step. Minus and plus, or the shoulder buttons, change the
## speed. Home goes to the start.
## [br][br]
## Keep it outside the scene that is replayed, since a seek may load that scene again.
## [br][br]
## It is themed as a [PanelContainer] of [Button]s, [Label]s and an [HSlider]. A theme can also
## set, for the type [code]SReplayViewer[/code], the colour [code]desync_color[/code] and the icons
## [code]play[/code], [code]pause[/code], [code]restart[/code], [code]step_back[/code],
## [code]step_forward[/code] and [code]close[/code]. All text is translated.

## The close button, Escape or the gamepad's B was pressed. The game decides what follows. The
## button shows only while this signal is connected.
signal close_requested

const Replay := preload("../sreplay.gd")
const Glyph := preload("sreplay_viewer_glyph.gd")
const _THEME_TYPE: StringName = &"SReplayViewer"
const _DESYNC_COLOR: Color = Color(1.0, 0.42, 0.38)
const _NO_TICK: int = -1
# An arrow on the scrubber moves by this part of the replay, and by a second at least.
const _JUMPS: float = 40.0
const _KEYS: Dictionary[Key, StringName] = {
	KEY_SPACE: &"Play",
	KEY_K: &"Play",
	KEY_HOME: &"Restart",
	KEY_COMMA: &"StepBack",
	KEY_PERIOD: &"StepForward",
	KEY_MINUS: &"Slower",
	KEY_KP_SUBTRACT: &"Slower",
	KEY_EQUAL: &"Faster",
	KEY_PLUS: &"Faster",
	KEY_KP_ADD: &"Faster",
	KEY_ESCAPE: &"Close",
}
const _JOY_BUTTONS: Dictionary[JoyButton, StringName] = {
	JOY_BUTTON_START: &"Play",
	JOY_BUTTON_X: &"StepBack",
	JOY_BUTTON_Y: &"StepForward",
	JOY_BUTTON_LEFT_SHOULDER: &"Slower",
	JOY_BUTTON_RIGHT_SHOULDER: &"Faster",
	JOY_BUTTON_B: &"Close",
}

# Found by path, so that this script also loads in a project whose plugin is not enabled yet.
var _replay: Replay
# The rate to play at, which outlasts a pause.
var _speed: Replay.Rate = Replay.Rate.FULL
var _is_dragging: bool = false
# Which way the last arrow or stick pointed: -1, 0 or 1.
var _direction: int = 0
# Where the user last asked to be, until the replay is there.
var _target: int = _NO_TICK
# The target of the seek that is under way.
var _sought: int = _NO_TICK
var _desync_key: String
var _mouse_mode: Input.MouseMode = Input.MOUSE_MODE_VISIBLE
var _mouse_filters: Dictionary[Control, MouseFilter] = {}

@onready var _bar: Control = %Bar
@onready var _scrubber: HSlider = %Scrubber
@onready var _mark: Control = %Mark
@onready var _play: Glyph = %Play
@onready var _time: Label = %Time
@onready var _desync: Button = %Desync
@onready var _speed_label: Label = %Speed
@onready var _close: Button = %Close


func _ready() -> void:
	_bar.hide()
	_replay = get_node_or_null(^"/root/SReplay") as Replay
	if _replay == null:
		push_error("%s needs the SReplay autoload: enable the Ghost Replay plugin." % get_path())
		set_process(false)
		set_process_input(false)
		return
	for control: Control in find_children("*", "Control"):
		_mouse_filters[control] = control.mouse_filter
	_replay.desync_detected.connect(_on_desync_detected)
	# At once, so that a handler which frees the pointer for a menu has the last word.
	_replay.mode_changed.connect(_bar.hide.unbind(2))
	_replay.seek_finished.connect(_on_seek_finished, CONNECT_DEFERRED)
	_bar.visibility_changed.connect(_on_bar_visibility_changed)
	_mark.draw.connect(_draw_mark)
	_scrubber.gui_input.connect(_on_scrubber_input)
	_scrubber.drag_started.connect(func() -> void: _is_dragging = true)
	_scrubber.drag_ended.connect(_on_drag_ended)
	_play.pressed.connect(_toggle)
	_button(&"Restart").pressed.connect(_seek.bind(0))
	_button(&"StepBack").pressed.connect(_step.bind(-1))
	_button(&"StepForward").pressed.connect(_step.bind(1))
	_button(&"Slower").pressed.connect(_change_speed.bind(-1))
	_button(&"Faster").pressed.connect(_change_speed.bind(1))
	_desync.pressed.connect(_go_to_desync)
	_close.pressed.connect(close_requested.emit)


func _exit_tree() -> void:
	_free_pointer(false)


func _process(_delta: float) -> void:
	_bar.visible = _is_replaying()
	if not _bar.visible:
		_target = _NO_TICK
		return
	if _replay.playback_rate != Replay.Rate.PAUSED:
		_speed = _replay.playback_rate
	_scrubber.max_value = _replay.recording.max_tick
	if not _is_dragging:
		_scrubber.set_value_no_signal(_tick())
	_time.text = "%s / %s" % [_clock(int(_scrubber.value)), _clock(_replay.recording.max_tick)]
	_speed_label.text = "%s×" % String.num(float(_speed) / Replay.Rate.FULL).trim_suffix(".0")
	_play.symbol = &"pause" if _is_running() else &"play"
	_close.visible = close_requested.has_connections()
	_show_desync()


# Not left to the unhandled stage, where a focused button would have taken Space.
func _input(event: InputEvent) -> void:
	if _replay._is_playing_game():
		_set_clickable(not _replay._is_injecting())
		return
	var focused: Control = get_viewport().gui_get_focus_owner()
	var has_keys: bool = focused == null or is_ancestor_of(focused)
	if has_keys and _bar.is_visible_in_tree() and _press(event, focused):
		get_viewport().set_input_as_handled()


# In a replay of an unchanged game, Godot's input and focus belong to the game, and SReplay hands
# real keys and gamepad buttons to this method.
func _sreplay_live_input(event: InputEvent) -> void:
	if _bar.is_visible_in_tree() and not _press(event, null):
		_scrub(event)


# A replayed click is meant for whatever the game has under the bar.
func _set_clickable(is_clickable: bool) -> void:
	for control: Control in _mouse_filters:
		control.mouse_filter = _mouse_filters[control] if is_clickable else MOUSE_FILTER_IGNORE


# Presses the button that a key or a gamepad button stands for, and says whether there is one.
func _press(event: InputEvent, focused: Control) -> bool:
	var key := event as InputEventKey
	var pad := event as InputEventJoypadButton
	var button: Button = null
	if key != null and not (key.is_command_or_control_pressed() or key.alt_pressed):
		button = _button(_KEYS.get(key.keycode, &""))
	elif pad != null and pad.button_index == JOY_BUTTON_A:
		# Godot's ui_accept has no gamepad button by default.
		button = focused as Button if focused is Button else _play
	elif pad != null:
		button = _button(_JOY_BUTTONS.get(pad.button_index, &""))
	if button == null or not button.visible:
		return false
	var repeats: bool = button.name.begins_with("Step")
	if event.is_pressed() and (repeats or not event.is_echo()):
		button.pressed.emit.call_deferred()
	return true


func _button(button_name: StringName) -> Button:
	return null if button_name.is_empty() else get_node("%" + button_name) as Button


func _is_replaying() -> bool:
	return _replay.mode == Replay.Mode.REPLAYING and _replay.recording != null


func _is_running() -> bool:
	return _replay.playback_rate != Replay.Rate.PAUSED and _tick() < _replay.recording.max_tick


func _tick() -> int:
	return _replay.current_tick if _target == _NO_TICK else _target


func _clock(tick: int) -> String:
	var hundredths: int = floori(100.0 * tick / _replay.recording.get_tick_rate())
	var minutes: int = floori(hundredths / 6000.0)
	return "%d:%05.2f" % [minutes, hundredths % 6000 / 100.0]


func _on_bar_visibility_changed() -> void:
	_is_dragging = false
	_set_clickable(true)
	var owns_input: bool = _bar.is_visible_in_tree() and not _replay._is_playing_game()
	for control: Control in _mouse_filters:
		if control is Button or control is Slider:
			control.focus_mode = FOCUS_ALL if owns_input else FOCUS_NONE
	_free_pointer(owns_input)
	if owns_input and _play.is_inside_tree():
		_play.grab_focus()


# Shows a pointer that the game had hidden or captured, or gives it back.
func _free_pointer(is_free: bool) -> void:
	if is_free and Input.mouse_mode != Input.MOUSE_MODE_VISIBLE:
		_mouse_mode = Input.mouse_mode
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif not is_free and _mouse_mode != Input.MOUSE_MODE_VISIBLE:
		Input.mouse_mode = _mouse_mode
		_mouse_mode = Input.MOUSE_MODE_VISIBLE


func _toggle() -> void:
	if not _is_replaying():
		return
	if _is_running():
		_replay.playback_rate = Replay.Rate.PAUSED
		return
	if _tick() >= _replay.recording.max_tick:
		_seek(0)
	_replay.playback_rate = _speed


func _step(ticks: int) -> void:
	if _is_replaying():
		_replay.playback_rate = Replay.Rate.PAUSED
		_seek(_tick() + ticks)


func _change_speed(by: int) -> void:
	var rates: Array = Replay.Rate.values()
	_speed = rates[clampi(rates.bsearch(_speed) + by, 1, rates.size() - 1)]
	if _replay.playback_rate != Replay.Rate.PAUSED:
		_replay.playback_rate = _speed


# A seek can take a while, so those asked for meanwhile are merged into one.
func _seek(tick: int) -> void:
	if not _is_replaying():
		return
	_target = clampi(tick, 0, _replay.recording.max_tick)
	if not _replay.is_seeking():
		_sought = _target
		_replay.seek(_target)


func _on_seek_finished() -> void:
	if _replay.is_seeking():
		return
	var wanted: int = _NO_TICK if _target == _sought else _target
	_target = _NO_TICK
	_sought = _NO_TICK
	if wanted != _NO_TICK:
		_seek(wanted)


func _on_drag_ended(_has_changed: bool) -> void:
	_is_dragging = false
	_seek(int(_scrubber.value))


func _on_scrubber_input(event: InputEvent) -> void:
	if _scrub(event):
		_scrubber.accept_event()


# Moves along the replay if the event is an arrow or End, and says whether it is.
func _scrub(event: InputEvent) -> bool:
	var length: int = _replay.recording.max_tick
	if event.is_action_pressed(&"ui_end"):
		_seek(length)
		return true
	if not (event.is_action(&"ui_left") or event.is_action(&"ui_right")):
		return false
	var direction: int = int(event.is_action_pressed(&"ui_right", true))
	direction -= int(event.is_action_pressed(&"ui_left", true))
	# A stick sends an event for every tremor, and only the first of a push counts.
	var is_tremor: bool = event is InputEventJoypadMotion and direction == _direction
	_direction = direction
	if direction != 0 and not is_tremor:
		var jump: int = maxi(_replay.recording.get_tick_rate(), floori(length / _JUMPS))
		_seek(_tick() + direction * jump)
	return true


func _on_desync_detected(_tick_number: int, key: StringName) -> void:
	_desync_key = key


func _go_to_desync() -> void:
	if _is_replaying():
		_replay.playback_rate = Replay.Rate.PAUSED
		_seek(_replay.desync_tick)


func _show_desync() -> void:
	var has_desync: bool = _replay.desync_tick != _NO_TICK
	if _desync.has_focus() and not has_desync:
		_play.grab_focus()
	if has_desync or _desync.visible:
		_mark.queue_redraw()
	_desync.visible = has_desync
	if has_desync:
		_desync.text = tr("Desync at %s") % _clock(_replay.desync_tick)
		if not _desync_key.is_empty():
			_desync.text += ": " + _desync_key.left(80).c_escape()
		_desync.tooltip_text = _desync.text


func _draw_mark() -> void:
	if not _desync.visible:
		return
	var is_themed: bool = has_theme_color(&"desync_color", _THEME_TYPE)
	var color: Color = get_theme_color(&"desync_color", _THEME_TYPE) if is_themed else _DESYNC_COLOR
	var grabber: float = _scrubber.get_theme_icon(&"grabber").get_width()
	var part: float = _replay.desync_tick / maxf(_scrubber.max_value, 1.0)
	var x: float = lerpf(grabber / 2.0, _mark.size.x - grabber / 2.0, part)
	_mark.draw_rect(Rect2(x - 1.0, 2.0, 2.0, _mark.size.y - 4.0), color)
	_mark.draw_colored_polygon(
		[Vector2(x - 6.0, 0.0), Vector2(x + 6.0, 0.0), Vector2(x, 7.0)], color
	)
