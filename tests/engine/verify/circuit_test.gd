extends EngineTest
## What the verification tests share.

const Circuit := preload("circuit.gd")
const CIRCUIT := "res://engine/verify/circuit.tscn"


func after_each() -> void:
	await frames(1)
	SReplay.stop()
	if get_tree().current_scene != null:
		get_tree().unload_current_scene()


## Starts recording the circuit, which saves its bests in `folder`.
func record(folder: String) -> Circuit:
	Circuit.save_directory = folder
	SReplay.record_scene(CIRCUIT)
	return await opened()


## Waits until a new circuit is the current scene.
func opened() -> Circuit:
	while not get_tree().current_scene is Circuit or get_tree().current_scene.has_meta(&"seen"):
		await ticks(1)
	get_tree().current_scene.set_meta(&"seen", true)
	return get_tree().current_scene


func hold(action: StringName, count: int) -> void:
	Input.action_press(action)
	await ticks(count)
	Input.action_release(action)


## Verifies a file in a process of its own, and returns the report.
func verify(path: String) -> Dictionary:
	var arguments := ["--headless", "--fixed-fps", "60"]
	var program := OS.get_executable_path()
	if not OS.has_feature("template"):
		program = OS.get_environment("GODOT")
		arguments += ["--path", ProjectSettings.globalize_path("res://")]
	arguments += ["--", "--sreplay-verify=" + ProjectSettings.globalize_path(path)]
	var output := []
	var code := OS.execute(program, arguments, output, true)
	var lines := Array(output[0].split("\n")).filter(
		func(line): return line.begins_with('{"verdict":')
	)
	var report: Dictionary = JSON.parse_string(lines[0]) if lines.size() == 1 else {}
	var printed: String = output[0]
	# A verifier quits at once, and Godot reports a sound that the mixer has not let go of yet.
	if "AudioStreamPlayer.finished" in report.get("trusted", []):
		printed = printed.replace("WARNING: ObjectDB instances leaked at exit", "")
	check(report and not "ERROR" in printed and not "WARNING" in printed, output[0])
	check_eq(code, 0 if report.verdict == "verified" else 1, "exit code")
	return report
