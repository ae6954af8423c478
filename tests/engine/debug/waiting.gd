extends AudioStreamPlayer
## A game that waits for the wall clock, and for a sound of two seconds.

var has_waited := false
var has_heard := false
var luck := 0

var _start := Time.get_ticks_msec()
var _dice := RandomNumberGenerator.new()


func _ready() -> void:
	randomize()
	luck = _dice.randi() + randi()
	var sound := AudioStreamWAV.new()
	var samples := PackedByteArray()
	samples.resize(2 * sound.mix_rate)
	sound.data = samples
	stream = sound
	finished.connect(func() -> void: has_heard = true)
	play()


func _process(_delta: float) -> void:
	has_waited = Time.get_ticks_msec() - _start >= 3000
