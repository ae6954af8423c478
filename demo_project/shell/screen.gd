class_name Screen
extends CanvasLayer
## Something shown over the game, which Escape closes.


func _init() -> void:
	layer = 10
	process_mode = PROCESS_MODE_ALWAYS


func _unhandled_input(event: InputEvent) -> void:
	if visible and (event.is_action_pressed(&"ui_cancel") or event.is_action_pressed(&"pause")):
		get_viewport().set_input_as_handled()
		_back()


func add_caption(text: String) -> void:
	var caption := Label.new()
	caption.text = text
	caption.theme_type_variation = &"Caption"
	add_child(caption)
	caption.set_anchors_and_offsets_preset(
		Control.PRESET_CENTER_TOP, Control.PRESET_MODE_MINSIZE, 12
	)


## What Escape does.
func _back() -> void:
	queue_free()
