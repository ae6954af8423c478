extends Node2D
## A game whose rules touch all that a window adds: a renderer and the system's pointer.

const SPARKS := preload("sparks.tscn")

var rolls: Array[int] = []
var aims: Array[Vector2] = []
var hovers: Array[String] = []
var adapter := RenderingServer.get_video_adapter_name()
var renderer := RenderingServer.get_current_rendering_driver_name()


func _ready() -> void:
	# As a game does that has no window to fill.
	if DisplayServer.get_name() == "headless":
		get_window().size = Vector2i(320, 200)
	add_child(SPARKS.instantiate())
	rolls.append(randi())
	var button := Button.new()
	button.size = Vector2(100, 100)
	button.mouse_entered.connect(_note_hover.bind("in"))
	button.mouse_exited.connect(_note_hover.bind("out"))
	add_child(button)
	scale = Vector2(1.1, 1.3)


func _physics_process(_delta: float) -> void:
	var emitters: Array[Node] = [SPARKS.instantiate()]
	rolls.append(randi())
	emitters.append(emitters[0].duplicate())
	rolls.append(randi())
	emitters.append(GPUParticles2D.new())
	rolls.append(randi())
	for emitter in emitters:
		emitter.free()
	aims.append(get_local_mouse_position() / get_viewport_rect().size)


func _input(_event: InputEvent) -> void:
	aims.append(get_viewport().get_mouse_position())


func _note_hover(what: String) -> void:
	hovers.append("%s %d" % [what, aims.size()])
