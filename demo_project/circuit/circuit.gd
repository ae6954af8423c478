extends Course
## The time trial: three laps through the gates, under strict rules.

var _last_gate: Area3D

@onready var car: Car = $Car
@onready var track: Track = $Track
@onready var _gates := $Gates.get_children()
@onready var _finish_line: Area3D = $FinishLine
@onready var _camera: Node3D = $CameraArm
@onready var _beacon: Node3D = $Beacon
@onready var _dashboard: Label = $Hud/Dashboard


func _ready() -> void:
	super()
	_last_gate = _finish_line
	for gate: Area3D in _gates + [_finish_line]:
		gate.body_entered.connect(_on_gate_entered.bind(gate).unbind(1))
	Settings.changed.connect(_choose_ghost_look)
	_choose_ghost_look()


func _physics_process(delta: float) -> void:
	super(delta)
	if car.controllable and SReplay.is_action_just_pressed(&"recover"):
		car.place(_last_gate.transform)
		recorder.mark_teleport()
	_camera.position = car.position
	_camera.rotation.y = lerp_angle(_camera.rotation.y, car.rotation.y, 0.09)


func _process(_delta: float) -> void:
	var lap := mini(lap_times.size() + 1, laps)
	_dashboard.text = "Lap %d of %d\n%d km/h" % [lap, laps, absf(car.speed) * 3.6]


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


func _on_gate_entered(gate: Area3D) -> void:
	var next := 0 if _last_gate == _finish_line else _last_gate.get_index() + 1
	if gate != (_gates[next] if next < _gates.size() else _finish_line):
		return
	_last_gate = gate
	if gate == _finish_line:
		finish_lap()
	else:
		race.pass_gate(next)
