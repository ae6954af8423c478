extends "dash_test.gd"
## Laps of games with common habits are verified, whatever the player's frame rate.
# run: --fixed-fps 60
# run: --fixed-fps 144
# run: --fixed-fps 23


func test_a_countdown_on_idle_timers() -> void:
	_check_verified(await dash("countdown", hold.bind(&"ui_right", 10)))


func test_idle_timers_that_decide_when_the_runner_moves() -> void:
	var time := await dash("timers", hold.bind(&"ui_right", 10))
	check(time > 1.3, "the timers held it back: %f" % time)
	_check_verified(time)


func test_an_idle_tween_that_decides_the_pace() -> void:
	_check_verified(await dash("tween"))


func test_a_pause_in_a_stun_neither_gains_nor_loses() -> void:
	var unpaused := await dash("stun")
	var time := await dash("stun", pause_while_stunned)
	check_near(time, unpaused, 1e-9)
	_check_verified(time)


func test_a_timer_that_is_made_to_end_a_pause_does_so_and_the_clock_runs_with_it() -> void:
	var time := await dash("hit_stop")
	check(time > 1.45, "%f" % time)
	_check_verified(time)


func test_a_pause_that_is_polled_from_input() -> void:
	var unpaused := await dash("plain")
	var time := await dash("polled_pause", pause_often.bind(3))
	check(time >= unpaused, "%f after %f" % [time, unpaused])
	check(_check_verified(time).get("paused", 0.0) > 0.1, "the verdict says how long it was paused")


func test_a_setting_that_is_captured_in_ready() -> void:
	Dash.pace_setting = 1.5
	_check_verified(await dash("wind"))


func _check_verified(time: float) -> Dictionary:
	var report := verify(LAP)
	check_eq(report.verdict, "verified", str(report))
	check_near(report.get("time", NAN), time, 1e-9)
	return report
