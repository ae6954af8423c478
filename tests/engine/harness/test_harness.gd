# run: --fixed-fps 15
# run: --fixed-fps 240
extends EngineTest


func test_the_library_is_loaded():
	check(
		GDExtensionManager.is_extension_loaded("res://addons/ghost_replay/ghost_replay.gdextension")
	)


func test_each_run_has_a_fresh_user_folder():
	check(not FileAccess.file_exists("user://marker"))
	FileAccess.open("user://marker", FileAccess.WRITE).store_8(1)


func test_ticks_counts_physics_ticks():
	var before = Engine.get_physics_frames()
	await ticks(7)
	check_eq(Engine.get_physics_frames() - before, 7)


func test_an_expected_error_passes():
	expect_error("on purpose")
	push_error("logged on purpose")


func test_the_test_outlives_a_scene_change():
	var scene = PackedScene.new()
	var level = Node.new()
	scene.pack(level)
	level.free()
	get_tree().change_scene_to_packed(scene)
	await frames(3)
	check(is_inside_tree() and get_tree().current_scene != null)
