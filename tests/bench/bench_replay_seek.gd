# run: --max-fps 60
extends "support/benchmark.gd"
## Seeking ten minutes of a light unchanged game, on the real clock.

const GAME := "res://bench/support/light_game.tscn"
const FILE := "user://light.replay"
const LENGTH := 10 * MINUTE


func run() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	_time_process(LENGTH + RATE, ["--sreplay-record=" + FILE])
	var own_ticks := _time_process(LENGTH, []) - _time_process(1, [])
	var recording := SReplay.Recording.new()
	require(recording.load(FILE) == OK, "the game was recorded")
	SReplay.recording = recording
	SReplay.playback_rate = SReplay.Rate.PAUSED
	var times := await medians({seek = _time_seek}, 3)
	var work := "Seeking ten minutes of a light unchanged game, by the clock"
	report_share(work, "ns", times.seek, "the game's own ticks", own_ticks)
	get_tree().unload_current_scene()
	await ticks(2)


func _time_seek() -> float:
	SReplay.play()
	var start := Time.get_ticks_usec()
	SReplay.seek(LENGTH)
	await SReplay.seek_finished
	var time := (Time.get_ticks_usec() - start) * 1000.0
	require(SReplay.current_tick == LENGTH and SReplay.desync_tick == -1, "the replay is exact")
	SReplay.stop()
	await ticks(2)
	return time


## Nanoseconds by the clock for so many frames of the game, in a process with no limiter.
func _time_process(frames: int, flags: Array[String]) -> float:
	var arguments := ["--headless", "--fixed-fps", "60", "--quit-after", str(frames), GAME]
	arguments += ["--path", ProjectSettings.globalize_path("res://"), "--"] + flags
	var start := Time.get_ticks_usec()
	OS.execute(OS.get_executable_path(), arguments, [])
	return (Time.get_ticks_usec() - start) * 1000.0
