extends Area2D
## Throws the fox higher than it can jump.

const SPEED := 1080.0

@onready var _sprite: Sprite2D = $Sprite
@onready var _rest_scale := _sprite.scale


func _ready() -> void:
	body_entered.connect(_on_body_entered)


func _on_body_entered(player: Player) -> void:
	player.bounce(SPEED)
	Sounds.play(&"bounce")
	_sprite.scale = _rest_scale * Vector2(1.3, 0.5)
	var tween := create_tween().set_trans(Tween.TRANS_ELASTIC).set_ease(Tween.EASE_OUT)
	tween.tween_property(_sprite, ^"scale", _rest_scale, 0.6)
