@tool
extends HSplitContainer
## The Runs panel: a list of recordings, and what happened in the chosen one.

## Asks for the file at [param path] to be played in the debugger, with further flags. If those
## stop at an error, [param error_row] is its row.
signal replay_requested(
	path: String, scene: String, flags: PackedStringArray, error_row: Dictionary
)

const KeepDialog := preload("keep_dialog.gd")
const Run := preload("run.gd")
const RunStore := preload("run_store.gd")
const Timeline := preload("timeline.gd")

const NO_RUNS := "Turn on Record at the top right and run the game, or drop a replay here."
const HINT := "Double-click a row or the timeline to stop there in the debugger."
## A longer list would hold up the editor. Errors and marks are always listed.
const MOST_ROWS := 2000
## The buttons that show or hide rows: each one's kinds, and its tooltip.
const FILTERS: Array[Array] = [
	[["warning"], "Warnings"],
	[["print"], "Prints"],
	[["input", "pointer"], "Input"],
]

var files := ItemList.new()
var rows := Tree.new()
var timeline := Timeline.new()
var condition := LineEdit.new()
var status := Label.new()
var keep_dialog := KeepDialog.new()
## The chosen run, or null.
var run: Run

var _store: RunStore
## The runs that have been read, by path, each with the size and time of its file then.
var _known: Dictionary[String, Array] = {}
var _hidden_kinds: Dictionary[String, bool] = {}
var _buttons: Dictionary[String, Button] = {}
## Set while a shrink or a test runs: the file to show when it has ended.
var _task_path := ""


func _init(store: RunStore) -> void:
	_store = store
	name = "Runs"
	var editor_scale := EditorInterface.get_editor_scale()
	custom_minimum_size.y = 230.0 * editor_scale
	files.custom_minimum_size.x = 280.0 * editor_scale
	files.item_selected.connect(func(index: int) -> void: _show(files.get_item_metadata(index)))
	rows.columns = 2
	rows.hide_root = true
	rows.hide_folding = true
	rows.select_mode = Tree.SELECT_ROW
	rows.size_flags_vertical = SIZE_EXPAND_FILL
	rows.set_column_expand(0, false)
	rows.set_column_custom_minimum_width(0, int(70.0 * editor_scale))
	rows.item_selected.connect(func() -> void: timeline.cursor = _selected_row().tick)
	rows.item_activated.connect(func() -> void: _break_at(_selected_row()))
	rows.resized.connect(rows.ensure_cursor_is_visible, CONNECT_DEFERRED)
	timeline.picked.connect(_select_row)
	timeline.activated.connect(_break_at)
	status.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	status.max_lines_visible = 3
	status.mouse_filter = MOUSE_FILTER_PASS
	keep_dialog.kept.connect(open)
	var right := VBoxContainer.new()
	for child: Node in [_make_bar(), timeline, rows, status, keep_dialog]:
		right.add_child(child)
	add_child(files)
	add_child(right)
	for control: Control in [files, rows, timeline]:
		control.set_drag_forwarding(Callable(), _can_drop_data, _drop_data)
	visibility_changed.connect(refresh)


func _ready() -> void:
	set_process(false)
	EditorInterface.get_resource_filesystem().filesystem_changed.connect(refresh)


func _process(_delta: float) -> void:
	var news: Dictionary = Run.native(&"_poll_task")
	if not news.has("succeeded"):
		_say(news.text if news.get("text") else "Running the game…")
		return
	var path := _task_path
	_task_path = ""
	set_process(false)
	if FileAccess.file_exists(path):
		open(path)
	_update_buttons()
	_say(news.text, &"success_color" if news.succeeded else &"error_color")


func _can_drop_data(_at: Vector2, data: Variant) -> bool:
	return data is Dictionary and data.get("type") == "files"


func _drop_data(_at: Vector2, data: Variant) -> void:
	for path: String in data.files:
		open(path)


## Adds a file to the list, and shows it.
func open(path: String) -> void:
	_store.add(path)
	_list(path)


## Reads the list again. A run that is new or has grown is shown.
func refresh() -> void:
	if not is_visible_in_tree():
		return
	var paths := _store.list()
	var has_news: bool = not paths.is_empty() and _known.get(paths[0], [0])[0] != _stamp(paths[0])
	_list(paths[0] if has_news or (run == null and paths) else run.path if run else "")


## The button with this text.
func button(text: String) -> Button:
	return _buttons[text]


func _make_bar() -> Control:
	var bar := HBoxContainer.new()
	condition.placeholder_text = "Break when, such as $Player.position.y > 900"
	condition.size_flags_horizontal = SIZE_EXPAND_FILL
	condition.clear_button_enabled = true
	condition.text_submitted.connect(_replay.unbind(1))
	for entry: Array in [
		["Replay", _replay, "Play it in the debugger, and stop when the expression holds."],
		["Shrink", _shrink, "Find the few inputs that still give the error or the expression."],
		["Keep as Test", _keep, "Copy it into the project, with what must come of its input."],
		["Run Test", _run_test, "Feed its input to the game as that is now."],
		["Stop", Run.native.bind(&"_stop_task"), "End with the best that has been found."],
	]:
		var made := Button.new()
		made.text = entry[0]
		made.pressed.connect(entry[1])
		made.tooltip_text = entry[2]
		_buttons[made.text] = made
		bar.add_child(made)
	bar.add_child(condition)
	bar.move_child(condition, 1)
	for filter in FILTERS:
		var toggle := Button.new()
		toggle.toggle_mode = true
		toggle.button_pressed = true
		toggle.theme_type_variation = &"EditorLogFilterButton"
		toggle.icon = _icon(Run.LOOKS[filter[0][0]][0])
		toggle.tooltip_text = filter[1]
		toggle.toggled.connect(_on_filter_toggled.bind(filter[0]))
		bar.add_child(toggle)
	return bar


func _on_filter_toggled(is_shown: bool, kinds: Array) -> void:
	for kind: String in kinds:
		_hidden_kinds[kind] = not is_shown
	_fill_rows()


func _list(chosen: String) -> void:
	var hashes := _store.hash_scripts()
	var paths := _store.list()
	files.clear()
	for path: String in _known.keys():
		if not path in paths:
			_known.erase(path)
	for path in paths:
		var listed := _read(path)
		var changed := _store.changed_scripts(path, hashes)
		var text := "%s   %.1f s" % [_store.title_of(path), float(listed.ticks) / listed.tick_rate]
		var icon := &"StatusError" if listed.error_count else &"StatusSuccess"
		icon = &"File" if listed.problem or listed.is_test() else icon
		var index := files.add_item(text + ("   (changed)" if changed else ""), _icon(icon))
		files.set_item_metadata(index, path)
		files.set_item_tooltip(index, path)
		if changed:
			files.set_item_custom_fg_color(index, _color(&"warning_color"))
			files.set_item_tooltip(index, "Changed since this run:\n" + "\n".join(changed))
		if path == chosen:
			files.select(index)
			files.ensure_current_is_visible()
	_show(chosen if chosen in paths else "")


func _read(path: String) -> Run:
	if _known.get(path, [0])[0] != _stamp(path):
		_known[path] = [_stamp(path), Run.new(path)]
	return _known[path][1]


## A number that changes with the file.
static func _stamp(path: String) -> int:
	var file := FileAccess.open(path, FileAccess.READ)
	return hash([FileAccess.get_modified_time(path), file.get_length() if file else 0])


func _show(path: String) -> void:
	var chosen := _read(path) if path else null
	if chosen != run or run == null:
		run = chosen
		timeline.run = run if run and not run.problem else null
		_fill_rows()
		if run == null or run.problem:
			_say(run.problem if run else NO_RUNS)
		else:
			_say(HINT + (" Godot 4.4 cannot tell of errors and prints." if run.is_deaf else ""))
	_update_buttons()


func _fill_rows() -> void:
	rows.clear()
	if run == null:
		return
	var root := rows.create_item()
	var shown := run.rows.filter(func(row: Dictionary) -> bool: return not _is_hidden(row))
	for index in shown.size():
		var row: Dictionary = shown[index]
		if index < shown.size() - MOST_ROWS and not (row.has("number") or row.kind == "mark"):
			continue
		var item := rows.create_item(root)
		item.set_metadata(0, row)
		item.set_text(0, str(row.tick))
		item.set_text_alignment(0, HORIZONTAL_ALIGNMENT_RIGHT)
		item.set_icon(1, _icon(Run.LOOKS[row.kind][0]))
		item.set_text(1, Run.text_of(row).replace("\n", " "))
		if row.has("number"):
			item.set_custom_color(1, _color(&"error_color"))
		if row.get("number") == 1:
			item.select(0)
			# It has no place to scroll to until the list has been laid out.
			rows.ensure_cursor_is_visible.call_deferred()


func _is_hidden(row: Dictionary) -> bool:
	return _hidden_kinds.get(row.kind, false)


func _selected_row() -> Dictionary:
	return rows.get_selected().get_metadata(0)


## Selects the row, or for a bare tick the first one from there on.
func _select_row(row: Dictionary) -> void:
	for item in rows.get_root().get_children():
		var listed: Dictionary = item.get_metadata(0)
		if is_same(listed, row) or (not row.has("kind") and listed.tick >= row.tick):
			item.select(0)
			rows.ensure_cursor_is_visible()
			break
	timeline.cursor = row.tick


func _update_buttons() -> void:
	var is_usable := run != null and not run.problem
	for text in _buttons:
		_buttons[text].disabled = not is_usable or (_task_path != "" and text != "Replay")
	_buttons["Keep as Test"].visible = not (is_usable and run.is_test())
	_buttons["Run Test"].visible = is_usable and run.is_test()
	_buttons["Stop"].visible = _task_path != ""
	_buttons["Stop"].disabled = false


func _break_at(row: Dictionary) -> void:
	if row.has("number"):
		replay_requested.emit(run.path, run.scene, ["--sreplay-break=error:%d" % row.number], row)
	else:
		replay_requested.emit(run.path, run.scene, ["--sreplay-break=%d" % row.tick], {})


func _replay() -> void:
	if run and not run.problem:
		var text := condition.text.strip_edges()
		var flags := ["--sreplay-break-when=" + text] if text else []
		replay_requested.emit(run.path, run.scene, flags, {})


func _shrink() -> void:
	var output := _store.shrunk_path(run.path)
	_start_task(&"_start_shrink", [run.path, output, condition.text.strip_edges()], output)


func _run_test() -> void:
	_start_task(&"_start_test", [run.path], run.path)


func _start_task(method: StringName, arguments: Array, path: String) -> void:
	# The other processes read the game from the disk. Scripts are saved only along with a scene.
	EditorInterface.save_all_scenes()
	EditorInterface.save_scene()
	Run.native(method, arguments)
	_task_path = path
	set_process(true)
	_update_buttons()


func _keep() -> void:
	var errors := run.rows.filter(func(row: Dictionary) -> bool: return row.has("number"))
	var subject: String = errors[0].file if errors else run.scene
	keep_dialog.ask(run.path, subject.get_file().get_basename().to_snake_case())


func _say(text: String, color := &"font_disabled_color") -> void:
	# A task says the same on every frame, which would have the editor redraw all the time.
	if text == status.text:
		return
	status.text = text
	status.tooltip_text = text
	status.add_theme_color_override(&"font_color", _color(color))


static func _icon(icon_name: StringName) -> Texture2D:
	return EditorInterface.get_editor_theme().get_icon(icon_name, &"EditorIcons")


## The panel is filled before it has a theme of its own.
static func _color(color_name: StringName) -> Color:
	return EditorInterface.get_editor_theme().get_color(color_name, &"Editor")
