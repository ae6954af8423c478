@tool
extends Node
## Runs the test or benchmark that ENGINE_TEST names, and prints the lines that xtask judges.
##
## A browser has no environment, so an exported game takes `--test=PATH` instead, and
## `--skip=FUNCTION` for each function that cannot apply there.


func _ready() -> void:
	if not Engine.is_editor_hint():
		await get_tree().process_frame
		# A test that starts the project again, to verify a file, names no test.
		if _test_path().is_empty():
			return
		# A test may change the scene, which frees the current one.
		get_tree().current_scene = null
		run()


## Runs the file, then quits.
func run() -> void:
	var path := _test_path()
	# The processes that the test starts would otherwise run it again, without end.
	OS.unset_environment("ENGINE_TEST")
	var script: GDScript = load(path)
	var test: Node = script.new() if script and script.can_instantiate() else null
	if test == null:
		push_error("Cannot run '%s'. Does it compile, and is it @tool for the editor?" % path)
		get_tree().quit(1)
		return
	test.name = "Test"
	add_child(test)
	if test is EngineTest:
		for function in _test_functions(script):
			if "--skip=" + function not in OS.get_cmdline_user_args():
				await _run(test, function)
	else:
		await Callable(test, &"run").call()
	test.queue_free()
	await get_tree().process_frame
	await get_tree().process_frame
	print("[test] done")
	get_tree().quit()


func _test_path() -> String:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--test="):
			return argument.trim_prefix("--test=")
	return OS.get_environment("ENGINE_TEST")


func _test_functions(script: GDScript) -> PackedStringArray:
	var names := PackedStringArray()
	for method in script.get_script_method_list():
		var function: String = method.name
		if function.begins_with("test_") and function not in names:
			names.append(function)
	return names


func _run(test: EngineTest, function: String) -> void:
	print("[test] start ", function)
	var kept := test.get_children()
	var checks_before := test.checks_made
	await Callable(test, &"before_each").call()
	await Callable(test, function).call()
	await Callable(test, &"after_each").call()
	if test.checks_made == checks_before:
		print("[test] fail the test checked nothing")
	for child in test.get_children():
		if child not in kept:
			child.queue_free()
	await get_tree().process_frame
	await get_tree().process_frame
	print("[test] end")
