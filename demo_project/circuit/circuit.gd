extends Course
## The time trial: three laps against three medal ghosts, under strict rules.

@onready var car: Car = $Car
@onready var track: Track = $Track
@onready var _camera: Node3D = $CameraArm
@onready var _beacon: Node3D = $Beacon
@onready var _dashboard: Label = $Hud/Dashboard


func _ready() -> void:
	super()
	Settings.changed.connect(_choose_ghost_look)
	_choose_ghost_look()


func _physics_process(delta: float) -> void:
	super(delta)
	if car.controllable and SReplay.is_action_just_pressed(&"recover"):
		# The lap line is the race's last child, and so comes before its first gate.
		car.place((race.get_child(race.get_next_gate() - 1) as GhostGate3D).transform)
		recorder.mark_teleport()
	_camera.position = car.position
	_camera.rotation.y = lerp_angle(_camera.rotation.y, car.rotation.y, 0.09)


func _process(_delta: float) -> void:
	_dashboard.text = "%d km/h" % (absf(car.speed) * 3.6)


func show_attempts(runs: Array[GhostData]) -> void:
	# A crowd draws one mesh, so weld the car's parts together.
	var surface := SurfaceTool.new()
	for part: MeshInstance3D in car.find_children("*", "MeshInstance3D"):
		if part.name != &"Shadow":
			surface.append_from(part.mesh, 0, part.transform)
	($CrowdMesh as MultiMeshInstance3D).multimesh.mesh = surface.commit()
	super(runs)


func _set_controllable(controllable: bool) -> void:
	car.controllable = controllable


func _choose_ghost_look() -> void:
	ghost.target_path = ghost.get_path_to(_beacon) if Settings.beacon else ^""
	if not Settings.beacon:
		_beacon.hide()
