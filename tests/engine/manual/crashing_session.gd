extends "manual_test.gd"
## A session of test_crash_report.gd, in a process of its own. With SESSION_END=crash it is killed.


## The recipe has to end the recording itself.
func after_each():
	pass


func test_session():
	var reporter = Page.new("docs/recipes/crash-report.md").compile().new()
	get_tree().root.add_child(reporter)
	reporter.start_level("res://engine/manual/level.tscn")
	await opened("res://engine/manual/level.tscn")
	press(KEY_RIGHT)
	await ticks(200)
	if OS.get_environment("SESSION_END") == "crash":
		OS.kill(OS.get_process_id())
