extends EngineTest
# ghost
# forge
# timeout: 600


func test_every_shipped_run_is_verified() -> void:
	var files := []
	for file in DirAccess.get_files_at("res://ghosts"):
		if file.get_extension() in ["ghost", "replay"]:
			files.append("res://ghosts/" + file)
	var reports := _verify(files)
	for path: String in files:
		var report: Dictionary = reports[path.get_file()]
		if _is_excused(report):
			continue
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
	var reports := _verify(files)
	for what: String in expected:
		var report: Dictionary = reports[what + ".ghost"]
		if _is_excused(report):
			continue
		check_eq(report.verdict, expected[what], str(report))
		check(what == "input" or report.key == what, str(report))


## The runs were made on one system, and need not repeat with another maths library.
func _is_excused(report: Dictionary) -> bool:
	return report.verdict == "other_version" and "maths library" in report.reason


## Runs `ghost verify` on this project, and returns the reports by file name.
func _verify(files: Array) -> Dictionary:
	var arguments := ["verify", "--game", ProjectSettings.globalize_path("res://")]
	arguments += files.map(ProjectSettings.globalize_path)
	var output := []
	var exit_code := OS.execute(OS.get_environment("GHOST"), arguments, output)
	var reports := {}
	for line: String in output[0].split("\n", false):
		var report: Dictionary = JSON.parse_string(line)
		reports[report.file.get_file()] = report
	var is_refused := func(report: Dictionary) -> bool: return report.verdict != "verified"
	var is_any_refused: bool = reports.values().any(is_refused)
	check_eq(exit_code, int(is_any_refused), str(output))
	return reports
