@tool
extends HBoxContainer
## The slider that previews a ghost, with a play button and the time.

signal time_changed(time: float)

var _play := Button.new()
var _slider := HSlider.new()
var _label := Label.new()


func _init() -> void:
	name = "GhostPreviewBar"
	_play.flat = true
	_play.toggle_mode = true
	_play.tooltip_text = "Play the ghost in the editor."
	_play.toggled.connect(_on_play_toggled)
	add_child(_play)
	_slider.size_flags_horizontal = SIZE_EXPAND_FILL
	_slider.size_flags_vertical = SIZE_SHRINK_CENTER
	_slider.step = 0.0
	_slider.tooltip_text = "Preview the ghost. Nothing of the preview is saved."
	_slider.value_changed.connect(_on_value_changed)
	add_child(_slider)
	_label.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	_label.custom_minimum_size.x = 130.0 * EditorInterface.get_editor_scale()
	add_child(_label)
	hidden.connect(_play.set_pressed.bind(false))


func _ready() -> void:
	_on_play_toggled(false)


func _process(delta: float) -> void:
	_slider.value = wrapf(_slider.value + delta, 0.0, _slider.max_value)


## Shows the bar for a ghost of [param duration] seconds.
func open(duration: float, time: float) -> void:
	_slider.max_value = duration
	_slider.value = time
	_show_time()
	show()


## The slider's position in seconds.
func get_time() -> float:
	return _slider.value


func _on_play_toggled(playing: bool) -> void:
	var theme_icon := &"Pause" if playing else &"Play"
	_play.icon = EditorInterface.get_editor_theme().get_icon(theme_icon, &"EditorIcons")
	set_process(playing)


func _on_value_changed(time: float) -> void:
	_show_time()
	time_changed.emit(time)


func _show_time() -> void:
	_label.text = "%.2f / %.2f s" % [_slider.value, _slider.max_value]
