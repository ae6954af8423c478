extends EngineTest
## A relative --sreplay-* path starts where the command was given, with or without a true PWD.
# linux

const SCRIPT := 'cd "$1" && $2 "$GODOT" --headless --path "$3" -- --sreplay-play=a.replay'


func test_a_missing_file_is_looked_for_in_the_starting_folder() -> void:
	# With an output to fill, `execute` would expand the script's variables itself.
	var script := OS.get_user_data_dir() + "/start.sh"
	FileAccess.open(script, FileAccess.WRITE).store_string(SCRIPT)
	var project := ProjectSettings.globalize_path("res://").trim_suffix("/")
	for way in [
		[OS.get_user_data_dir(), "env", project],
		[project.get_base_dir(), "env -u PWD", project.get_file()],
		[project.get_base_dir(), "env PWD=/usr", "./" + project.get_file()],
		[project, "env PWD=/usr", "."],
	]:
		var output := []
		OS.execute("sh", [script] + way, output, true)
		check(way[0].path_join("a.replay") in output[0], "%s: %s" % [way, output[0]])
