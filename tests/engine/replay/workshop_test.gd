extends "replay_test.gd"
## What the tests that build their own small games share.

const Workshop := preload("workshop.gd")
const WORKSHOP := "res://engine/replay/workshop.tscn"


func after_each() -> void:
	await super()
	Workshop.build = Callable()


## Records the level that [param build] makes as an unchanged game, and returns its history.
func record_game(build: Callable, length: int, store_user_files := false) -> Array:
	Workshop.build = build
	await frames()
	SReplay.record_game(WORKSHOP, store_user_files)
	return await finish_recording(length)


## The same for a game that uses SReplay.
func record_scene(build: Callable, length: int) -> Array:
	Workshop.build = build
	await frames()
	SReplay.record_scene(WORKSHOP)
	return await finish_recording(length)


func finish_recording(length: int) -> Array:
	await until_tick(length)
	stop_and_reload()
	return get_tree().current_scene.history.duplicate()


func beep(seconds: float) -> AudioStreamWAV:
	var sound := AudioStreamWAV.new()
	var samples := PackedByteArray()
	samples.resize(int(seconds * sound.mix_rate))
	sound.data = samples
	return sound
