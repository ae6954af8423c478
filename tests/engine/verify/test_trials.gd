extends EngineTest
## A game that runs from its project has a verifier try its laps, and tells of any refusal.
# linux


func test_a_cause_that_only_a_fresh_process_shows_is_reported_by_the_run_that_records() -> void:
	var printed := _drive("callback")
	check(
		"can never be verified: in a fresh process its replay goes another way" in printed, printed
	)


func test_an_honest_lap_gets_no_warning() -> void:
	var printed := _drive("plain")
	check(not "WARNING" in printed and not "ERROR" in printed, printed)


func _drive(habit: String) -> String:
	var arguments := ["--headless", "--fixed-fps", "60", "--path"]
	arguments += [
		ProjectSettings.globalize_path("res://"), "res://engine/verify/recording_session.tscn"
	]
	var output := []
	OS.execute(OS.get_environment("GODOT"), arguments + ["--", habit], output, true)
	return output[0]
