extends Control
## A game that knows nothing of SReplay: a button that fills the window, and has the focus.

var presses = 0


func _ready():
	$Button.pressed.connect(func(): presses += 1)
	$Button.grab_focus()
