extends ColorRect
## A game that is green for just one tick. With --viewer it gets a viewer of its own, and says who
## shows a bar before and after that.

var ticks := 0


func _physics_process(_delta: float) -> void:
	ticks += 1
	color = Color.GREEN if ticks == 31 else Color.RED
	if not "--viewer" in OS.get_cmdline_user_args():
		return
	if ticks == 40:
		add_child(load("res://addons/ghost_replay/ui/sreplay_viewer.tscn").instantiate())
	if ticks in [20, 60]:
		var viewers := get_tree().get_nodes_in_group(&"_sreplay_viewers")
		var shown := viewers.filter(func(viewer): return viewer._bar.is_visible_in_tree())
		print("bars on %d: " % ticks, shown.map(func(it): return str(it.get_path().get_name(1))))
	if ticks == 60:
		get_tree().quit()
