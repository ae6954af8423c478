extends Course
## A platformer level: one lap from the start, past each lantern, to the flag.

const RewindKey := preload("rewind_key.gd")

## The share of the way to the fox that the camera moves each tick.
const CAMERA_FOLLOW := Vector2(0.12, 0.05)

@onready var player: Player = $Player
@onready var _camera: Camera2D = $Camera


func _ready() -> void:
	super()
	race.gate_passed.connect(_on_lantern_reached.unbind(2))
	player.died.connect(($Hud/DeathReplay as DeathReplay).show_death)
	player.respawned.connect(recorder.mark_teleport)
	$Hud/GhostHud.add_to_group(&"rewind_ignore")
	$Hud/GhostToggle.add_to_group(&"rewind_ignore")
	add_child(RewindKey.new(self))


func _physics_process(delta: float) -> void:
	super(delta)
	_camera.position += (player.position - _camera.position) * CAMERA_FOLLOW


func _set_controllable(controllable: bool) -> void:
	player.controllable = controllable


func _on_lantern_reached(index: int) -> void:
	var lantern: GhostGate2D = race.get_node("Lantern%d" % (index + 1))
	(lantern.get_node(^"Glow") as Sprite2D).show()
	player.checkpoint = lantern.position
