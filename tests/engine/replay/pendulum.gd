extends Node
## A game whose every number depends on exact deltas. It tells its debugger of every tenth tick.

static var swings := 0

var ticks := 0
var tick_seconds := 0.0
var frame_seconds := 0.0
var rings := []


func _ready() -> void:
	get_tree().create_timer(0.1).timeout.connect(_ring)


func _physics_process(delta: float) -> void:
	ticks += 1
	tick_seconds += delta
	if ticks % 10 == 0 and EngineDebugger.is_active():
		EngineDebugger.send_message("pendulum:tick", [ticks])


func _process(delta: float) -> void:
	frame_seconds += delta
	if ticks == 100:
		if EngineDebugger.is_active():
			EngineDebugger.send_message("pendulum:end", [tick_seconds, frame_seconds, rings])
	elif ticks == 110:
		get_tree().quit()


func _ring() -> void:
	rings.append(ticks)
	swings += 2 if OS.has_environment("PENDULUM_SWINGS_TWICE") else 1
	get_tree().create_timer(0.1).timeout.connect(_ring)
