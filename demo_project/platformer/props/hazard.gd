extends Area2D
## Hurts on touch. With a [member travel] it patrols, as a function of the tick.

## From the starting point to the far end of the patrol.
@export var travel := Vector2.ZERO
## Ticks for the way there and back.
@export var period := 180
## Radians a tick. A hazard that does not spin faces the way it walks.
@export var spin := 0.0

var _tick := 0

@onready var _home := position
@onready var _sprite: Sprite2D = $Sprite


func _ready() -> void:
	body_entered.connect(func(player: Player) -> void: player.hurt())
	set_physics_process(travel != Vector2.ZERO)


func _physics_process(_delta: float) -> void:
	_tick += 1
	var previous := position
	position = _home + travel * smoothstep(0.0, 1.0, pingpong(2.0 * _tick / period, 1.0))
	if spin != 0.0:
		_sprite.rotate(spin)
	else:
		_sprite.flip_h = position.x < previous.x
		_sprite.rotation = 0.06 * sin(_tick * 0.4)
