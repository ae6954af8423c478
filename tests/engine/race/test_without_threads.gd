extends "race_test.gd"
## Threads cannot start in this process, as in a web build without them.


func test_a_lap_with_bones_is_saved_at_once() -> void:
	# Rust reads this before it starts its first thread, and no system has such a stack to give.
	OS.set_environment("RUST_MIN_STACK", str(1 << 60))
	var course := open({save_directory = "user://alone"}, true)
	course.add_bones()
	await course.lap(30)
	check(FileAccess.file_exists("user://alone/hill.ghost"))
	var next := open({save_directory = "user://alone"}, true)
	await next.start()
	check(next.player.is_playing())
