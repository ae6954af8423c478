extends "support/ghost_test.gd"
## The ghost shows the frame that the character showed, however it gets there.


func test_two_players_and_a_flip_match_on_every_tick() -> void:
	var hero := Cast.hero()
	var scene := Cast.pack(hero)
	var recorder := add_recorded(hero)
	var move := func(tick: int) -> void:
		hero.position = Vector2(tick * 2.0, 40.0 * sin(tick / 20.0))
		hero.get_node("Flip").scale.x = -1.0 if tick / 100 % 2 else 1.0
		hero.get_node("Move").play("idle" if tick % 900 > 800 else "run")
		hero.get_node("Move").speed_scale = 1.0 if tick < 1500 else 1.73
		if tick % 400 in [50, 60, 100]:
			hero.get_node("Attack").stop(true)
			hero.get_node("Attack").play("attack")
	var seen := []
	var look := func(_tick: int) -> void: seen.append(Cast.describe_hero(hero))
	var data := await record(recorder, 3600, move, look)
	check(hero.has_meta("struck"), "the method track runs in the game")
	check(data.save_to_buffer().size() < 1500, "%d bytes" % data.save_to_buffer().size())
	var player := add_player(data, scene)
	_check_within_a_tick(player, seen)
	await frames(2)
	check(not player.get_puppet().has_meta("struck"), "no method is called")


func test_an_own_ghost_is_animated_and_calls_no_method() -> void:
	var hero := Cast.hero()
	var attack := func(tick: int) -> void:
		if tick == 10:
			hero.get_node("Attack").play("attack")
	var data := await record(add_recorded(hero), 60, attack)
	var own := Cast.hero()
	add_child(own)
	var player := add_player(data, null, {target_path = own.get_path()})
	check(not own.visible, "hidden until it plays")
	player.play()
	await ticks(17)
	check(own.visible and own.get_node("Flip/Sword").visible, "in mid-attack")
	check_eq(own.modulate, Color.WHITE, "it keeps its own look")
	await ticks(30)
	check(not own.get_node("Flip/Sword").visible and not own.has_meta("struck"))


func test_an_own_ghost_keeps_the_animations_that_were_not_recorded() -> void:
	var beacon := Node2D.new()
	var lamp := Cast.add(beacon, Sprite2D.new(), "Lamp", {hframes = 2})
	var pulse := Cast.animation(0.4, true, {"Lamp:frame": [0, 1]})
	Cast.add_mixer(beacon, AnimationPlayer.new(), "Pulse", {pulse = pulse}).autoplay = "pulse"
	add_child(beacon)
	var settings := {target_path = beacon.get_path(), tint = Color(1, 0, 0, 0.5)}
	var player := add_player(await record_walk(60), null, settings)
	beacon.get_node("Pulse").seek(0.0, true)
	player.play()
	player.target_path = player.target_path
	await ticks(18)
	check_eq([lamp.frame, beacon.modulate], [1, settings.tint])


func test_an_animation_cannot_show_a_hidden_ghost() -> void:
	var body := Sprite2D.new()
	var blink := Cast.animation(0.2, true, {".:visible": [true, false]})
	Cast.add_mixer(body, AnimationPlayer.new(), "Blink", {blink = blink}).autoplay = "blink"
	var seen := []
	var look := func(_tick: int) -> void: seen.append([body.visible])
	var data := await record(add_recorded(body), 30, func(_tick: int) -> void: pass, look)
	var player := add_player(data, body)
	check_playback(player, seen, func(node: Node) -> Array: return [node.visible], 0.0)
	player.ghost_visible = false
	check_playback(
		player, seen.map(func(_shown): return [false]), func(node): return [node.visible], 0.0
	)


func test_a_player_that_moves_in_frames_costs_little() -> void:
	Engine.physics_ticks_per_second = 144
	var hero := Cast.hero()
	var mover: AnimationPlayer = hero.get_node("Move")
	mover.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_IDLE
	var recorder := add_recorded(hero)
	await frames(2)
	var data := await record(recorder, 1440, func(_tick: int) -> void: mover.play("run"))
	Engine.physics_ticks_per_second = 60
	check(data.save_to_buffer().size() < 200, "%d bytes" % data.save_to_buffer().size())
	var player := add_player(data, hero)
	player.seek(data.duration)
	var shown: float = player.get_puppet().get_node("Move").current_animation_position
	check_near(shown, mover.current_animation_position, 0.025)


func test_animated_sprites_in_2d_and_3d() -> void:
	var sheet := SpriteFrames.new()
	sheet.add_animation("jump")
	for index in 5:
		sheet.add_frame("default", Cast.texture())
		sheet.add_frame("jump", Cast.texture())
	for sprite: Node in [AnimatedSprite2D.new(), AnimatedSprite3D.new()]:
		# The sprite is the root, and plays by itself.
		sprite.sprite_frames = sheet
		sprite.autoplay = "default"
		sprite.speed_scale = 3.0
		var describe := func(node: Node) -> Array: return [node.animation, node.frame, node.flip_h]
		var move := func(tick: int) -> void:
			sprite.play("jump" if tick / 30 % 2 else "default")
			sprite.flip_h = tick > 70
		var seen := []
		var look := func(_tick: int) -> void: seen.append(describe.call(sprite))
		var player := add_player(await record(add_recorded(sprite), 120, move, look), sprite)
		check_playback(player, seen, describe, 0.0)
		var frame: int = player.get_puppet().frame
		await frames(10)
		check_eq(player.get_puppet().frame, frame, "the copy keeps no time of its own")


func test_a_run_from_before_a_renaming_plays_what_still_fits() -> void:
	var hero := Cast.hero()
	var move := func(tick: int) -> void:
		hero.position.x = tick
		hero.get_node("Move").play("run" if tick < 30 else "idle")
		hero.get_node("Flip/Sword").position.x = tick
	var data := await record(add_recorded(hero), 90, move)
	var changed := Cast.hero()
	changed.get_node("Move").get_animation_library("").rename_animation("run", "sprint")
	changed.get_node("Flip/Sword").name = "Axe"
	add_child(changed)
	var player := add_player(data, changed)
	expect_error("plays without")
	player.seek(0.2)
	player.seek(1.25)
	check_eq(player.get_missing_names(), PackedStringArray(["Move:run", "Flip/Sword"]))
	check_near(player.get_puppet().position.x, 75.0, 0.25)
	check_eq(player.get_puppet().get_node("Flip/Sprite").frame, 1)


## A key that is under two milliseconds away may be shown one tick early.
func _check_within_a_tick(player: GhostPlayer, seen: Array) -> void:
	var early := [0]
	var describe := func(puppet: Node2D) -> Array:
		var shown := Cast.describe_hero(puppet)
		var tick := roundi(player.get_playback_position() * 60.0)
		if shown[2] != seen[tick][2] and tick + 1 < seen.size() and shown[2] == seen[tick + 1][2]:
			shown[2] = seen[tick][2]
			early[0] += 1
		return shown
	check_playback(player, seen, describe, 0.026, 1)
	check(early[0] < seen.size() / 20, "%d frames came early" % early[0])
