@tool
class_name Track
extends Path3D
## Builds the road, its barriers and the trees along a closed curve.

const ROAD := 6.0
const BARRIER := 11.0
const SEGMENTS := 160

@export var tree: Mesh


func _ready() -> void:
	var red := Color("e2465a")
	var white := Color("fff4e3")
	_add_strip(Vector2(-ROAD, 0), Vector2(ROAD, 0), [Color("55566e"), Color("595a73")])
	_add_strip(Vector2(-0.12, 0.02), Vector2(0.12, 0.02), [white, Color("595a73")])
	for side: float in [-1.0, 1.0]:
		_add_strip(Vector2(side * ROAD, 0), Vector2(side * (ROAD + 0.9), 0), [red, white])
		var foot := Vector2(side * BARRIER, -0.1)
		_add_barrier(_add_strip(foot, foot + Vector2(0, 1.1), [Color("4f7fd9"), white]))
	_add_trees()


func is_on_road(point: Vector3) -> bool:
	return point.distance_to(curve.get_closest_point(point)) < ROAD + 0.9


## The middle of the road, facing forwards, [param offset] metres from the start.
func pose_at(offset: float) -> Transform3D:
	var length := curve.get_baked_length()
	var point := curve.sample_baked(fposmod(offset, length))
	var ahead := curve.sample_baked(fposmod(offset + 1.0, length))
	return Transform3D(Basis.looking_at(ahead - point), point)


## Sweeps the line between two points of the road's cross-section around the circuit.
func _add_strip(from: Vector2, to: Vector2, colors: Array[Color]) -> Mesh:
	var surface := SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	var step := curve.get_baked_length() / SEGMENTS
	var edges: Array[Vector3] = [Vector3(from.x, from.y, 0), Vector3(to.x, to.y, 0)]
	for segment in SEGMENTS:
		var poses: Array[Transform3D] = [pose_at(segment * step), pose_at((segment + 1) * step)]
		surface.set_color(colors[segment % 2])
		for corner: int in [0, 2, 1, 1, 2, 3]:
			surface.add_vertex(poses[corner >> 1] * edges[corner & 1])
	var strip := MeshInstance3D.new()
	strip.mesh = surface.commit()
	strip.material_override = preload("res://circuit/paint.tres")
	add_child(strip)
	return strip.mesh


func _add_barrier(mesh: Mesh) -> void:
	var shape := mesh.create_trimesh_shape()
	shape.backface_collision = true
	var collider := CollisionShape3D.new()
	collider.shape = shape
	var barrier := StaticBody3D.new()
	barrier.add_child(collider)
	add_child(barrier)


func _add_trees() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var poses: Array[Transform3D] = []
	for _attempt in 320:
		var spot := pose_at(random.randf() * curve.get_baked_length())
		var point := spot * Vector3(random.randf_range(-55.0, 55.0), 0, 0)
		var size := random.randf_range(0.7, 1.5)
		if point.distance_to(curve.get_closest_point(point)) > BARRIER + 5.0:
			poses.append(
				Transform3D(Basis().scaled(Vector3.ONE * size), point + Vector3.UP * size * 3)
			)
	var forest := MultiMeshInstance3D.new()
	forest.multimesh = MultiMesh.new()
	forest.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	forest.multimesh.mesh = tree
	forest.multimesh.instance_count = poses.size()
	for index in poses.size():
		forest.multimesh.set_instance_transform(index, poses[index])
	add_child(forest)
