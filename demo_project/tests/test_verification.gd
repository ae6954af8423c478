extends EngineTest
# ghost
# forge
# timeout: 600


func test_every_shipped_run_is_verified() -> void:
	var files := []
	for file in DirAccess.get_files_at("res://ghosts"):
		if file.get_extension() in ["ghost", "replay"]:
			files.append("res://ghosts/" + file)
	var reports := _verify(files, 0)
	for path: String in files:
		var report: Dictionary = reports[path.get_file()]
		check_eq([report.verdict, report.trusted], ["verified", []], str(report))
		var data := GhostData.new()
		if path.get_extension() == "ghost" and check_eq(data.load(path), OK):
			check_near(report.get("time", NAN), data.get_lap_time(), 1e-9, path)


func test_a_changed_time_path_or_input_fails_with_its_own_verdict() -> void:
	var expected := {time = "wrong_claim", path = "wrong_claim", input = "desync"}
	var files := []
	for what: String in expected:
		files.append("user://%s.ghost" % what)
		var paths := ["res://ghosts/meadow.ghost", files[-1]].map(ProjectSettings.globalize_path)
		check_eq(OS.execute(OS.get_environment("FORGE"), [what] + paths), 0, what)
	var reports := _verify(files, 1)
	for what: String in expected:
		var report: Dictionary = reports[what + ".ghost"]
		check_eq(report.verdict, expected[what], str(report))
		check(what == "input" or report.key == what, str(report))


## Runs `ghost verify` on this project, and returns the reports by file name.
func _verify(files: Array, exit_code: int) -> Dictionary:
	var arguments := ["verify", "--game", ProjectSettings.globalize_path("res://")]
	arguments += files.map(ProjectSettings.globalize_path)
	var output := []
	check_eq(OS.execute(OS.get_environment("GHOST"), arguments, output), exit_code, str(output))
	var reports := {}
	for line: String in output[0].split("\n", false):
		var report: Dictionary = JSON.parse_string(line)
		reports[report.file.get_file()] = report
	return reports
