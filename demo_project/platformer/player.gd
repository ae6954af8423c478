class_name Player
extends CharacterBody2D
## The fox. It asks [code]SReplay[/code] where it would ask [Input], and counts time in
## physics ticks: that is all it takes for a run to replay exactly.

## The fox was hurt, and will soon be back at its last checkpoint.
signal died
## The fox is back at its last checkpoint.
signal respawned

const RUN_SPEED := 320.0
const ACCELERATION := 2600.0
const GRAVITY := 2000.0
const MAX_FALL_SPEED := 900.0
const JUMP_SPEED := 720.0
## A jump still counts this many ticks after leaving a ledge, or before landing.
const GRACE_TICKS := 6
const ATTACK_TICKS := 18
const RESPAWN_TICKS := 30
const PIT_DEPTH := 260.0

## False during the countdown and after the goal.
var controllable := false
var checkpoint := Vector2.ZERO

var _ledge_ticks := 0
var _jump_ticks := 0
var _attack_ticks := 0
var _respawn_ticks := 0
var _jumping := false

@onready var _flip_anchor: Node2D = $FlipAnchor
@onready var _reach: Area2D = $FlipAnchor/Reach
@onready var _move_animation: AnimationPlayer = $MoveAnimation
@onready var _attack_animation: AnimationPlayer = $AttackAnimation


func _ready() -> void:
	checkpoint = position


func _physics_process(delta: float) -> void:
	if _respawn_ticks > 0:
		_wait_for_respawn()
		return
	_run(delta)
	_jump(delta)
	_attack()
	move_and_slide()
	_animate()
	if position.y > PIT_DEPTH:
		hurt()
	# A replay reports the first tick on which this differs from the recording.
	SReplay.check(&"position", position)


func hurt() -> void:
	if _respawn_ticks == 0:
		_respawn_ticks = RESPAWN_TICKS
		_move_animation.play(&"hurt")
		Sounds.play(&"hurt")
		died.emit()


func bounce(speed: float) -> void:
	velocity.y = -speed
	_jumping = false
	_ledge_ticks = 0


func _run(delta: float) -> void:
	var direction := SReplay.get_axis(&"left", &"right") if controllable else 0.0
	velocity.x = move_toward(velocity.x, direction * RUN_SPEED, ACCELERATION * delta)
	if direction != 0.0:
		_flip_anchor.scale.x = signf(direction)


func _jump(delta: float) -> void:
	_ledge_ticks = GRACE_TICKS if is_on_floor() and velocity.y >= 0.0 else _ledge_ticks - 1
	_jump_ticks = GRACE_TICKS if _just_pressed(&"jump") else _jump_ticks - 1
	if _ledge_ticks > 0 and _jump_ticks > 0:
		bounce(JUMP_SPEED)
		_jump_ticks = 0
		_jumping = true
		Sounds.play(&"jump")
	var cut_short := _jumping and velocity.y < 0.0 and not SReplay.is_action_pressed(&"jump")
	var gravity := GRAVITY * (2.5 if cut_short else 1.0)
	velocity.y = minf(velocity.y + gravity * delta, MAX_FALL_SPEED)


func _attack() -> void:
	_attack_ticks -= 1
	if _attack_ticks <= 0 and _just_pressed(&"attack"):
		_attack_ticks = ATTACK_TICKS
		_attack_animation.stop()
		_attack_animation.play(&"slash")
		Sounds.play(&"slash")
	if _attack_ticks > ATTACK_TICKS - 12:
		for target: Node2D in _reach.get_overlapping_areas() + _reach.get_overlapping_bodies():
			Burst.destroy(target)


func _animate() -> void:
	if not is_on_floor():
		_move_animation.play(&"jump" if velocity.y < 0.0 else &"fall")
	else:
		_move_animation.play(&"run" if absf(velocity.x) > 20.0 else &"idle")


func _wait_for_respawn() -> void:
	_respawn_ticks -= 1
	if _respawn_ticks == 0:
		position = checkpoint
		velocity = Vector2.ZERO
		reset_physics_interpolation()
		_move_animation.play(&"idle")
		respawned.emit()


func _just_pressed(action: StringName) -> bool:
	return controllable and SReplay.is_action_just_pressed(action)
