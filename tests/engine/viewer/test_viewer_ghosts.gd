extends "viewer_test.gd"
## The bar controls a GhostPlayer, with a ghost or a clip.

var _player


func before_each():
	get_window().size = Vector2i(640, 360)
	_viewer = VIEWER.instantiate()
	add_child(_viewer)


func test_it_pauses_steps_and_scrubs_a_ghost_and_a_clip():
	for scope in [GhostRecorder.SCOPE_CHARACTER, GhostRecorder.SCOPE_SCENE]:
		await _play(scope)
		await _key(KEY_SPACE)
		var tick = _part("Scrubber").value
		await _key(KEY_PERIOD, 2)
		_check_at(tick + 2)
		await _key(KEY_COMMA)
		_check_at(tick + 1)
		var center = _part("Scrubber").get_global_rect().get_center()
		await _drag(center, center)
		_check_at(60)
		check_eq(_part("Time").text, "0:01.00 / 0:02.00")
		await _key(KEY_SPACE)
		check(_player.is_playing() and _player.get_playback_position() > 1.0)
		await _player.finished
		await _key(KEY_SPACE)
		check(_player.is_playing() and _player.get_playback_position() < 0.5, "it starts again")


func test_a_runs_events_are_marked_named_and_skipped_to():
	var body = Node2D.new()
	var recorder = GhostRecorder.new()
	body.add_child(recorder)
	add_child(body)
	recorder.start()
	for event_name in ["[b]jump", "coin", "goal"]:
		await ticks(70)
		recorder.add_event(event_name, null)
	_player = GhostPlayer.new()
	_player.source_path = body.get_path()
	_player.data = recorder.stop()
	_player.end_behavior = GhostPlayer.END_HOLD
	add_child(_player)
	_viewer.player = _player
	_player.play()
	await frames(2)
	check_eq([_part("Mark")._event_ticks.size(), _part("Note").text], [3, ""])
	await _key(KEY_PAGEDOWN, 2)
	check_near(_part("Scrubber").value, 140, 1)
	check_eq([_part("Note").text, _player.is_playing()], ["coin", false])
	var pulls = [0.7, 0.9, 1.0, 0.0].map(_pull_left_trigger)
	await _send(pulls)
	check_eq(_part("Note").text, "[b]jump")


func test_the_focus_goes_back_when_it_closes():
	var button = Button.new()
	add_child(button)
	for close in [func(): _player.data = null, func(): _viewer.queue_free()]:
		button.grab_focus()
		await _play(GhostRecorder.SCOPE_CHARACTER)
		check(not button.has_focus())
		close.call()
		await frames(3)
		check(button.has_focus())


func test_the_bar_fits_a_small_view_and_grows_in_a_large_one():
	await _play(GhostRecorder.SCOPE_CHARACTER)
	for size in [Vector2i(320, 180), Vector2i(360, 780), Vector2i(3840, 2160)]:
		get_window().size = size
		await frames(3)
		var bar = _part("Bar").get_global_rect()
		check_eq([bar.position.x, bar.end], [0.0, Vector2(size)], str(size))
		check(bar.size.y > size.y / 20.0 and bar.size.y < size.y / 3.5, str(bar))


func _pull_left_trigger(strength):
	var event = InputEventJoypadMotion.new()
	event.axis = JOY_AXIS_TRIGGER_LEFT
	event.axis_value = strength
	return event


func test_a_drag_moves_the_ghost_before_it_is_let_go():
	await _play(GhostRecorder.SCOPE_CHARACTER)
	var scrubber = _part("Scrubber")
	scrubber.drag_started.emit()
	scrubber.value = 90
	check_near(_player.get_puppet().position.x, 90.0, 0.25)
	await ticks(3)
	_check_at(90)
	scrubber.drag_ended.emit(true)
	check(_player.is_playing())


func test_the_speed_goes_from_the_games_own_to_the_next_of_the_bar():
	await _play(GhostRecorder.SCOPE_CHARACTER)
	for change in [[0.3, KEY_MINUS, 0.25], [0.3, KEY_EQUAL, 0.5], [-1.0, KEY_EQUAL, -2.0]]:
		_player.speed_scale = change[0]
		await _key(change[1])
		check_eq(_player.speed_scale, change[2])


func test_the_bar_goes_with_the_run_or_the_player():
	await _play(GhostRecorder.SCOPE_CHARACTER)
	var data = _player.data
	_player.data = null
	await frames(2)
	check(not _part("Bar").visible)
	_player.data = data
	await frames(2)
	check(_part("Bar").visible)
	_player.free()
	await _key(KEY_SPACE)
	check(not _part("Bar").visible)


# Plays two seconds of a node that moves a pixel a tick.
func _play(scope):
	var body = Node2D.new()
	var recorder = GhostRecorder.new()
	recorder.scope = scope
	body.add_child(recorder)
	add_child(body)
	await ticks()
	recorder.start()
	for tick in 120:
		body.position.x += 1.0
		await ticks()
	_player = GhostPlayer.new()
	_player.data = recorder.stop()
	_player.source_path = body.get_path()
	add_child(_player)
	_viewer.player = _player
	_player.play()
	await ticks(10)


func _check_at(tick):
	check_near(_player.get_puppet().position.x, tick, 0.25, "the ghost")
	check_eq(_part("Scrubber").value, tick, "the scrubber")
