extends Node2D
## An empty level that a test fills, each time that it is loaded.

## Called with the level in its _ready.
static var build := Callable()

var history := []
var tick := 0
var on_tick := func(_delta): pass
var on_frame := func(_delta): pass
var on_event := func(_event): pass


func _ready() -> void:
	build.call(self)


func _physics_process(delta: float) -> void:
	on_tick.call(delta)
	tick += 1


func _process(delta: float) -> void:
	on_frame.call(delta)


func _sreplay_input(event: InputEvent) -> void:
	on_event.call(event)


func note(what: Variant) -> void:
	history.append([tick, what])


func on_pad(device: int, connected: bool) -> void:
	note([device, connected])


func add(node: Node, title := "") -> Node:
	if title:
		node.name = title
	add_child(node)
	return node
