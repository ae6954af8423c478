class_name DeathReplay
extends SubViewportContainer
## Shows each death again in slow motion, in a corner, while the run goes on.

## The seconds before and after the death that are shown.
const BEFORE := 0.8
const AFTER := 0.4

@onready var _recorder: GhostRecorder = $Recorder
@onready var _player: GhostPlayer = $View/Player


func _ready() -> void:
	_player.finished.connect(_player.stop)
	_player.finished.connect(hide)
	# Nobody watches a verification, and a replay has a viewer with a slow motion of its own.
	if SReplay.mode != SReplay.Mode.REPLAYING:
		_recorder.start()


func show_death() -> void:
	if _recorder.is_recording():
		var wait := create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		wait.tween_callback(_play).set_delay(AFTER)


func _play() -> void:
	_player.data = _recorder.get_clip(BEFORE + AFTER)
	_player.play()
	show()
