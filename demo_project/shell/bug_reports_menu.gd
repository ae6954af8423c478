class_name BugReportsMenu
extends Menu
## Lists the latest bug reports, and plays one.

const MOST_LISTED := 5


func _init() -> void:
	super()
	add_label("Bug reports", &"Heading")
	var paths := BugReports.list()
	for path in paths.slice(0, MOST_LISTED):
		add_button(BugReports.describe(path), BugReports.watch_file.bind(path))
	if paths.is_empty():
		add_label("None yet. Press F9 while you play to save one.", &"Note")
	add_button("Open a file…", Game.sharing.import_file)
	add_button("Back", _back)
