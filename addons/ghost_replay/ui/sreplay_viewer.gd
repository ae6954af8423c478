@icon("../icons/SReplayViewer.svg")
class_name SReplayViewer
extends Control
## The controls of a replay, a ghost or a clip: play and pause, a scrubber, speed and steps.
##
## Instance [code]sreplay_viewer.tscn[/code] under a [CanvasLayer]. Its bar shows while SReplay is
## replaying, or while [member player] has a run. It answers to the real mouse, keyboard and
## gamepad, also while the replay is paused, and marks a run's events and a desync.
## [br][br]
## Arrows and the D-pad move the focus, and move along the scrubber. Space, K or Start plays and
## pauses. Comma and period, or X and Y, step. Minus and plus, or the shoulder buttons, change the
## speed. Home goes to the start. Page Up and Page Down, or the triggers, go from event to event.
## [br][br]
## Keep it outside the scene that is replayed, since a seek may load that scene again.
## [br][br]
## It is themed as a [PanelContainer] of [Button]s, [Label]s and an [HSlider]. A theme can also
## set, for the type [code]SReplayViewer[/code], the colours [code]desync_color[/code],
## [code]event_color[/code] and [code]seek_color[/code], and the icons
## [code]play[/code], [code]pause[/code], [code]restart[/code], [code]step_back[/code],
## [code]step_forward[/code] and [code]close[/code]. All text is translated.

## The close button, Escape or the gamepad's B was pressed. The game decides what follows. The
## button shows only while this signal is connected.
signal close_requested

## The script of the [SReplay] autoload.
const Replay := preload("../sreplay.gd")
## The script of the bar's buttons, which draw their own symbols.
const Glyph := preload("sreplay_viewer_glyph.gd")
const _TIMELINE := preload("sreplay_viewer_timeline.gd")
const _GHOST_TIMELINE := preload("sreplay_viewer_ghost.gd")
const _REPLAY_TIMELINE := preload("sreplay_viewer_replay.gd")
const _PREVIEW := preload("sreplay_viewer_preview.gd")
const _MARKS := preload("sreplay_viewer_marks.gd")
const _SCALE := preload("ghost_scale.gd")
# The bar needs the width of so many letters, counted as squares.
const _WIDTH_IN_LETTERS: float = 38.0
const _MARGINS: Dictionary[StringName, float] = {
	&"margin_left": 0.75, &"margin_top": 0.25, &"margin_right": 0.75, &"margin_bottom": 0.5
}
const _SPEEDS: Array[float] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0]
const _NO_TICK: int = _TIMELINE.NO_TICK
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

## The player of the ghost or the clip to control. With none, the bar controls SReplay.
@export var player: GhostPlayer:
	set(value):
		player = value
		if is_node_ready():
			_choose_timeline()
## If [code]true[/code], a replay's scene is recorded as a clip while it plays, so that a drag or a
## step back shows its picture at once, while the game catches up unseen.
@export var preview_seeks: bool = true

# Found by path, so that this script also loads in a project whose plugin is not enabled yet.
var _replay: Replay
var _timeline := _TIMELINE.new()
var _preview := _PREVIEW.new()
var _is_dragging: bool = false
var _resumes_after_drag: bool = false
# Which way the last arrow or stick pointed: -1, 0 or 1.
var _direction: int = 0
# The trigger that is pulled, which sends an event for every tremor.
var _trigger: JoyAxis = JOY_AXIS_INVALID
# The Control that had the focus before the bar took it.
var _focus_lender_id: int = 0
var _desync_key: String
var _mouse_mode: Input.MouseMode = Input.MOUSE_MODE_VISIBLE
var _mouse_filters: Dictionary[Control, MouseFilter] = {}

@onready var _bar: Control = %Bar
@onready var _scrubber: HSlider = %Scrubber
@onready var _mark: _MARKS = %Mark
@onready var _play: Glyph = %Play
@onready var _time: Label = %Time
@onready var _note: Label = %Note
@onready var _desync: Button = %Desync
@onready var _speed_label: Label = %Speed
@onready var _close: Button = %Close


func _init() -> void:
	add_child(_preview, false, INTERNAL_MODE_FRONT)


func _ready() -> void:
	_bar.hide()
	_replay = get_node_or_null(^"/root/SReplay") as Replay
	if _replay != null:
		_replay.desync_detected.connect(_on_desync_detected)
		_replay.mode_changed.connect(_on_mode_changed.unbind(2))
	elif player == null:
		push_error("%s needs the SReplay autoload: enable the Ghost Replay plugin." % get_path())
	_choose_timeline()
	for control: Control in find_children("*", "Control"):
		_mouse_filters[control] = control.mouse_filter
	_bar.visibility_changed.connect(_on_bar_visibility_changed)
	resized.connect(_fit_to_view)
	theme_changed.connect(_fit_to_view)
	_fit_to_view()
	_scrubber.gui_input.connect(_on_scrubber_input)
	_scrubber.drag_started.connect(_on_drag_started)
	_scrubber.value_changed.connect(_on_scrubber_moved)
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
	_give_focus_back()


func _process(_delta: float) -> void:
	# A video shows the game alone.
	if OS.has_feature("movie"):
		return
	var can_preview: bool = preview_seeks and get_canvas_layer_node() != null
	_preview.replay = _replay if can_preview and _timeline is _REPLAY_TIMELINE else null
	_timeline.update()
	_bar.visible = _timeline.is_active() and not _gives_way()
	if not _bar.visible:
		return
	_scrubber.max_value = _timeline.get_length()
	if not _is_dragging:
		_scrubber.set_value_no_signal(_timeline.get_tick())
	_time.text = "%s / %s" % [_clock(int(_scrubber.value)), _clock(_timeline.get_length())]
	_speed_label.text = "%s×" % String.num(_timeline.get_speed(), 2).trim_suffix(".0")
	_play.symbol = &"pause" if _timeline.is_running() else &"play"
	_close.visible = close_requested.has_connections()
	_show_note()
	_show_desync()
	var desync_tick: int = _replay.desync_tick if _desync.visible else _NO_TICK
	_mark.show_marks(_timeline.event_ticks, desync_tick, _timeline.get_reached_tick())


# Not left to the unhandled stage, where a focused button would have taken Space.
func _input(event: InputEvent) -> void:
	if _is_over_unchanged_game():
		_set_clickable(not _replay._is_injecting())
		return
	var focused: Control = get_viewport().gui_get_focus_owner()
	var has_keys: bool = focused == null or is_ancestor_of(focused)
	if has_keys and _bar.is_visible_in_tree() and (_press(event, focused) or _skip(event)):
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


# Goes to the last or the next event if the input stands for that, and says whether it does.
func _skip(event: InputEvent) -> bool:
	var direction: int = int(event.is_action_pressed(&"ui_page_down", true))
	direction -= int(event.is_action_pressed(&"ui_page_up", true))
	var pull := event as InputEventJoypadMotion
	if pull != null and pull.axis in [JOY_AXIS_TRIGGER_LEFT, JOY_AXIS_TRIGGER_RIGHT]:
		if pull.axis_value > 0.6 and _trigger != pull.axis:
			_trigger = pull.axis
			direction = 1 if pull.axis == JOY_AXIS_TRIGGER_RIGHT else -1
		elif pull.axis_value < 0.3 and _trigger == pull.axis:
			_trigger = JOY_AXIS_INVALID
	var ticks: PackedInt64Array = _timeline.event_ticks
	if direction == 0 or ticks.is_empty() or not _timeline.is_active():
		return false
	var index: int = ticks.bsearch(_timeline.get_tick(), direction < 0) + mini(direction, 0)
	if index >= 0 and index < ticks.size():
		_timeline.set_running(false)
		_seek(ticks[index])
	return true


func _fit_to_view() -> void:
	var widest: float = get_viewport_rect().size.x / _WIDTH_IN_LETTERS
	var letter: int = _SCALE.snap(self, &"Label", minf(_SCALE.fit(self, &"Label"), widest))
	var is_themes: bool = letter == get_theme_font_size(&"font_size", &"Label")
	_bar.theme = null if is_themes else _SCALE.make_theme(letter)
	for side: StringName in _MARGINS:
		(%Margin as Control).add_theme_constant_override(side, roundi(_MARGINS[side] * letter))
	(_play.get_parent() as Control).add_theme_constant_override(
		&"separation", roundi(0.45 * letter)
	)
	_scrubber.custom_minimum_size.y = 1.75 * letter
	_speed_label.custom_minimum_size.x = 3.25 * letter
	for button_name: StringName in [&"Slower", &"Faster"]:
		_button(button_name).custom_minimum_size.x = 2.5 * letter


func _button(button_name: StringName) -> Button:
	return null if button_name.is_empty() else get_node("%" + button_name) as Button


func _choose_timeline() -> void:
	_bar.hide()
	_preview.set_showing(false)
	if player != null:
		_timeline = _GHOST_TIMELINE.new(player)
	elif _replay != null:
		_timeline = _REPLAY_TIMELINE.new(_replay, _preview)
	else:
		_timeline = _TIMELINE.new()


# At once, so that a handler which frees the pointer for a menu has the last word.
func _on_mode_changed() -> void:
	if _timeline is _REPLAY_TIMELINE:
		_bar.hide()


# The viewer that `--sreplay-play` puts below the autoload leaves the place to the game's own.
func _gives_way() -> bool:
	if _replay == null or not _replay.is_ancestor_of(self):
		return false
	for other: Control in get_tree().get_nodes_in_group(&"_sreplay_viewers"):
		if other != self and other.get(&"player") == null and other.is_visible_in_tree():
			return true
	return false


func _is_over_unchanged_game() -> bool:
	return _replay != null and _replay._is_playing_game()


func _clock(tick: int) -> String:
	var hundredths: int = floori(100.0 * tick / _timeline.get_tick_rate())
	var minutes: int = floori(hundredths / 6000.0)
	return "%d:%05.2f" % [minutes, hundredths % 6000 / 100.0]


func _on_bar_visibility_changed() -> void:
	if _is_dragging:
		_on_drag_ended(true)
	_set_clickable(true)
	var owns_input: bool = _bar.is_visible_in_tree() and not _is_over_unchanged_game()
	for control: Control in _mouse_filters:
		if control is Button or control is Slider:
			control.focus_mode = FOCUS_ALL if owns_input else FOCUS_NONE
	_free_pointer(owns_input)
	if not owns_input:
		_give_focus_back()
	elif _play.is_inside_tree():
		var lender: Control = get_viewport().gui_get_focus_owner()
		if lender != null and not is_ancestor_of(lender):
			_focus_lender_id = lender.get_instance_id()
		_play.grab_focus()


# At the end of the frame, since the menu that opened the viewer may be shown only after it closes.
func _give_focus_back() -> void:
	if _focus_lender_id != 0:
		Callable(SReplayViewer, &"_focus_if_free").call_deferred(_focus_lender_id)
	_focus_lender_id = 0


static func _focus_if_free(control_id: int) -> void:
	var control := instance_from_id(control_id) as Control
	if control == null or not control.is_visible_in_tree() or control.focus_mode == FOCUS_NONE:
		return
	if control.get_viewport().gui_get_focus_owner() == null:
		control.grab_focus()


# Shows a pointer that the game had hidden or captured, or gives it back.
func _free_pointer(is_free: bool) -> void:
	# During a replay, Input gives the recorded mode.
	var mode := DisplayServer.mouse_get_mode() as int as Input.MouseMode
	if is_free and mode != Input.MOUSE_MODE_VISIBLE:
		_mouse_mode = mode
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif not is_free and _mouse_mode != Input.MOUSE_MODE_VISIBLE:
		Input.mouse_mode = _mouse_mode
		_mouse_mode = Input.MOUSE_MODE_VISIBLE


func _toggle() -> void:
	if _timeline.is_active():
		_timeline.set_running(not _timeline.is_running())


func _step(ticks: int) -> void:
	if _timeline.is_active():
		_timeline.set_running(false)
		_seek(_timeline.get_tick() + ticks)


# The game may have given a ghost a speed between two of the bar's.
func _change_speed(by: int) -> void:
	if _timeline.is_active():
		var index: int = _SPEEDS.bsearch(_timeline.get_speed(), by < 0) + mini(by, 0)
		_timeline.set_speed(_SPEEDS[clampi(index, 0, _SPEEDS.size() - 1)])


func _seek(tick: int) -> void:
	if _timeline.is_active():
		_timeline.seek(clampi(tick, 0, _timeline.get_length()))


func _on_drag_started() -> void:
	_is_dragging = _timeline.is_active()
	_resumes_after_drag = _is_dragging and _timeline.is_running()
	if _resumes_after_drag:
		_timeline.set_running(false)


func _on_scrubber_moved(tick: float) -> void:
	if _is_dragging and _timeline.is_active():
		_timeline.drag_to(int(tick))


func _on_drag_ended(_has_changed: bool) -> void:
	_is_dragging = false
	_seek(int(_scrubber.value))
	if _resumes_after_drag and _timeline.is_active() and _scrubber.value < _scrubber.max_value:
		_timeline.set_running(true)


func _on_scrubber_input(event: InputEvent) -> void:
	if _scrub(event):
		_scrubber.accept_event()


# Moves along the replay if the event is an arrow or End, and says whether it is.
func _scrub(event: InputEvent) -> bool:
	if not _timeline.is_active():
		return false
	var length: int = _timeline.get_length()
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
		var jump: int = maxi(_timeline.get_tick_rate(), floori(length / _JUMPS))
		_seek(_timeline.get_tick() + direction * jump)
	return true


func _on_desync_detected(_tick_number: int, key: StringName) -> void:
	_desync_key = key


func _go_to_desync() -> void:
	if _timeline.is_active():
		_timeline.set_running(false)
		_seek(_replay.desync_tick)


# A replay's tick, which flags and messages name, then a seek's progress or the latest event.
func _show_note() -> void:
	var tick := int(_scrubber.value)
	var parts := PackedStringArray()
	var missing := PackedStringArray()
	if _timeline is _REPLAY_TIMELINE:
		parts.append(tr("Tick %d") % tick)
	if _preview.is_showing():
		missing = _preview.get_missing_names()
		parts.append(tr("Preview") if missing.is_empty() else tr("Rough preview"))
	var reached: int = _timeline.get_reached_tick()
	if reached != _NO_TICK:
		var percent: String = " %d%%" % (100.0 * reached / tick) if reached < tick else ""
		parts.append(tr("Seeking") + percent)
	var event: int = _timeline.event_ticks.bsearch(tick, false) - 1
	if event >= 0 and tick - _timeline.event_ticks[event] < _timeline.get_tick_rate():
		parts.append(_timeline.event_names[event].left(80))
	_note.text = " · ".join(parts)
	_note.tooltip_text = "\n".join([tr("The preview lacks:")] + Array(missing)) if missing else ""


func _show_desync() -> void:
	var has_desync: bool = _timeline is _REPLAY_TIMELINE and _replay.desync_tick != _NO_TICK
	if _desync.has_focus() and not has_desync:
		_play.grab_focus()
	_desync.visible = has_desync
	if has_desync:
		_desync.text = tr("Desync at %s") % _clock(_replay.desync_tick)
		if not _desync_key.is_empty():
			_desync.text += ": " + _desync_key.left(80).c_escape()
		_desync.tooltip_text = _desync.text
