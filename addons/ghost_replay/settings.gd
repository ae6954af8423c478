@tool
extends RefCounted
## Shows the addon's settings in Project Settings. One that has its default value is not saved.

const PREFIX := "ghost_replay/"
## The comment above each key, here and in [constant LIMITS], is its text in the manual's reference.
const DEFAULTS: Dictionary[String, Variant] = {
	# Seeds the global random generator while recording, so that its numbers replay.
	"replay/seed_random": true,
	# Runs idle timers, tweens and animations on physics ticks, in recordings that have a scene and
	# are not in lockstep.
	"replay/timers_on_ticks": true,
	# Runs `record_scene()` in [lockstep](../determinism.md#lockstep), so that `_process`, `await`,
	# timers and tweens replay exactly.
	"replay/lockstep": false,
	# Turns on Godot's agile event flushing, which lets a replay deliver an event between two ticks of
	# one frame. Without it, such an event comes after the tick's area and contact handlers. If the
	# project sets Godot's own setting, that value is kept.
	"replay/agile_event_flushing": true,
	# The same on Android, where agile flushing moves input to the UI thread.
	"replay/agile_event_flushing.android": false,
	# Records what is [typed into text fields](../bug-reports.md#typed-text).
	"replay/record_typed_text": false,
	# Lets what the game [prints](../debugging.md#errors-and-prints) travel in a recording. Otherwise
	# that stays on the machine that recorded it.
	"replay/record_prints": false,
	# The key with which a tester marks a moment under `--sreplay-record` and in the editor's runs,
	# such as `Ctrl+M`. Empty for none.
	"replay/mark_key": "F2",
	# Stores the values behind the [automatic checks](../bug-reports.md#automatic-checks), so that a
	# desync shows both. Files are several times larger.
	"replay/record_checked_values": false,
	# Lets the replay of an unchanged game
	# [move the real pointer](../bug-reports.md#the-window-and-real-devices), for code that asks the
	# system where it is. In a game with C# it is moved for every tick and frame.
	"replay/warp_mouse_in_playback": true,
	# Patterns of the files below `user://` that may [travel](../bug-reports.md#saved-files) in a
	# recording, such as `slots/*`.
	"replay/stored_user_files": [],
	# How many KiB of those a recording may carry, up to 16,384.
	"replay/max_user_files_kib": 256,
	# Patterns of files below `user://` that a recording neither carries nor copies, such as
	# `account/*`.
	"replay/excluded_user_files": [],
	# How many MiB of `user://` are copied for a replay on this machine.
	"replay/max_copied_user_files_mib": 32,
	# What a file may [impose](../verification.md#what-a-file-may-impose) on the game and still be
	# verified.
	"replay/verification_allows": [],
	# Has a game that you run from the editor
	# [verify its laps](../verification.md#laps-that-can-never-be-verified) in a second, hidden
	# process, and warn of one that a server would refuse. An exported game never does.
	"replay/verify_laps_in_editor": true,
	# Patterns of the scenes that a replay may open, such as `res://levels/*`. Empty allows the main
	# scene and any outside `addons/`.
	"replay/allowed_scenes": [],
	# [Listens](../clips.md#what-the-addon-listens-to) from the game's launch for the scenes, global
	# shader parameters and `RenderingServer` calls that a clip may need. Otherwise that begins with
	# the first recorder, and a clip misses what came before.
	"clips/listen_from_launch": true,
}
## A limit can be lowered, never raised.
const LIMITS: Dictionary[String, int] = {
	# The largest file that is opened, in MiB. Each of the [limits](../format.md#limits) can be
	# lowered, but not raised.
	"limits/max_file_size_mib": 64,
	# The most memory that a file may take once it is decoded, in MiB.
	"limits/max_decoded_size_mib": 512,
	# The longest run, in seconds.
	"limits/max_duration_seconds": 86400,
	# The most channels in a ghost or a clip.
	"limits/max_channels": 32768,
	# How deeply arrays and dictionaries may nest in a stored value.
	"limits/max_value_depth": 32,
}


static func add() -> void:
	var defaults := _defaults()
	for key in defaults:
		var setting := PREFIX + key
		if not ProjectSettings.has_setting(setting):
			ProjectSettings.set_setting(setting, defaults[key])
		ProjectSettings.set_initial_value(setting, defaults[key])
		ProjectSettings.set_as_basic(setting, true)
		var info := {"name": setting, "type": typeof(defaults[key])}
		if key in LIMITS:
			info.merge({"hint": PROPERTY_HINT_RANGE, "hint_string": "1,%d" % LIMITS[key]})
		ProjectSettings.add_property_info(info)


## Takes away the settings that the user has not changed.
static func remove() -> void:
	var defaults := _defaults()
	for key in defaults:
		if ProjectSettings.get_setting(PREFIX + key) == defaults[key]:
			ProjectSettings.set_setting(PREFIX + key, null)


static func _defaults() -> Dictionary[String, Variant]:
	var defaults: Dictionary[String, Variant] = {}
	for key in DEFAULTS:
		var value: Variant = DEFAULTS[key]
		defaults[key] = PackedStringArray(value) if value is Array else value
	for key in LIMITS:
		defaults[key] = LIMITS[key]
	return defaults
