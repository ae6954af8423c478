extends Node3D
## A character that walks and jumps over a bumpy triangle mesh.

static var nudge_tick := -1

var history := []
var _body := CharacterBody3D.new()


func _ready() -> void:
	var faces := PackedVector3Array()
	for x in range(-2, 14):
		for z in range(-2, 2):
			for corner in [[0, 0], [1, 0], [0, 1], [1, 0], [1, 1], [0, 1]]:
				var at := Vector2(x + corner[0], z + corner[1])
				faces.append(Vector3(at.x, 0.2 * sin(at.x * 1.7) * cos(at.y), at.y))
	var mesh := ConcavePolygonShape3D.new()
	mesh.set_faces(faces)
	_add(StaticBody3D.new(), mesh)
	_body.position = Vector3(0, 1.3, 0.3)
	_add(_body, CapsuleShape3D.new())


func _physics_process(delta: float) -> void:
	_body.velocity.x = SReplay.get_axis(&"left", &"right")
	_body.velocity.y += 4.0 if SReplay.is_action_just_pressed(&"jump") else -9.8 * delta
	if history.size() == nudge_tick:
		_body.position.x += 0.01
	_body.move_and_slide()
	SReplay.check(&"body", _body.position)
	history.append(_body.position)


func _add(body: PhysicsBody3D, shape: Shape3D) -> void:
	var collider := CollisionShape3D.new()
	collider.shape = shape
	body.add_child(collider)
	add_child(body)
