@tool
extends EditorPlugin
## Shows gates in the editor: a gizmo for each [GhostGate3D], and a line for each [GhostGate2D].

const GateGizmo3D := preload("gate_gizmo_3d.gd")
const GateLook := preload("gate_look.gd")

## Pixels on the screen, so that a gate can be read at any zoom.
const ARROW_LENGTH: float = 28.0
const TITLES: Dictionary[int, String] = {
	GhostGate2D.ROLE_START: "Start",
	GhostGate2D.ROLE_FINISH: "Finish",
	GhostGate2D.ROLE_LAP_LINE: "Lap line",
}

var _gizmo := GateGizmo3D.new()


func _enter_tree() -> void:
	add_node_3d_gizmo_plugin(_gizmo)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_on_scene_edited)
	EditorInterface.get_editor_undo_redo().history_changed.connect(_on_scene_edited)


func _exit_tree() -> void:
	remove_node_3d_gizmo_plugin(_gizmo)
	EditorInterface.get_editor_undo_redo().version_changed.disconnect(_on_scene_edited)
	EditorInterface.get_editor_undo_redo().history_changed.disconnect(_on_scene_edited)


## Draws the edited scene's 2D gates over the editor's view of it.
func draw_gates(overlay: Control) -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene == null:
		return
	var checkpoints: Dictionary[Node, int] = {}
	for gate: GhostGate2D in scene.find_children("*", "GhostGate2D"):
		var title: String = TITLES.get(gate.role, "")
		if title.is_empty():
			checkpoints[gate.get_parent()] = checkpoints.get(gate.get_parent(), 0) + 1
			title = str(checkpoints[gate.get_parent()])
		if gate.is_visible_in_tree():
			_draw_gate(overlay, gate, title)


## A gate's warnings and its race's depend on the other gates, of whose edits they hear nothing.
func _on_scene_edited() -> void:
	update_overlays()
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene == null:
		return
	for race: Node in scene.find_children("*", "GhostRace"):
		race.propagate_call(&"update_configuration_warnings")


func _draw_gate(overlay: Control, gate: GhostGate2D, title: String) -> void:
	var to_screen: Transform2D = gate.get_viewport_transform() * gate.global_transform
	var color: Color = GateLook.COLORS[gate.role]
	var scale: float = EditorInterface.get_editor_scale()
	var half := Vector2(0.0, gate.width / 2.0)
	var arrow: Vector2 = to_screen.x.normalized() * ARROW_LENGTH * scale
	var tip: Vector2 = to_screen.origin + arrow
	var lines := PackedVector2Array([to_screen * -half, to_screen * half, to_screen.origin, tip])
	lines.append_array([tip, tip - arrow.rotated(0.5) * 0.4, tip, tip - arrow.rotated(-0.5) * 0.4])
	overlay.draw_multiline(lines, Color(0.0, 0.0, 0.0, 0.6), 4.0 * scale)
	overlay.draw_multiline(lines, color, 2.0 * scale)
	var font: Font = overlay.get_theme_default_font()
	var size: int = overlay.get_theme_default_font_size()
	var corner: Vector2 = to_screen.origin + Vector2(6.0, -12.0) * scale
	overlay.draw_string_outline(
		font, corner, title, HORIZONTAL_ALIGNMENT_LEFT, -1, size, 4, Color.BLACK
	)
	overlay.draw_string(font, corner, title, HORIZONTAL_ALIGNMENT_LEFT, -1, size, color)
