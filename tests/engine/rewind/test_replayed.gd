extends "../replay/workshop_test.gd"
## A recorded game that rewinds is replayed exactly.
# run: --fixed-fps 60
# run: --fixed-fps 25


class Hero:
	extends CharacterBody2D
	var luck := 0

	func _physics_process(_delta):
		luck += randi() % 10
		velocity = Vector2(200.0 if Input.is_physical_key_pressed(KEY_D) else 20.0, luck % 7)
		move_and_slide()
		if luck % 9 == 0:
			var shot := RigidBody2D.new()
			shot.position = position
			shot.add_to_group("shots")
			add_sibling(shot)
		elif luck % 11 == 0:
			get_tree().call_group("shots", "queue_free")


class Rewinder:
	extends GhostRewind
	var history := []
	var rewound_at := 0

	func _ready():
		rewound.connect(func(_seconds): rewound_at = Time.get_ticks_usec())

	func _physics_process(_delta):
		rewinding = Input.is_physical_key_pressed(KEY_R)
		var shots := get_tree().get_nodes_in_group("shots").map(func(shot): return shot.position)
		history.append([$"../Hero".position, $"../Hero".luck, shots, rewound_at])

	func _input(event):
		if event is InputEventKey and event.physical_keycode == KEY_W and event.pressed:
			rewind(0.3)


func _build(level):
	level.add(Hero.new(), "Hero")
	level.add(Rewinder.new(), "Rewinder")


func test_it_plays_as_it_was_recorded():
	hold_key(KEY_D, 10, 50)
	hold_key(KEY_R, 60, 85)
	hold_key(KEY_W, 120, 122)
	await record_game(_build, 150)
	var live := _history()
	check(live[84][0].x < live[59][0].x and live[123][1] < live[117][1], "it was rewound twice")
	for rate in [SReplay.Rate.FULL, SReplay.Rate.TIMES_16]:
		await play_scene(rate)
		check_same(_history().slice(0, 145), live.slice(0, 145), "rate %d" % rate)
	check_eq(desyncs, [])


func _history() -> Array:
	return get_tree().current_scene.get_node("Rewinder").history.duplicate()
