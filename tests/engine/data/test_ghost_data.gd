extends EngineTest

const FLAT := "res://fixtures/v1/flat.ghost"
const PATH := "user://runs/run.ghost"


func _flat():
	var data = GhostData.new()
	check_eq(data.load(FLAT), OK, data.get_error_message())
	return data


func _write(bytes):
	var file = FileAccess.open("user://bad.ghost", FileAccess.WRITE)
	file.store_buffer(bytes)
	file.close()
	return "user://bad.ghost"


func test_a_file_gives_its_label_poses_channels_actions_and_events():
	var data = _flat()
	check_eq([data.level_id, data.level_revision, data.duration], ["cave/1", 3, 10.0])
	check_eq(data.get_lap_time(), 12.5)
	check_eq(data.get_splits(), PackedFloat64Array([2.0, 7.123]))
	check(not data.is_3d() and not data.is_empty() and data.replay == null)
	check_near(data.sample_transform_2d(0.25).origin, Vector2(60, -67.5), 0.25)
	check_near(data.sample_transform_2d(0.25).get_rotation(), 0.75, deg_to_rad(0.5))
	check_eq(data.sample_channel("animation", 0.3), &"fall")
	check_eq(data.sample_channel("no such channel", 0.3), null)
	check_eq(data.get_held_actions(0.1), PackedStringArray(["jump"]))
	check(data.is_action_pressed(&"jump", 0.1) and not data.is_action_pressed(&"jump", 0.5))
	check_eq(data.get_events()[0], {"time": 0.5, "name": &"coin", "value": 1})


func test_every_plain_value_survives_a_file():
	var basis := Basis(Vector3(1, 2, 3), Vector3(4, 5, 6), Vector3(7, 8, 9))
	var values := [null, true, -(1 << 62) - 1, 0.1, -0.0, INF, "é\n😀", &"name", ^"A/B:c"]
	values += [Vector2(1, 2), Vector2i(1, 2), Rect2(1, 2, 3, 4), Rect2i(1, 2, 3, 4)]
	values += [Vector3(1, 2, 3), Vector3i(1, 2, 3), Vector4(1, 2, 3, 4), Vector4i(1, 2, 3, 4)]
	values += [Transform2D(0.3, Vector2(5, 6)), Plane(1, 2, 3, 4), Quaternion(1, 2, 3, 4), basis]
	values += [AABB(Vector3.ONE, Vector3.UP), Transform3D(basis, Vector3.LEFT), Color(1, 2, 3, 4)]
	values += [Projection.create_perspective(60, 1.5, 0.1, 99), PackedByteArray([0, 255])]
	values += [PackedInt32Array([-1]), PackedInt64Array([1 << 40]), PackedFloat32Array([0.1])]
	values += [PackedFloat64Array([0.1]), PackedStringArray(["a", ""]), [[1], {2: [3]}]]
	values += [PackedVector2Array([Vector2.UP]), PackedVector3Array([Vector3.UP, Vector3.ONE])]
	values += [PackedVector4Array([Vector4.ONE]), PackedColorArray([Color.RED, Color.BLUE])]
	var data = _flat()
	var typed: Array[int] = [1, 2]
	data.metadata = {"values": values, Vector2i(1, 2): typed}
	check_eq(data.save(PATH), OK)
	var loaded = GhostData.new()
	check_eq(loaded.load(PATH), OK)
	check_eq(var_to_bytes(loaded.metadata["values"]), var_to_bytes(values))
	check_eq(loaded.metadata[Vector2i(1, 2)], [1, 2])
	check_eq(loaded.save_to_buffer(), FileAccess.get_file_as_bytes(PATH))


func test_metadata_that_is_not_plain_is_refused_and_the_old_file_stays():
	var data = _flat()
	data.save(PATH)
	var before = FileAccess.get_file_as_bytes(PATH)
	var cycle = []
	cycle.append(cycle)
	var wide = [0]
	for _level in 30:
		wide = [wide, wide]
	for bad in [[self, "Object"], [check, "Callable"], [cycle, "nesting"], [wide, "size"]]:
		data.metadata = {"bad": bad[0]}
		check_eq(data.save(PATH), ERR_INVALID_DATA)
		check(bad[1] in data.get_error_message(), data.get_error_message())
	cycle.clear()
	check_eq(FileAccess.get_file_as_bytes(PATH), before)


func test_a_bad_file_gives_its_cause_and_changes_nothing():
	var data = _flat()
	var whole = data.save_to_buffer()
	var altered = whole.duplicate()
	altered[-9] ^= 1
	var cases = [
		[whole.slice(0, -1), ERR_FILE_EOF, "cut short"],
		[PackedByteArray(), ERR_FILE_EOF, "cut short"],
		[altered, ERR_FILE_CORRUPT, "altered"],
		["[gd_resource]".to_utf8_buffer(), ERR_FILE_UNRECOGNIZED, "not a ghost"],
		[FileAccess.get_file_as_bytes("res://fixtures/newer.ghost"), ERR_UNAVAILABLE, "newer"],
	]
	for case in cases:
		check_eq(data.load_from_buffer(case[0]), case[1])
		check_eq(data.load(_write(case[0])), case[1])
		check(case[2] in data.get_error_message() and "bad.ghost" in data.get_error_message())
	for missing in ["user://missing.ghost", "user://", ""]:
		check_eq(data.load(missing), ERR_FILE_NOT_FOUND)
	check_eq(data.save_to_buffer(), whole)
	check_eq(data.get_error_message(), "")


func test_a_save_that_cannot_happen_says_why_and_leaves_nothing():
	check_eq(GhostData.new().save(PATH), ERR_UNCONFIGURED)
	var data = _flat()
	DirAccess.make_dir_recursive_absolute("user://blocked/taken.ghost")
	check_eq(data.save("user://blocked/taken.ghost"), ERR_FILE_CANT_WRITE)
	check_eq(data.save(""), ERR_FILE_BAD_PATH)
	var folder = DirAccess.open("user://blocked")
	folder.include_hidden = true
	check_eq(folder.get_files(), PackedStringArray())


func test_a_project_can_lower_the_limits():
	ProjectSettings.set_setting("ghost_replay/limits/max_duration_seconds", 5)
	var data = GhostData.new()
	check_eq(data.load(FLAT), ERR_PARAMETER_RANGE_ERROR)
	check("duration limit of 5 seconds" in data.get_error_message())
	ProjectSettings.set_setting("ghost_replay/limits/max_duration_seconds", null)
