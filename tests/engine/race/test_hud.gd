extends "race_test.gd"

const HUD := preload("res://addons/ghost_replay/ui/ghost_hud.tscn")

var _hud: GhostHud


func before_each() -> void:
	get_tree().root.size = Vector2i(1152, 648)


func test_it_shows_the_gap_the_splits_and_either_unit() -> void:
	var course := _open_with_hud({gate_count = 1}, true)
	await frames(2)
	check_eq(
		_panel(),
		["0:00.000", "UNOFFICIAL: time not verified\nRUN ONLY: not saved"],
		"no empty rows"
	)
	for speed: float in [20.0, 10.0]:
		await course.start(speed)
		await ticks(roundi(600 / speed))
		course.race.pass_gate(0)
		await ticks(30 if speed == 10.0 else 90)
		if speed == 20.0:
			course.race.finish_lap()
	_hud._process(1.0)
	var rows := ["0:01.500", "+0.75", "vs Best", "15.0 m", "Best", "0:02.000"]
	check_eq(_panel().slice(0, -1), rows + ["Gate 1", "0:01.000", "+0.50"])
	check_eq(_callout(), ["Gate 1", "0:01.000", "+0.50"])
	_hud.units = GhostHud.Units.FEET
	_hud._process(0.0)
	check("49 ft" in _panel())
	get_tree().paused = true
	await frames(2)
	check_eq([_panel().has("49 ft"), _callout()], [false, []], "in a pause")
	get_tree().paused = false
	_hud.compact = true
	course.race.invalidate_lap("[b]cut[/b]")
	await ticks(70)
	check_eq([_panel()[1], _panel().has("Gate 1"), _callout()], ["Lap void: [b]cut[/b]", false, []])


func test_it_names_the_rival_and_calls_out_a_best_and_a_medal() -> void:
	await make_ghost("user://rival.ghost", 60, 200.0, {metadata = {name = "[b]Ada"}})
	var course := _open_with_hud({rival_ghost_path = "user://rival.ghost", source = RIVAL})
	course.race.medals = {Gold = 0.25, Silver = 0.75}
	course.race.add_rival(course.race.get_ghost(RIVAL), "Bo")
	await course.start()
	await ticks(30)
	_hud._process(1.0)
	var rows := ["Place", "3/3", "0:00.500", "+0.25", "vs [b]Ada", "50 px", "Silver", "0:00.750"]
	check_eq(_panel().slice(0, -1), rows + ["1", "[b]Ada", "+0.25", "2", "Bo", "+0.25", "3", "You"])
	course.race.finish_lap()
	await frames(2)
	check_eq(_panel().slice(5, 9), ["Best", "0:00.500", "Gold", "0:00.250"])
	check_eq(_callout(), ["New best", "Finish", "0:00.500", "-0.50", "Silver medal"])
	await course.lap(90)
	await frames(2)
	check_eq(_callout(), ["Finish", "0:01.500", "+0.50"])


func test_a_result_stays_into_the_next_lap_of_a_circuit() -> void:
	var course := _open_with_hud()
	course.add_gate(50.0, GhostGate2D.ROLE_LAP_LINE)
	course.add_gate(100.0)
	for speed: float in [100.0, 100.0, 100.0, 200.0]:
		await course.roll_from(0.0, speed)
		while course.runner.position.x < 120.0:
			await ticks(1)
	check(course.race.is_running())
	check_eq(_callout().slice(0, 2), ["New best", "Finish"])
	var times: Array = course.finishes.map(func(finish): return finish[0])
	check_eq(_callout()[3], GhostHud.format_gap(times[-1] - times.slice(0, -1).min()))


func test_nothing_of_a_run_outlasts_it() -> void:
	var course := _open_with_hud({gate_count = 1})
	var race := course.race
	for end: Callable in [
		race.reset, race.abandon_lap, race.set.bind("level_id", "vale"), course.free
	]:
		await course.start()
		await ticks(5)
		race.pass_gate(0)
		if end.get_method() == &"set":
			race.finish_lap()
		await frames(2)
		check("Gate 1" in _panel())
		end.call()
		await frames(8)
		check_eq([_panel().has("Gate 1"), _callout()], [false, []], end.get_method())
	check_eq(_panel(), ["–"])


func test_its_words_are_translated_and_a_name_is_not() -> void:
	var course := _open_with_hud()
	await course.lap(10)
	course.race.add_rival(course.race.get_best(), "Finish")
	await course.lap(20)
	var words := Translation.new()
	words.locale = "de"
	for pair in [["Finish", "Ziel"], ["You", "Du"], ["Best", "Rekord"], ["Ziel", "twice"]]:
		words.add_message(pair[0], pair[1])
	TranslationServer.add_translation(words)
	TranslationServer.set_locale("de")
	await frames(2)
	check_eq(["Finish", "Ziel", "Du", "Rekord", "twice"].map(_panel().count), [1, 1, 1, 2, 0])
	TranslationServer.remove_translation(words)
	TranslationServer.set_locale("en")


func test_it_follows_the_theme_and_the_view() -> void:
	_open_with_hud()
	var note: Label = _hud.find_child("Note", true, false)
	var clock: Label = _hud._panel.clock
	_hud.theme = Theme.new()
	_hud.theme.set_color(&"note_color", &"GhostHud", Color.GOLD)
	_hud.theme.set_font_size(&"note_font_size", &"GhostHud", 31)
	_hud.theme.set_color(&"font_color", &"Label", Color.NAVY_BLUE)
	_hud.theme.set_font_size(&"font_size", &"Label", 20)
	await frames(2)
	check_eq([_size_of(note), _size_of(clock)], [31, 46])
	check_eq(note.get_theme_color(&"font_color"), Color.GOLD)
	check_eq(clock.get_theme_color(&"font_color"), Color.NAVY_BLUE)
	get_tree().root.size = Vector2i(3840, 2160)
	await frames(2)
	check_eq(_size_of(clock), 120)
	_hud.fit_to_view = false
	await frames(2)
	check_eq(_size_of(clock), 46)


func test_a_pixel_font_keeps_to_whole_multiples_of_its_size() -> void:
	_open_with_hud()
	var font: FontFile = ThemeDB.fallback_font.duplicate()
	font.antialiasing = TextServer.FONT_ANTIALIASING_NONE
	_hud.theme = Theme.new()
	_hud.theme.default_font = font
	_hud.theme.default_font_size = 7
	await frames(2)
	var sizes := _hud.find_children("*", "Label", true, false).map(_size_of)
	check(sizes.all(func(it): return it % 7 == 0) and sizes.max() > sizes.min(), str(sizes))


func test_times_are_rounded_before_they_are_split() -> void:
	var times := [59.9996, 733 / 60.0, -62.5, -0.0001].map(GhostHud.format_time)
	check_eq(times, ["1:00.000", "0:12.217", "-1:02.500", "0:00.000"])
	check_eq([-0.001, -0.25].map(GhostHud.format_gap), ["0.00", "-0.25"])


func _open_with_hud(settings := {}, in_3d := false) -> Course:
	var course := open(settings, in_3d)
	_hud = HUD.instantiate()
	_hud.race = course.race
	add_child(_hud)
	return course


func _size_of(label: Label) -> int:
	return label.get_theme_font_size(&"font_size")


func _panel() -> Array:
	return _texts(_hud._panel)


func _callout() -> Array:
	return _texts(_hud._callout)


func _texts(node: Node) -> Array:
	var labels := node.find_children("*", "Label", true, false)
	var shown := labels.filter(func(label): return label.is_visible_in_tree())
	return shown.map(func(label): return label.atr(label.text))
