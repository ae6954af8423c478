# run: --max-fps 120
extends "workshop_test.gd"
## What a game asks of the machine is the same in the replay, and its own seeds are left alone.


class Loot:
	extends Resource
	var dice := RandomNumberGenerator.new()


func test_clocks_and_counters_read_as_they_did_and_are_the_engines_again_afterwards() -> void:
	var build := func(level):
		var typed: int = Time.get_ticks_usec()
		level.note([typed, Time.get_datetime_string_from_system()])
		level.on_tick = func(_delta):
			level.note([Time.get_ticks_msec(), Engine.get_physics_frames()])
		level.on_frame = func(_delta):
			var until := Time.get_ticks_usec() + 1500
			var rounds := 0
			while Time.call(&"get_ticks_usec") < until:
				rounds += 1
			if level.tick < 10:
				level.note(rounds)
	var live := await record_game(build, 20)
	var before := Time.get_ticks_usec()
	check_same(await play_scene(SReplay.Rate.TIMES_4), live, "history")
	check_eq(desyncs, [])
	check(Time.get_ticks_usec() > before, "the real clock")


func test_a_generator_anywhere_repeats_and_a_seeded_one_keeps_its_numbers() -> void:
	var old := RandomNumberGenerator.new()
	var plain := RandomNumberGenerator.new()
	plain.seed = 7
	var build := func(level):
		var seeded := RandomNumberGenerator.new()
		seeded.seed = 7
		level.note(seeded.randi())
		level.on_tick = func(_delta): level.note([Loot.new().dice.randi(), old.randf()])
	var live := await record_game(build, 5)
	check_eq(live[0][1], plain.randi())
	check_same(await play_scene(), live, "history")
	check((await record_game(build, 5))[1][1][0] != live[1][1][0], "other loot the next time")


func test_a_game_that_calls_seed_gets_that_seeds_world() -> void:
	seed(2024)
	var plain := range(6).map(func(_index): return randi())
	randomize()
	var draw := func(level):
		level.on_tick = func(_delta):
			if level.tick < 6:
				level.note(randi())
	var seed_and_draw := func(level):
		seed(2024)
		draw.call(level)
	for build in [seed_and_draw, draw]:
		if build == draw:
			seed(2024)
		var live := await record_scene(build, 8)
		check_eq(live.map(func(it): return it[1]), plain)
		check_same(await play_scene(), live, "history")


func test_a_thread_ends_on_its_tick() -> void:
	var build := func(level):
		var thread := Thread.new()
		var work := Semaphore.new()
		thread.start(work.wait)
		level.on_tick = func(_delta):
			if level.tick == 3:
				work.post()
			if thread.is_started() and not thread.is_alive():
				thread.wait_to_finish()
				level.note("done")
	var live := await record_game(build, 40)
	check_eq(live.size(), 1)
	check_same(await play_scene(SReplay.Rate.TIMES_16), live, "history")


func test_the_players_language_is_shown_and_the_watchers_comes_back() -> void:
	var own := TranslationServer.get_locale()
	TranslationServer.set_locale("de")
	var live := await record_game(func(level): level.note(TranslationServer.get_locale()), 3)
	TranslationServer.set_locale("fr")
	check_same(await play_scene(), live, "history")
	check_eq(TranslationServer.get_locale(), "fr")
	TranslationServer.set_locale(own)


func test_the_watchers_code_sees_and_changes_its_own_keys_during_a_replay() -> void:
	await record_game(func(_level): pass, 20)
	var recorded := InputMap.action_get_events(&"jump")
	InputMap.action_erase_events(&"jump")
	InputMap.action_add_event(&"jump", Devices.key(KEY_J, false))
	SReplay.play()
	await SReplay.playback_finished
	var seen := InputMap.action_get_events(&"jump")
	check_eq(
		seen.map(func(it): return [it.keycode, it.device]), [[KEY_J, InputEventKey.new().device]]
	)
	InputMap.action_add_event(&"jump", Devices.key(KEY_K, false))
	SReplay.stop()
	check_eq(InputMap.action_get_events(&"jump").map(func(it): return it.keycode), [KEY_J, KEY_K])
	InputMap.action_erase_events(&"jump")
	for event in recorded:
		InputMap.action_add_event(&"jump", event)


func test_a_change_of_the_cursor_hovers_what_it_did_live() -> void:
	var build := func(level):
		var card: Control = level.add(Control.new())
		card.position = Vector2(30, 30)
		card.size = Vector2(20, 20)
		card.mouse_entered.connect(level.note.bind("on"))
		card.mouse_exited.connect(level.note.bind("off"))
		level.on_event = func(event):
			if event is InputEventMouseButton:
				Input.set_default_cursor_shape(
					Input.CURSOR_DRAG if event.pressed else Input.CURSOR_ARROW
				)
	var move := InputEventMouseMotion.new()
	move.position = Vector2(40, 40)
	cues[3] = [Devices.click(Vector2(5, 5), true)]
	cues[6] = [Devices.click(Vector2(5, 5), false), move]
	var live := await record_game(build, 12)
	check(not live.is_empty(), "the card was hovered")
	check_same(await play_scene(), live, "history")
