extends EngineTest

const BOTH := "res://fixtures/v1/both.ghost"


# Runs each callable on a thread of its own, all at once, and returns what they return.
func _at_once(jobs):
	var threads = []
	for job in jobs:
		threads.append(Thread.new())
		threads[-1].start(job)
	while threads.any(func(thread): return thread.is_alive()):
		await frames()
	return threads.map(func(thread): return thread.wait_to_finish())


func _repeated(count, job):
	return func(): return range(count).all(func(_index): return job.call())


func _whole_life(type, path):
	var first = type.new()
	var second = type.new()
	var errors = [first.load(BOTH), first.save(path), second.load(path)]
	errors.append(second.load_from_text(first.save_to_text()))
	return errors == [OK, OK, OK, OK] and second.save_to_buffer() == first.save_to_buffer()


func test_objects_are_made_loaded_saved_and_released_on_threads():
	var jobs = []
	for type in [GhostData, GhostData, SReplay.Recording, SReplay.Recording]:
		jobs.append(_repeated(10, _whole_life.bind(type, "user://own/%d" % jobs.size())))
	check_eq(await _at_once(jobs), [true, true, true, true])
	var folder = DirAccess.open("user://own")
	folder.include_hidden = true
	check_eq(folder.get_files(), PackedStringArray(["0", "1", "2", "3"]))


func test_a_replay_that_a_thread_loaded_is_a_recording_and_can_go_on_a_thread():
	var holder = [GhostData.new()]
	await _at_once([func(): holder[0].load(BOTH)])
	check(holder[0].replay is SReplay.Recording)
	var watch = weakref(holder[0].replay)
	await _at_once([holder.clear])
	check_eq(watch.get_ref(), null)


func test_one_object_serves_several_threads_at_once():
	var data = GhostData.new()
	data.load(BOTH)
	var replay = data.replay
	var duration = data.duration
	var change = func():
		data.level_id = data.level_id.left(3) + "!"
		data.metadata = {"name": data.level_id}
		data.replay = replay
		replay.user_data = [replay.max_tick]
		return data.duration == duration
	var save = func():
		return (
			data.save("user://one.ghost") == OK and GhostData.new().load("user://one.ghost") == OK
		)
	var reload = func(): return data.load(BOTH) == OK and replay.load(BOTH) == OK
	var convert = func(): return SReplay.Recording.from_dict(replay.to_dict()) != null
	var jobs = [_repeated(10000, change), _repeated(10000, change)]
	jobs += [save, save, reload, convert].map(func(job): return _repeated(15, job))
	check_eq(await _at_once(jobs), [true, true, true, true, true, true])


func test_nodes_are_read_and_set_from_several_threads():
	var properties = {
		GhostPlayer.new(): &"speed_scale",
		GhostRecorder.new(): &"keep_seconds",
		GhostCrowd.new(): &"speed_scale",
		GhostRace.new(): &"lap_count",
	}
	for node in properties:
		var property = properties[node]
		var use = func():
			node.call("set_" + property, 2)
			return node.call("get_" + property) == 2
		var job = _repeated(20000, use)
		check_eq(await _at_once([job, job, job]), [true, true, true], node.get_class())
		node.set(property, 3)
		check(node.get(property) == 3, node.get_class())
		node.free()


func test_a_handler_may_wait_for_a_thread_that_uses_the_node():
	var level = Node2D.new()
	var player = GhostPlayer.new()
	var data = GhostData.new()
	data.load("res://fixtures/v1/flat.ghost")
	level.add_child(player)
	add_child(level)
	player.target_path = player.get_path_to(level)
	player.data = data
	var seen = []
	player.finished.connect(
		func():
			var thread = Thread.new()
			thread.start(player.get_speed_scale)
			seen.append(thread.wait_to_finish())
	)
	player.play(data.duration - 0.05)
	await ticks(10)
	check_eq(seen, [1.0])
	level.free()
