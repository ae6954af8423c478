extends "support/ghost_test.gd"
## A ghost does nothing to the game, and a file chooses nothing.

const Spy := preload("support/spy.gd")
const ACTIVE := [
	"CollisionObject2D",
	"CollisionObject3D",
	"Camera2D",
	"Camera3D",
	"AudioListener3D",
	"AudioStreamPlayer",
	"AudioStreamPlayer2D",
	"Light2D",
	"Light3D",
	"CanvasLayer",
	"Control",
	"Timer",
	"RemoteTransform2D",
	"CPUParticles2D",
	"GPUParticles3D",
	"GhostRecorder",
]


func test_the_copy_holds_nothing_that_acts() -> void:
	var hero := _armed_hero()
	var scene := Cast.pack(hero)
	var data := await record(add_recorded(hero), 60, _run.bind(hero))
	hero.position.y = 500.0
	var entered := []
	var coin: Area2D = Cast.add(self, Area2D.new(), "Coin", {position = Vector2(100, 0)})
	Cast.add(coin, CollisionShape2D.new(), "Shape", {shape = CircleShape2D.new()})
	coin.body_entered.connect(entered.append)
	coin.area_entered.connect(entered.append)
	var camera := get_viewport().get_camera_2d()
	Spy.calls = 0
	for original: Object in [hero, scene]:
		var player := add_player(data, original)
		player.play()
		await player.finished
		for node in player.find_children("*", "", true, false):
			check(node.get_script() == null, "%s has no script" % node.name)
			check(not ACTIVE.any(node.is_class), "%s is a %s" % [node.name, node.get_class()])
		check(player.get_puppet().has_node("Hitbox/Badge"), "what shows under an area stays")
	check_eq(Spy.calls, 0, "script calls")
	check_eq(entered, [], "things that entered the coin")
	check_eq(get_tree().get_nodes_in_group("player"), [hero] as Array[Node])
	check_eq(get_viewport().get_camera_2d(), camera)


func test_a_run_is_bit_identical_with_and_without_ghosts() -> void:
	var model := _armed_hero()
	var scene := Cast.pack(model)
	var data := await record(add_recorded(model), 60, _run.bind(model))
	model.free()
	var runs := []
	for has_ghosts in [false, true]:
		var hero: CharacterBody2D = scene.instantiate()
		add_child(hero)
		await ticks()
		seed(7)
		if has_ghosts:
			Cast.add(hero, GhostRecorder.new(), "GhostRecorder").start()
			add_player(data, hero, {label = "Best", fade_distance = 50.0}).play()
			add_player(data, scene).play()
		var steps := []
		for tick in 70:
			hero.velocity = Vector2(randf() * 400.0, randf() - 0.5)
			hero.move_and_slide()
			steps.append([hero.position, hero.get_slide_collision_count()])
			await ticks()
		runs.append(var_to_bytes(steps))
		hero.free()
	check(runs[0] == runs[1])


func test_the_characters_own_resources_stay_as_they_are() -> void:
	var body := Node3D.new()
	var paint := StandardMaterial3D.new()
	var box := BoxMesh.new()
	box.material = paint
	Cast.add(body, MeshInstance3D.new(), "Mesh", {mesh = box})
	var tracks := {"Mesh:mesh:material:roughness": [0.0, 0.1], "Mesh:mesh:size": [Vector3.ONE * 3]}
	tracks["../Door:position"] = [Vector3.UP]
	var flash := Cast.animation(1.0, false, tracks)
	Cast.add_method_key(flash, ".", "hide")
	var door := Cast.add(self, Node3D.new(), "Door")
	var animator: AnimationPlayer = Cast.add_mixer(
		body, AnimationPlayer.new(), "A", {flash = flash}
	)
	var data := await record(
		add_recorded(body), 2, func(_tick: int) -> void: animator.play("flash")
	)
	animator.stop()
	paint.roughness = 1.0
	box.size = Vector3.ONE
	door.position = Vector3.ZERO
	var player := add_player(data, body, {tint = Color.RED})
	player.seek(data.duration)
	check_eq(player.get_puppet().get_node("Mesh").mesh.size, Vector3.ONE * 3, "its own mesh")
	check_eq([paint.roughness, paint.albedo_color, paint.transparency], [1.0, Color.WHITE, 0])
	check_eq([box.size, door.position, flash.get_track_count()], [Vector3.ONE, Vector3.ZERO, 4])


func test_a_file_sets_only_what_the_player_lists() -> void:
	var hero := _armed_hero()
	var listed := ["health", ":process_mode", "Flip:scale:x", "Flip/Sprite:hframes"]
	var change := func(tick: int) -> void:
		hero.health = 3.0 - tick / 10.0
		hero.process_mode = Node.PROCESS_MODE_ALWAYS
		hero.get_node("Flip").scale.x = -1.0
		hero.get_node("Flip/Sprite").hframes = 16
	var recorder := add_recorded(hero, {properties = listed, auto_detect = false})
	var data := await record(recorder, 20, change)
	var own := _armed_hero()
	add_child(own)
	var player := add_player(data, null, {target_path = own.get_path()})
	var describe := func() -> Array:
		return [own.health, own.process_mode, own.get_node("Flip").scale.x]
	player.seek(1.0 / 6.0)
	check_eq(describe.call(), [3.0, Node.PROCESS_MODE_INHERIT, 1.0])
	var paths: Array[NodePath] = [^":health", ^"Flip:scale:x"]
	player.set("properties", paths)
	check_near(own.health, 2.0, 0.002)
	check_eq(describe.call().slice(1), [Node.PROCESS_MODE_INHERIT, -1.0])
	check_eq(own.get_node("Flip/Sprite").hframes, 8)


func test_values_that_do_not_fit_are_skipped() -> void:
	var odd := Node2D.new()
	var script := GDScript.new()
	script.source_code = "extends Node2D\nvar frame = 99\nvar flip_h = 'yes'\nvar offset = NAN"
	script.reload()
	Cast.add(odd, script.new(), "Sprite")
	var settings := {properties = ["Sprite:frame", "Sprite:flip_h", "Sprite:offset"]}
	var data := await record(add_recorded(odd, settings), 2, func(_tick: int) -> void: pass)
	var body := Cast.add(self, Node2D.new(), "Body")
	Cast.add(body, Sprite2D.new(), "Sprite")
	var player := add_player(data, body)
	player.play()
	var sprite: Sprite2D = player.get_puppet().get_node("Sprite")
	check_eq([sprite.frame, sprite.flip_h, sprite.offset], [0, false, Vector2.ZERO])


func _run(tick: int, hero: Node2D) -> void:
	hero.position.x = tick * 4.0
	hero.get_node("Attack").play("attack")


func _armed_hero() -> CharacterBody2D:
	var hero := Cast.hero()
	hero.set_script(Spy)
	hero.health = 3.0
	hero.add_to_group("player", true)
	var hitbox := Cast.add(hero, Area2D.new(), "Hitbox")
	Cast.add(hitbox, CollisionShape2D.new(), "Shape", {shape = CircleShape2D.new()})
	Cast.add(hitbox, ColorRect.new(), "Badge")
	for type: String in ACTIVE.slice(2, -1):
		type = {Light2D = "PointLight2D", Light3D = "OmniLight3D"}.get(type, type)
		Cast.add(Cast.add(hero, ClassDB.instantiate(type), type), Sprite2D.new(), "Sprite")
	var attack: Animation = hero.get_node("Attack").get_animation("attack")
	attack.track_set_path(attack.add_track(Animation.TYPE_AUDIO), "AudioStreamPlayer2D")
	var track := attack.add_track(Animation.TYPE_VALUE)
	attack.track_set_path(track, "Hitbox/Shape:disabled")
	attack.track_insert_key(track, 0.0, false)
	return hero
