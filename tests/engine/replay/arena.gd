extends Node2D
## A small game with all that makes replays hard: a pile of rigid bodies, an area, random spawns, an
## idle timer, idle code that draws random numbers, and events that push things.

## Whom to ask for input: SReplay, or Input for a game that was never changed.
static var input: Object = SReplay
## The tick on which to move the hero a little, as a bug would.
static var nudge_tick := -1
## Whether a jump slows time for 60 ticks.
static var hit_stop := false

var history := []
var hero := CharacterBody2D.new()
var jumps := 0
var tick := 0
var _boxes: Array[RigidBody2D] = []
var _contacts := []
var _slow_until := -1
var _luck := randf()


func _ready() -> void:
	_add(StaticBody2D.new(), Vector2(0, 120), Vector2(4000, 40))
	hero.name = "Hero"
	_add(hero, Vector2(0, 80), Vector2(16, 16))
	for index in 8:
		_add_box(Vector2(200 + index % 2 * 5, 80 - index * 22))
	var area := Area2D.new()
	area.body_entered.connect(_on_body_entered)
	_add(area, Vector2(60, 80), Vector2(10, 30))
	var timer := Timer.new()
	timer.wait_time = 1.3
	timer.autostart = true
	timer.timeout.connect(func(): _add_box(Vector2(randf_range(180, 220), -100)))
	add_child(timer)


func _process(_delta: float) -> void:
	randf()


func _physics_process(delta: float) -> void:
	hero.velocity.x = input.get_axis(&"left", &"right") * 120.0
	hero.velocity.y += 900.0 * delta
	if input.is_action_just_pressed(&"jump"):
		hero.velocity.y = -300.0
		jumps += 1
		if hit_stop:
			Engine.time_scale = 0.5
			_slow_until = tick + 60
	if tick == _slow_until:
		Engine.time_scale = 1.0
	if tick == nudge_tick:
		hero.position.x += 0.01
	hero.move_and_slide()
	if input == SReplay:
		SReplay.check(&"hero", hero.position)
	history.append(state().merged({delta = delta, random = randi()}))
	tick += 1


func _sreplay_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"up"):
		_boxes[-1].apply_central_impulse(Vector2(randf_range(-90, 90), -200))


func state() -> Dictionary:
	return {
		tick = tick,
		luck = _luck,
		hero = hero.position,
		boxes = _boxes.map(func(box): return box.transform),
		contacts = _contacts.duplicate(),
	}


func _on_body_entered(_body: Node) -> void:
	_contacts.append([tick, randi(), input.is_action_pressed(&"right")])


func _add_box(at: Vector2) -> void:
	_boxes.append(RigidBody2D.new())
	_add(_boxes[-1], at, Vector2(20, 20))


func _add(body: CollisionObject2D, at: Vector2, size: Vector2) -> void:
	var collider := CollisionShape2D.new()
	collider.shape = RectangleShape2D.new()
	collider.shape.size = size
	body.add_child(collider)
	body.position = at
	add_child(body)
