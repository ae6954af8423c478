extends "../replay/workshop_test.gd"
## Which files of user:// a recording carries, and which of them its replay gets.

const LISTED := "ghost_replay/replay/stored_user_files"
const EXCLUDED := "ghost_replay/replay/excluded_user_files"
const COPIES := "GHOST_REPLAY_PRIVATE_FOLDER"
const LACKS_SAVES := "made with saves that it does not have"


func before_each() -> void:
	DirAccess.make_dir_recursive_absolute("user://slot")
	_write("slot/coins", "3")
	_write("token", "secret")


func after_each() -> void:
	await super()
	ProjectSettings.set_setting(LISTED, null)
	ProjectSettings.set_setting(EXCLUDED, null)
	OS.unset_environment(COPIES)


func test_on_its_own_machine_a_replay_sees_the_files_that_its_recording_saw() -> void:
	await _record()
	check_eq(await _replayed_files(), ["3", "secret"])
	check_eq(_read("slot/coins"), "50", "the real save")


func test_an_excluded_file_is_not_even_copied() -> void:
	ProjectSettings.set_setting(EXCLUDED, ["tok*"])
	await _record()
	check_eq(await _replayed_files(), ["3", ""])


func test_a_recording_that_took_no_note_of_the_files_gets_a_copy_of_the_watchers() -> void:
	await _record(false)
	check_eq(await _replayed_files(), ["50", "the watcher's"])


func test_no_file_travels_by_default_and_the_replay_says_so() -> void:
	await _record()
	_go_elsewhere()
	SReplay.recording.trust_user_files()
	expect_error(LACKS_SAVES)
	check_eq(await _replayed_files(), ["", ""])


func test_a_listed_file_reaches_the_game_only_if_trusted_or_the_same_as_the_watchers() -> void:
	ProjectSettings.set_setting(LISTED, ["user://slot/*"])
	await _record()
	_go_elsewhere()
	expect_error("It carries user://slot/coins")
	check_eq(await _replayed_files(), ["", ""])
	_write("slot/coins", "3")
	expect_error(LACKS_SAVES)
	check_eq(await _replayed_files(), ["3", ""])
	_write("slot/coins", "50")
	SReplay.recording.trust_user_files()
	expect_error(LACKS_SAVES)
	check_eq(await _replayed_files(), ["3", ""])


func test_a_ghost_and_a_share_code_carry_not_even_listed_files() -> void:
	ProjectSettings.set_setting(LISTED, ["*"])
	await _record()
	_go_elsewhere()
	var ghost := GhostData.new()
	ghost.load("res://fixtures/v2/fox.ghost")
	ghost.replay = SReplay.recording
	var from_ghost := SReplay.Recording.new()
	var from_code := SReplay.Recording.new()
	check_eq(from_ghost.load_from_buffer(ghost.save_to_buffer()), OK)
	check_eq(from_code.load_from_text(SReplay.recording.save_to_text()), OK)
	SReplay.recording.trust_user_files()
	check_eq(await _replayed_files(), ["3", "secret"], "the file itself")
	for recording: SReplay.Recording in [from_ghost, from_code]:
		recording.trust_user_files()
		SReplay.recording = recording
		expect_error(LACKS_SAVES)
		check_eq(await _replayed_files(), ["", ""])


func _record(store_user_files := true) -> void:
	var build := func(level):
		level.note([_read("slot/coins"), _read("token")])
		DirAccess.make_dir_recursive_absolute("user://slot")
		_write("slot/coins", "spent")
	await record_game(build, 3, store_user_files)
	_write("slot/coins", "50")
	_write("token", "the watcher's")


## Another machine has none of the private copies.
func _go_elsewhere() -> void:
	OS.set_environment(COPIES, OS.get_user_data_dir() + "-elsewhere")


func _replayed_files() -> Array:
	return (await play_scene())[0][1]


func _write(file: String, text: String) -> void:
	FileAccess.open("user://" + file, FileAccess.WRITE).store_string(text)


func _read(file: String) -> String:
	return FileAccess.get_file_as_string("user://" + file)
