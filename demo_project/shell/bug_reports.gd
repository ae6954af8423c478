class_name BugReports
extends RefCounted
## Saves what the player has just done as a replay, and finds such files.

const SECONDS := 30.0
const FOLDER := "user://"
const PREFIX := "bug-"


static func save() -> void:
	var stamp := Time.get_datetime_string_from_system().replace(":", "")
	var path := FOLDER + PREFIX + stamp + ".replay"
	var error := SReplay.save_last(path, SECONDS)
	if error == OK:
		var place := ProjectSettings.globalize_path(path)
		Game.message.say("Watch this bug report from the title screen. It is saved as " + place)
	else:
		Game.message.say("The bug report was not saved: %s." % error_string(error))


## The paths of the saved reports, newest first.
static func list() -> PackedStringArray:
	var paths := PackedStringArray()
	for file in DirAccess.get_files_at(FOLDER):
		if file.begins_with(PREFIX) and file.ends_with(".replay"):
			paths.append(FOLDER + file)
	paths.reverse()
	return paths


## Such as "Meadow, 2027-01-02 09:30".
static func describe(path: String) -> String:
	var stamp := path.get_file().trim_prefix(PREFIX)
	var recording := SReplay.Recording.new()
	recording.load(path)
	var level := str(Game.COURSES.find_key(recording.get_scene_path()))
	var title := "Unreadable" if recording.is_empty() else level.capitalize()
	return "%s, %s %s:%s" % [title, stamp.left(10), stamp.substr(11, 2), stamp.substr(13, 2)]


static func watch_file(path: String) -> void:
	var recording := SReplay.Recording.new()
	if recording.load(path) == OK:
		Game.watch(recording)
	else:
		Game.message.say(recording.get_error_message())
