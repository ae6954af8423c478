extends "workshop_test.gd"
## What only a change of the game's scripts can do: randomize(), and the watcher's focus.

const Dealer := preload("dealer.gd")
const PAUSER := preload("pauser.tscn")


func test_a_script_that_was_loaded_before_record_game_deals_again_and_keeps_its_statics() -> void:
	Dealer.decks = 5
	await _check_deals_again("res://engine/replay/dealer.tscn")
	check_eq(Dealer.decks, 5)


func test_a_built_in_script_deals_again() -> void:
	await _check_deals_again("res://engine/replay/inline_dealer.tscn")


func test_so_does_one_of_a_scene_that_the_game_instantiates() -> void:
	var build := func(level):
		level.note(level.add(load("res://engine/replay/inline_dealer.tscn").instantiate()).history)
	var live := await record_game(build, 3)
	check_same(await play_scene(), live, "history")


func test_a_replayed_game_hears_the_players_focus_and_not_the_watchers() -> void:
	SReplay.record_game(PAUSER.resource_path)
	await _lose_focus_at(8)
	var live := await finish_recording(20)
	check_eq(live, ["window", "signal", "application"])
	SReplay.play()
	await _lose_focus_at(3)
	await _lose_focus_at(12)
	await SReplay.playback_finished
	check_eq(get_tree().current_scene.history, live)
	check_eq(desyncs, [])
	await _lose_focus_at(0)
	check_eq(get_tree().current_scene.history, live + live, "the game is the watcher's now")


func _check_deals_again(scene: String) -> void:
	var hands := []
	for _run in 2:
		SReplay.record_game(scene)
		hands.append(await finish_recording(3))
		check_eq(await play_scene(), hands[-1], scene)
	check(hands[0] != hands[1], "another hand each time")
	check_eq(desyncs, [])


## Does what the engine does when another window is clicked.
func _lose_focus_at(tick: int) -> void:
	await until_tick(tick)
	await frames()
	get_window().propagate_notification(NOTIFICATION_WM_WINDOW_FOCUS_OUT)
	get_window().focus_exited.emit()
	get_tree().notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
