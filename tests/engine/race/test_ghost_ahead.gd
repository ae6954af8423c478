extends "race_test.gd"
## The ghost's copy is made with the level, and not as the player crosses the line.


func test_the_first_best_runs_on_the_copy_that_was_made_before_any_lap() -> void:
	var course := _open_with_copy()
	await ticks(2)
	var made := course.player.find_children("Body", "", true, false)
	check(made.size() == 1 and not made[0].is_visible_in_tree(), "a hidden copy: %s" % [made])
	await course.lap(10)
	await course.start()
	check_eq([course.player.get_puppet().get_node("Body")], made)
	check(made[0].is_visible_in_tree(), "it runs")


func test_a_part_that_the_character_gets_on_the_grid_is_on_the_ghost_too() -> void:
	var course := _open_with_copy()
	await ticks(2)
	_add_sprite(course.runner, "Hat")
	await course.lap(10)
	await course.start()
	check(course.player.get_puppet().has_node("Hat"))
	check_eq(course.player.get_missing_names(), PackedStringArray())


func _open_with_copy() -> Course:
	var course := Course.new({max_hitch = 1000.0})
	_add_sprite(course.runner, "Body")
	course.player.target_path = ^""
	course.player.source_path = ^"../Runner"
	add_child(course)
	return course


func _add_sprite(parent: Node, title: String) -> void:
	var sprite := Sprite2D.new()
	sprite.name = title
	parent.add_child(sprite)
