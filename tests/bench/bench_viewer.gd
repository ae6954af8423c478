extends "support/benchmark.gd"
## A step back in the viewer, near the end of a ten-minute replay that has no snapshots.
##
## It runs on the real clock, since a seek fits its frames to that.
# run: --max-fps 60

const VIEWER := preload("res://addons/ghost_replay/ui/sreplay_viewer.tscn")
const Recorder := preload("support/walkers_recorder.gd")
const LENGTH := Recorder.LENGTH
const FRAME := 1e9 / RATE

var _viewer: SReplayViewer = VIEWER.instantiate()


func run() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	var layer := CanvasLayer.new()
	layer.add_child(_viewer)
	add_child(layer)
	SReplay.recording = _record_in_another_process()
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	await ticks(3)
	SReplay.seek(LENGTH - RATE)
	var first := await _frames_of_seek()

	var step_back: Button = _viewer.get_node("%StepBack")
	var first_step := Meter.time(step_back.pressed.emit)
	var preview: GhostPlayer = _viewer.find_children("*", "GhostPlayer", true, false)[0]
	require(preview.ghost_visible, "the picture shows")
	var second := await _frames_of_seek()
	require(SReplay.current_tick == LENGTH - RATE - 1, "the game has caught up")
	require(SReplay.desync_tick == -1, "the replay holds")

	var scrubber: Slider = _viewer.get_node("%Scrubber")
	scrubber.drag_started.emit()
	var drags := range(1, 100).map(
		func(step: int) -> float: return Meter.time(scrubber.set_value.bind(step * 7919 % 35000))
	)
	var work := "The picture of a first step back in the viewer, ten minutes into a replay"
	report_share(work, "ns", first_step, "a 60 Hz frame", FRAME)
	report_share("The slowest of 99 drags there", "ns", drags.max(), "a 60 Hz frame", FRAME)
	report("The game catching up after that step", amount(_sum(second), "ns"))
	report("The longest frame of those seeks", amount((first + second).max(), "ns"))
	work = "Seeking those ten minutes, while the preview is recorded"
	report_share(work, "ns", _sum(first), "the same without", _sum(second))
	SReplay.stop()
	get_tree().unload_current_scene()
	await ticks(2)


func _record_in_another_process() -> SReplay.Recording:
	OS.set_environment("ENGINE_TEST", (Recorder as Script).resource_path)
	var project := ProjectSettings.globalize_path("res://")
	OS.execute(OS.get_executable_path(), ["--headless", "--fixed-fps", "60", "--path", project], [])
	var recording := SReplay.Recording.new()
	require(recording.load(Recorder.FILE) == OK, "the replay was recorded")
	return recording


## The time of each frame until the seek has ended.
func _frames_of_seek() -> Array[float]:
	var times: Array[float] = []
	while times.size() < 3 or SReplay.is_seeking():
		var start := Meter.cpu_nsec()
		await get_tree().process_frame
		times.append(float(Meter.cpu_nsec() - start))
	return times


func _sum(times: Array[float]) -> float:
	return times.reduce(func(sum: float, time: float) -> float: return sum + time)
