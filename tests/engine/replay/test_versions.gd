extends "workshop_test.gd"
## What can be known of other versions of Godot without running them.
# api files

const VERSIONS := ["4.4", "4.5", "4.6", "4.7"]


func test_sreplay_has_all_that_input_has_in_each_version() -> void:
	var ours := {}
	for method in SReplay.get_method_list():
		ours[method.name] = method
	for version in VERSIONS:
		var input := _describe_input(version)
		for method in input.methods:
			if check(method.name in ours, "%s of %s" % [method.name, version]):
				check_eq(_our_signature(ours[method.name]), _signature(method), method.name)
		for property in input.properties:
			check(property.name in SReplay, property.name)
		for listed in input.signals:
			check(SReplay.has_signal(listed.name), listed.name)
		for listed in input.enums:
			for constant in listed.values:
				var value := ClassDB.class_get_integer_constant(&"SReplayNode", constant.name)
				check_eq(value, constant.value, constant.name)


func test_a_method_that_this_godot_lacks_says_so_and_gives_nothing() -> void:
	if not Input.has_method(&"get_joy_gyroscope"):
		expect_error("SReplay.get_joy_gyroscope(): Input has no such method")
		expect_error("SReplay.set_joy_motion_sensors_enabled(): Input has no such method")
	check_eq(SReplay.get_joy_gyroscope(0), Vector3.ZERO)
	SReplay.set_joy_motion_sensors_enabled(0, false)
	check_eq(SReplay.ignore_joypad_on_unfocused_application, false)


func test_keys_with_the_other_versions_device_id_come_with_this_ones() -> void:
	var own_id := InputEventKey.new().device
	hold_key(KEY_D, 5, 15)
	for events in cues.values():
		events[0].device = 16 - own_id
	var build := func(level): level.on_event = func(event): level.note(event.device)
	await record_scene(build, 20)
	check_eq((await play_scene()).map(func(it): return it[1]), [own_id, own_id])


func _describe_input(version: String) -> Dictionary:
	var path := OS.get_environment("API_FILES").path_join(version + "/extension_api.json")
	var classes: Array = JSON.parse_string(FileAccess.get_file_as_string(path)).classes
	return classes.filter(func(it): return it.name == "Input")[0]


## The arguments' names and types, how many have a default, and the result's type.
func _signature(method: Dictionary) -> Array:
	var arguments: Array = method.get("arguments", [])
	return [
		arguments.map(func(it): return [it.name, _plain_type(it.type)]),
		arguments.filter(func(it): return "default_value" in it).size(),
		_plain_type(method.get("return_value", {type = "Nil"}).type),
	]


func _our_signature(method: Dictionary) -> Array:
	var arguments: Array = method.args.map(func(it): return [it.name, type_string(it.type)])
	return [arguments, method.default_args.size(), type_string(method.return.type)]


func _plain_type(type: String) -> String:
	if "::" in type:
		return "Array" if type.begins_with("typedarray") else "int"
	return "Object" if ClassDB.class_exists(type) else type
