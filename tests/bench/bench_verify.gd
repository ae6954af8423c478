extends "support/benchmark.gd"
## How much faster than real time the demo's platformer verifies its developer ghost.
# demo

var _report := {}


func run() -> void:
	var ghost := OS.get_environment("DEMO_PROJECT").path_join("ghosts/meadow.ghost")
	var data := GhostData.new()
	require(data.load(ghost) == OK, "the demo's ghost loads")
	# A missing file is judged before any level loads, which leaves the start-up alone.
	var cases := {"start-up": _verify.bind(ghost + ".missing"), "whole": _verify.bind(ghost)}
	var times := await medians(cases, 5)
	require(_report.get("verdict") == "verified", "the ghost is verified: %s" % _report)
	var played: float = _report.get("ticks", 0) * 1e9 / RATE
	var work := (
		"Verifying the demo's platformer, less %s of start-up" % amount(times["start-up"], "ns")
	)
	report_share(work, "ns", times.whole - times["start-up"], "real time", played)


func _verify(file: String) -> float:
	var arguments := ["--headless", "--path", OS.get_environment("DEMO_PROJECT")]
	arguments += ["--fixed-fps", "60", "--", "--sreplay-verify=" + file]
	var output := []
	var start := Meter.children_cpu_nsec()
	OS.execute(OS.get_executable_path(), arguments, output)
	var time := Meter.children_cpu_nsec() - start
	for line: String in output[0].split("\n"):
		if line.begins_with('{"verdict":'):
			_report = JSON.parse_string(line)
	return time
