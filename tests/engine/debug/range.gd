extends Node2D
## A game with a rare bug: Space reads the third bullet after that is gone. With --faults, the keys
## 1 to 4 crash it, hang it, spoil a position and drop the player, and 5 asks for a clipboard.

var shots := 0
var bullet: Node2D

@onready var player: CharacterBody2D = $Player


func _physics_process(delta: float) -> void:
	player.position.x += Input.get_axis(&"ui_left", &"ui_right") * 60.0 * delta
	if Input.is_action_just_pressed(&"ui_up"):
		shots += 1
		print("shot ", shots)
		bullet = Node2D.new()
		add_child(bullet)
		get_tree().create_timer(0.3).timeout.connect(bullet.queue_free)
	if Input.is_action_just_pressed(&"ui_accept") and shots == 3:
		if not "--fixed" in OS.get_cmdline_user_args():
			player.position = bullet.position
	player.position += player.velocity * delta


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or not "--faults" in OS.get_cmdline_user_args():
		return
	match (event as InputEventKey).keycode:
		KEY_1:
			OS.kill(OS.get_process_id())
		KEY_2:
			Semaphore.new().wait()
		KEY_3:
			player.position.x = NAN
		KEY_4:
			player.velocity.y = 1000.0
		KEY_5:
			DisplayServer.clipboard_get()
