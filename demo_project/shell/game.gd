extends Node
## The [code]Game[/code] autoload: goes from screen to screen.
##
## Menus are its children, not a course's, because a replay reloads the course's scene.

## A course's scene is ready, for play or for a replay.
signal course_entered

## The scene of each level id.
const COURSES: Dictionary[String, String] = {
	"meadow": "res://platformer/meadow.tscn",
	"ruins": "res://platformer/ruins.tscn",
	"circuit": "res://circuit/circuit.tscn",
}
const BUG_REPORT_SECONDS := 30.0

## The course on screen, or null on the title screen.
var course: Course
var sharing := Sharing.new()
## The parent of the open menus.
var screens := Node.new()
var message := preload("res://shell/message.tscn").instantiate() as Message


func _ready() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	for child: Node in [sharing, screens, message]:
		add_child(child)


func _unhandled_input(event: InputEvent) -> void:
	if SReplay.mode == SReplay.Mode.RECORDING and event.is_action_pressed(&"bug_report"):
		_save_bug_report()
	elif not course or screens.get_child_count() > 0 or SReplay.mode == SReplay.Mode.REPLAYING:
		return
	elif event.is_action_pressed(&"restart"):
		play(course.race.level_id)
	elif event.is_action_pressed(&"pause") and not course.is_finished():
		screens.add_child(PauseMenu.new())


## Starts a course, and records it from its first tick. Await it to use [member course].
func play(level_id: String) -> void:
	_leave()
	SReplay.record_scene(COURSES[level_id])
	await course_entered


func show_title() -> void:
	_leave()
	get_tree().change_scene_to_file("res://shell/title.tscn")


## Each course reports here when it is ready.
func enter(new_course: Course) -> void:
	course = new_course
	course.tree_exiting.connect(func() -> void: course = null)
	course.finished.connect(_on_course_finished)
	var race := course.race
	race.save_failed.connect(message.say)
	# A course run straight from the editor is not being recorded.
	race.attach_replay = SReplay.mode != SReplay.Mode.OFF
	# With no screen, as under "ghost verify", laying out text would only slow the run.
	course.hud.visible = DisplayServer.get_name() != "headless"
	course_entered.emit()


func _leave() -> void:
	SReplay.stop()
	get_tree().paused = false
	for screen in screens.get_children():
		screen.queue_free()


func _on_course_finished() -> void:
	if SReplay.mode != SReplay.Mode.REPLAYING:
		# A tween of the course's, so that it ends with the course if the player restarts.
		course.create_tween().tween_callback(_show_results).set_delay(1.0)


func _show_results() -> void:
	SReplay.stop()
	screens.add_child(ResultsMenu.new())


func _save_bug_report() -> void:
	var path := "user://bug-%s.replay" % Time.get_datetime_string_from_system().replace(":", "")
	var error := SReplay.save_last(path, BUG_REPORT_SECONDS)
	if error == OK:
		message.say("Bug report saved as " + ProjectSettings.globalize_path(path))
	else:
		message.say("The bug report was not saved: %s." % error_string(error))
