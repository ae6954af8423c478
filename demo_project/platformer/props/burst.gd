class_name Burst
extends CPUParticles2D
## A puff of sparks, for whatever the sword hits.


static func destroy(target: Node2D) -> void:
	var burst := (load("res://platformer/props/burst.tscn") as PackedScene).instantiate() as Burst
	burst.position = target.position + Vector2(0, -24)
	burst.finished.connect(burst.queue_free)
	target.add_sibling(burst)
	burst.emitting = true
	target.queue_free()
	Sounds.play(&"hit")
