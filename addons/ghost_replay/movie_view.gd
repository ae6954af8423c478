extends RefCounted
## What `ghost render` changes of the picture: a node that the camera follows, and no interface.
##
## Only the renderer is told, just before it draws, so a replayed game does not notice.

## Where a 3D camera is from the node that it follows, as for a clip.
const CAMERA_OFFSET := Vector3(0.0, 2.0, 5.0)

## The ids of the canvas items that are not below another.
var _top_items: Dictionary[int, bool] = {}


## Centres the picture on [param node], if that has a place.
static func follow(node: Node) -> void:
	var view := node.get_viewport()
	if node is CanvasItem:
		var canvas := view.canvas_transform
		var place := (node as CanvasItem).get_global_transform().origin
		canvas.origin += view.get_visible_rect().size / 2.0 - canvas * place
		var world := view.find_world_2d().canvas
		RenderingServer.viewport_set_canvas_transform(view.get_viewport_rid(), world, canvas)
	elif node.is_class("Node3D") and view.call(&"get_camera_3d") != null:
		# Untyped, since an engine that was built without 3D has no such classes.
		var camera: Node = view.call(&"get_camera_3d")
		var place: Vector3 = node.get(&"global_position")
		var pose := Transform3D(Basis(), place + CAMERA_OFFSET).looking_at(place)
		RenderingServer.camera_set_transform(camera.call(&"get_camera_rid") as RID, pose)


## Call it for each node that enters the tree.
func note(node: Node) -> void:
	if node is CanvasItem and node.get_parent() is not CanvasItem:
		_top_items[node.get_instance_id()] = true


## Hides the interface in [param view] and in the viewports within it: what is on a layer over the
## world, and over a 3D world any Control.
func hide_interface(view: Viewport) -> void:
	for id: int in _top_items.keys():
		var item := instance_from_id(id) as CanvasItem
		if item == null or not item.is_inside_tree():
			_top_items.erase(id)
		elif view.is_ancestor_of(item) and _is_interface(item):
			_hide(item)


static func _is_interface(item: CanvasItem) -> bool:
	var layer := item.get_canvas_layer_node()
	if layer != null:
		return layer.layer >= 0 and not layer.follow_viewport_enabled
	var view := item.get_viewport()
	var is_3d := view.has_method(&"get_camera_3d") and view.call(&"get_camera_3d") != null
	return item is Control and is_3d


# A game may show its world in a viewport among its Controls.
static func _hide(item: CanvasItem) -> void:
	if item is SubViewportContainer:
		return
	if item.find_children("*", "SubViewportContainer", true, false).is_empty():
		RenderingServer.canvas_item_set_visible(item.get_canvas_item(), false)
		return
	for child: Node in item.get_children():
		if child is CanvasItem:
			_hide(child as CanvasItem)
