extends Node2D
## The main scene: the title menu, and attract mode when it is left alone.

var _menu := TitleMenu.new()

@onready var _idle_timer: Timer = $IdleTimer


func _ready() -> void:
	add_child(_menu)
	_idle_timer.timeout.connect(_on_idle)
	if "--scripted" in OS.get_cmdline_user_args():
		Game.add_child(preload("res://scripted/ghost_check.gd").new())
	elif "--make-ghosts" in OS.get_cmdline_user_args():
		Game.add_child(preload("res://scripted/ghost_maker.gd").new())


func _input(_event: InputEvent) -> void:
	_idle_timer.start()


func _on_idle() -> void:
	if _menu.visible:
		Game.screens.add_child(AttractScreen.new())
