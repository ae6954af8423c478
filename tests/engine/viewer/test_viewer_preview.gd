extends "viewer_test.gd"
## A step back or a drag shows its picture at once, and the replay goes on as if nobody had looked.

const Wanderer = preload("wanderer.gd")
const SCENE = "res://engine/viewer/wanderer.tscn"
## The recorder's 0.25 px, and how far the body can get in the 10 µs that a preview is past a tick.
const MOST_OFF = 0.25 + 400 * 60 * 1e-5

var _layer


func before_each():
	_layer = CanvasLayer.new()
	_viewer = VIEWER.instantiate()
	_layer.add_child(_viewer)
	add_child(_layer)


func after_each():
	SReplay.stop()
	get_tree().unload_current_scene()
	await ticks(2)


func test_a_step_back_and_a_drag_in_lockstep():
	await _check_previews(SReplay.record_game)


func test_the_same_with_many_ticks_in_a_frame():
	await _check_previews(SReplay.record_scene)


func test_it_can_be_turned_off():
	_viewer.preview_seeks = false
	await _play_to(SReplay.record_scene, 150)
	_part("StepBack").pressed.emit()
	check(_picture() == null and _layer.layer == 1)
	await _arrival()
	check_eq(get_tree().current_scene.tick, 149)


func _check_previews(record):
	var places = await _play_to(record, 150)
	for tick in [149, 148]:
		_part("StepBack").pressed.emit()
		_check_picture(tick, places)
		await frames()
	check("Preview" in _part("Note").text and _layer.layer > 5, _part("Note").text)
	await _arrival()
	check(_picture() == null and _layer.layer == 1, "the game shows again")
	check_eq(get_tree().current_scene.tick, 148)

	var scrubber = _part("Scrubber")
	scrubber.drag_started.emit()
	for tick in [20, 130, 50, 70, 2]:
		scrubber.value = tick
		_check_picture(tick, places)
		await frames()
	scrubber.value = 170
	check(_picture() == null, "what has not been played has no picture")
	scrubber.drag_ended.emit(true)
	await _arrival()
	_part("StepBack").pressed.emit()
	_check_picture(169, places)
	_part("Play").pressed.emit()
	await SReplay.playback_finished
	check_eq([SReplay.desync_tick, Wanderer.places[175]], [-1, places[175]])


# Records the scene, and seeks in its replay. Returns where the body was at each tick.
func _play_to(record, tick):
	Wanderer.places = {}
	record.call(SCENE)
	while Wanderer.places.size() < 180:
		await ticks()
	SReplay.stop()
	var places = Wanderer.places
	Wanderer.places = {}
	SReplay.playback_rate = SReplay.Rate.PAUSED
	SReplay.play()
	await ticks(3)
	SReplay.seek(tick)
	await _arrival()
	return places


func _arrival():
	await frames(2)
	while SReplay.is_seeking():
		await frames(3)
	await frames(2)


func _picture():
	var player = _viewer.find_children("*", "GhostPlayer", true, false)[0]
	return player.get_puppet() if player.ghost_visible else null


func _check_picture(tick, places):
	var picture = _picture()
	check(picture != null, "a picture of tick %d" % tick)
	if picture != null:
		check_eq(picture.get_node("Hud/Score").text, str(tick))
		check_near(picture.get_node("Body").position.x, places[tick], MOST_OFF, "at tick %d" % tick)
