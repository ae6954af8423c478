extends ScriptedPlayer
## Runs right, jumps and rests at set places, and slashes whatever is in the way.

## For each level, the x of every jump.
const JUMPS: Dictionary[String, Array] = {
	"meadow": [600, 970, 1770, 2230, 2490, 2760, 3790, 4170],
	"ruins": [470, 730, 990, 1330, 2590, 2850, 3290, 3560, 4330, 4590],
}
## For each level, the x of every rest and its ticks. They leave a person time to gain.
const RESTS: Dictionary[String, Dictionary] = {
	"meadow": {800: 20, 2040: 25, 3450: 25},
	"ruins": {1180: 20, 2380: 30, 3900: 38},
}

var _last_x := 0.0
var _jump_ticks := 0

@onready var _level_id := (get_parent() as Course).race.level_id
@onready var _player: Player = $"../Player"


func _decide() -> Dictionary:
	var x := _player.position.x
	_jump_ticks -= 1
	for mark: int in JUMPS[_level_id]:
		if _last_x < mark and mark <= x:
			_jump_ticks = 22
	for mark: int in RESTS[_level_id]:
		if _last_x < mark and mark <= x:
			delay = RESTS[_level_id][mark]
	_last_x = x

	var actions := {&"right": 1.0}
	if _jump_ticks > 0:
		actions[&"jump"] = 1.0
	if not _held.has(&"attack") and get_tree().get_nodes_in_group(&"breakable").any(_is_in_the_way):
		actions[&"attack"] = 1.0
	return actions


func _is_in_the_way(target: Node2D) -> bool:
	return Rect2(0, -80, 105, 200).has_point(target.position - _player.position)
