@tool
extends Node
## What the editor shows of a [GhostPlayer]: its path, a marker, and a posed copy of its character.
##
## A player of its own makes the copy, so nothing in the edited scene is moved.

const GhostPath := preload("ghost_path.gd")
const COPIED := [&"data", &"scene", &"properties", &"tint", &"label"]
const COLOR := Color(0.35, 0.9, 1.0)
const OUTLINE := Color(0.0, 0.0, 0.0, 0.6)

var _data: GhostData
var _player: GhostPlayer
var _canvas: Node2D
var _marker_3d: MeshInstance3D
var _lines_2d: PackedVector2Array
var _time := 0.0
var _zoom := 1.0


func _init() -> void:
	name = "GhostPreview"


func _process(_delta: float) -> void:
	var zoom := get_viewport().global_canvas_transform.get_scale().x
	if _canvas != null and zoom != _zoom:
		_zoom = zoom
		_canvas.queue_redraw()


## Everything that a preview of [param player] depends on.
static func settings_of(player: GhostPlayer) -> Array:
	var settings := [player.get_instance_id(), player.target_path, player.source_path]
	return settings + COPIED.map(player.get)


## Builds the preview of [param original], which must have data. Call it once, in the tree.
func show_player(original: GhostPlayer) -> void:
	_data = original.data
	var lines := GhostPath.lines(_data)
	if _data.is_3d():
		_add_mesh(Mesh.PRIMITIVE_LINES, lines)
		_marker_3d = _add_mesh(Mesh.PRIMITIVE_POINTS, [Vector3.ZERO])
	else:
		for point in lines:
			_lines_2d.append(Vector2(point.x, point.y))
		_canvas = Node2D.new()
		_canvas.z_index = RenderingServer.CANVAS_ITEM_Z_MAX
		_canvas.draw.connect(_draw_2d)
		add_child(_canvas)
	_copy_player(original)


## Poses the copy and the marker at [param time] seconds.
func seek(time: float) -> void:
	_time = time
	if _player != null:
		_player.seek(time)
	if _canvas != null:
		_canvas.queue_redraw()
	else:
		_marker_3d.position = _data.sample_transform_3d(time).origin


func _copy_player(original: GhostPlayer) -> void:
	var source := original.get_node_or_null(original.target_path)
	if source == null:
		source = original.get_node_or_null(original.source_path)
	if source == null and original.scene == null:
		return
	_player = GhostPlayer.new()
	for property: StringName in COPIED:
		_player.set(property, original.get(property))
	if source != null:
		_player.source_path = source.get_path()
	add_child(_player)


func _draw_2d() -> void:
	var pixel := EditorInterface.get_editor_scale() / _zoom
	if not _lines_2d.is_empty():
		_canvas.draw_multiline(_lines_2d, OUTLINE, 4.0 * pixel)
		_canvas.draw_multiline(_lines_2d, COLOR, 2.0 * pixel)
	var marker := _data.sample_transform_2d(_time).origin
	_canvas.draw_circle(marker, 6.0 * pixel, OUTLINE)
	_canvas.draw_circle(marker, 4.5 * pixel, Color.WHITE)


func _add_mesh(primitive: Mesh.PrimitiveType, points: PackedVector3Array) -> MeshInstance3D:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.no_depth_test = true
	material.disable_fog = true
	material.use_point_size = primitive == Mesh.PRIMITIVE_POINTS
	material.point_size = 9.0 * EditorInterface.get_editor_scale()
	material.albedo_color = Color.WHITE if material.use_point_size else COLOR
	var mesh := ArrayMesh.new()
	if not points.is_empty():
		var arrays := []
		arrays.resize(Mesh.ARRAY_MAX)
		arrays[Mesh.ARRAY_VERTEX] = points
		mesh.add_surface_from_arrays(primitive, arrays)
	var instance := MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = material
	instance.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(instance)
	return instance
