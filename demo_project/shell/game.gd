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
## How long the HUD's result stands alone, before the menu comes.
const RESULT_SECONDS := 2.5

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
		BugReports.save()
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


## Leaves whatever is on screen, and plays [param recording] until the player goes back.
func watch(recording: SReplayRecording) -> void:
	if recording.get_scene_path() not in COURSES.values():
		message.say("Not opened: this replay is from another game.")
		return
	_leave()
	SReplay.recording = recording
	var screen := ReplayScreen.new()
	screen.closed.connect(show_title)
	screens.add_child(screen)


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


## Ends the recording or the replay, and closes every menu.
func _leave() -> void:
	SReplay.stop()
	get_tree().paused = false
	for screen in screens.get_children():
		screen.queue_free()


func _on_course_finished() -> void:
	if SReplay.mode != SReplay.Mode.REPLAYING:
		# A tween of the course's, so that it ends with the course if the player restarts.
		course.create_tween().tween_callback(_show_results).set_delay(RESULT_SECONDS)


func _show_results() -> void:
	SReplay.stop()
	course.hud.hide()
	screens.add_child(ResultsMenu.new())
