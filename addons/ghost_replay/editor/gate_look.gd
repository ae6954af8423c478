@tool
extends RefCounted
## The colour of each role of a gate, which is the same in the 2D and the 3D view.

const COLORS: Dictionary[int, Color] = {
	GhostGate2D.ROLE_CHECKPOINT: Color(1.0, 0.8, 0.25),
	GhostGate2D.ROLE_START: Color(0.4, 0.95, 0.5),
	GhostGate2D.ROLE_FINISH: Color(1.0, 0.4, 0.4),
	GhostGate2D.ROLE_LAP_LINE: Color(0.45, 0.8, 1.0),
}
