class_name Message
extends CanvasLayer
## A line of text over everything else, for a few seconds.

@onready var _label: Label = $Label
@onready var _timer: Timer = $Timer


func _ready() -> void:
	_timer.timeout.connect(hide)


func say(text: String) -> void:
	_label.text = text
	_timer.start()
	show()
