@tool
extends EditorNode3DGizmoPlugin
## Draws a [GhostGate3D] with an arrow through it, and gives it a handle for each side of its size.

const GateLook := preload("gate_look.gd")

const SHORTEST_SIDE: float = 0.1


func _init() -> void:
	for role: int in GateLook.COLORS:
		create_material(str(role), GateLook.COLORS[role])
	create_handle_material("handles")


func _get_gizmo_name() -> String:
	return "GhostGate3D"


func _has_gizmo(node: Node3D) -> bool:
	return node is GhostGate3D


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	var gate := gizmo.get_node_3d() as GhostGate3D
	var half := Vector3(gate.size.x, gate.size.y, 0.0) / 2.0
	var corners: Array[Vector3] = [half, half * Vector3(1, -1, 1), -half, half * Vector3(-1, 1, 1)]
	var tip: Vector3 = Vector3.FORWARD * minf(half.x, half.y)
	var lines := PackedVector3Array([Vector3.ZERO, tip])
	for index: int in 4:
		var barb: Vector3 = tip * 0.7 + corners[index].sign() * tip.length() * 0.12
		lines.append_array([corners[index], corners[index - 1], tip, barb])
	gizmo.clear()
	gizmo.add_lines(lines, get_material(str(gate.role), gizmo))
	gizmo.add_collision_segments(lines)
	var handles := PackedVector3Array([half * Vector3.RIGHT, half * Vector3.UP])
	gizmo.add_handles(handles, get_material("handles", gizmo), [])


func _get_handle_name(_gizmo: EditorNode3DGizmo, _axis: int, _secondary: bool) -> String:
	return "Size"


func _get_handle_value(gizmo: EditorNode3DGizmo, _axis: int, _secondary: bool) -> Variant:
	return (gizmo.get_node_3d() as GhostGate3D).size


func _set_handle(
	gizmo: EditorNode3DGizmo, axis: int, _secondary: bool, camera: Camera3D, point: Vector2
) -> void:
	var gate := gizmo.get_node_3d() as GhostGate3D
	var eye: Vector3 = camera.project_ray_origin(point)
	var far: Vector3 = eye + camera.project_ray_normal(point) * camera.far
	var nearest: PackedVector3Array = Geometry3D.get_closest_points_between_segments(
		Vector3.ZERO, Basis.IDENTITY[axis] * camera.far, gate.to_local(eye), gate.to_local(far)
	)
	gate.size[axis] = maxf(snappedf(2.0 * nearest[0][axis], SHORTEST_SIDE), SHORTEST_SIDE)


func _commit_handle(
	gizmo: EditorNode3DGizmo, _axis: int, _secondary: bool, restore: Variant, cancel: bool
) -> void:
	var gate := gizmo.get_node_3d() as GhostGate3D
	if cancel:
		gate.size = restore
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Resize Gate")
	history.add_do_property(gate, &"size", gate.size)
	history.add_undo_property(gate, &"size", restore)
	history.commit_action()
