extends "dash.gd"
## A dash with one more rule, which is the name of its scene's root.

const STUN_SECONDS := 0.5
const BOOST_MSEC := 100

var has_tripped := false

var _boost_until := 0
var _rewind: GhostRewind


func _ready() -> void:
	super()
	match name:
		&"Tween":
			_pace = 0.0
			create_tween().tween_property(self, "_pace", 1.0, 0.37)
		&"Clock":
			_boost_until = Time.get_ticks_msec() + BOOST_MSEC
		&"Sound":
			_play_start_signal()
		&"Rewind":
			_rewind = GhostRewind.new()
			add_child(_rewind)
		&"Always":
			process_mode = PROCESS_MODE_ALWAYS
			race.process_mode = PROCESS_MODE_PAUSABLE


func _physics_process(delta: float) -> void:
	match name:
		&"Edges":
			runner.position.x += 5.0 * float(Input.is_action_just_pressed(&"ui_accept"))
		&"Clock":
			_pace = 2.0 if ignores_rules or Time.get_ticks_msec() < _boost_until else 1.0
		&"Rewind":
			if SReplay.is_action_just_pressed(&"ui_left"):
				_rewind.rewind(0.2)
		&"Stun", &"HitStop":
			if runner.position.x > 30.0 and not has_tripped:
				_trip()
	super(delta)


func _unhandled_input(event: InputEvent) -> void:
	if name == &"Callback" and event.is_action_pressed(&"ui_accept"):
		runner.position.x += 5.0


func _trip() -> void:
	has_tripped = true
	_is_held = true
	var timer := get_tree().create_timer(STUN_SECONDS)
	get_tree().paused = name == &"HitStop"
	await timer.timeout
	get_tree().paused = false if name == &"HitStop" else get_tree().paused
	_is_held = false


func _play_start_signal() -> void:
	var player := AudioStreamPlayer.new()
	player.stream = AudioStreamWAV.new()
	player.stream.data = PackedByteArray(range(100))
	add_child(player)
	player.play()
	_is_held = true
	await player.finished
	_is_held = false
