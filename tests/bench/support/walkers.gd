extends Node2D
## A game of 20 bodies that walk at random, each with a sprite.

var _bodies: Array[CharacterBody2D] = []


func _ready() -> void:
	for index in 20:
		var body := CharacterBody2D.new()
		var shape := CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		body.position = Vector2(index * 50, 300)
		body.add_child(shape)
		body.add_child(Sprite2D.new())
		add_child(body)
		_bodies.append(body)


func _physics_process(_delta: float) -> void:
	for body in _bodies:
		if randi() % 30 == 0:
			body.velocity = Vector2.from_angle(randf() * TAU) * 100.0
		body.move_and_slide()
