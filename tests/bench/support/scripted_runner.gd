extends Node2D
## A seeded platformer character on flat ground: it runs, turns and jumps.

## Whether it drives the children that `dress` adds.
var animated := false

var _random := RandomNumberGenerator.new()
var _velocity := Vector2.ZERO
var _direction := 1


func _init(run_seed := 0) -> void:
	_random.seed = run_seed


## Gives `body` a flip anchor with two sprites, and an AnimationPlayer for each sprite's frame.
static func dress(body: Node2D, libraries: Dictionary[String, AnimationLibrary]) -> void:
	var flip := Node2D.new()
	flip.name = "Flip"
	body.add_child(flip)
	for part in libraries:
		var sprite := Sprite2D.new()
		sprite.name = part
		sprite.hframes = 16
		flip.add_child(sprite)
		var animator := AnimationPlayer.new()
		animator.name = part
		animator.add_animation_library(&"", libraries[part])
		body.add_child(animator)


static func make_libraries() -> Dictionary[String, AnimationLibrary]:
	var libraries: Dictionary[String, AnimationLibrary] = {}
	for part: String in ["Legs", "Arms"]:
		libraries[part] = AnimationLibrary.new()
		var frame := 0
		for animation_name: StringName in [&"idle", &"run", &"jump"]:
			var animation := Animation.new()
			animation.length = 0.4
			animation.loop_mode = Animation.LOOP_LINEAR
			var track := animation.add_track(Animation.TYPE_VALUE)
			animation.track_set_path(track, "Flip/%s:frame" % part)
			animation.value_track_set_update_mode(track, Animation.UPDATE_DISCRETE)
			for key in 4:
				animation.track_insert_key(track, key * 0.1, frame)
				frame += 1
			libraries[part].add_animation(animation_name, animation)
	return libraries


func _physics_process(delta: float) -> void:
	if _random.randf() < 1.5 * delta:
		_direction = _random.randi_range(-1, 1)
	_velocity.x = move_toward(_velocity.x, _direction * 300.0, 1800.0 * delta)
	if position.y < 0.0:
		_velocity.y += 2100.0 * delta
	else:
		_velocity.y = -725.0 if _random.randf() < 1.5 * delta else 0.0
	position += _velocity * delta
	position.y = minf(position.y, 0.0)
	if animated:
		if _direction != 0:
			$Flip.scale.x = _direction
		var gait := &"run" if _direction != 0 else &"idle"
		$Legs.play(&"jump" if position.y < 0.0 else gait)
		$Arms.play(gait)
