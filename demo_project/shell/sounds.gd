extends Node
## The [code]Sounds[/code] autoload: little sweeps, made on first use, so there are no audio files.

const RATE := 22050
## For each sound: first pitch and last pitch in hertz, and length in seconds.
const SWEEPS: Dictionary[StringName, Vector3] = {
	&"jump": Vector3(280, 620, 0.13),
	&"bounce": Vector3(140, 900, 0.28),
	&"slash": Vector3(1500, 300, 0.07),
	&"hit": Vector3(240, 70, 0.14),
	&"hurt": Vector3(420, 60, 0.4),
	&"count": Vector3(440, 440, 0.14),
	&"go": Vector3(880, 880, 0.35),
	&"gate": Vector3(990, 1320, 0.18),
	&"finish": Vector3(520, 1560, 0.6),
}


func play(sound: StringName) -> void:
	if not Settings.sound or AudioServer.get_driver_name() == "Dummy":
		return
	if not has_node(NodePath(sound)):
		var voice := AudioStreamPlayer.new()
		voice.name = sound
		voice.stream = _synthesize(SWEEPS[sound])
		add_child(voice)
	(get_node(NodePath(sound)) as AudioStreamPlayer).play()


func _synthesize(sweep: Vector3) -> AudioStreamWAV:
	var count := int(sweep.z * RATE)
	var samples := PackedByteArray()
	samples.resize(count * 2)
	var phase := 0.0
	for index in count:
		var progress := float(index) / count
		phase += lerpf(sweep.x, sweep.y, progress) / RATE
		var triangle := pingpong(phase * 4.0 + 1.0, 2.0) - 1.0
		samples.encode_s16(index * 2, int(triangle * (1.0 - progress) * 7000.0))
	var stream := AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = RATE
	stream.data = samples
	return stream
