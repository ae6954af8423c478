@tool
extends RefCounted
## Shows the addon's settings in Project Settings. One that has its default value is not saved.

const PREFIX := "ghost_replay/"
## A limit can be lowered, never raised.
const LIMITS: Dictionary[String, int] = {
	"limits/max_file_size_mib": 64,
	"limits/max_decoded_size_mib": 512,
	"limits/max_duration_seconds": 86400,
	"limits/max_channels": 4096,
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
	var defaults: Dictionary[String, Variant] = {
		"replay/seed_random": true,
		"replay/timers_on_ticks": true,
		"replay/lockstep": false,
		"replay/agile_event_flushing": true,
		"replay/agile_event_flushing.android": false,
		"replay/record_typed_text": false,
		"replay/record_checked_values": false,
		"replay/warp_mouse_in_playback": true,
		"replay/max_user_files_kib": 256,
		"replay/excluded_user_files": PackedStringArray(),
		"replay/verification_allows": PackedStringArray(),
		"replay/allowed_scenes": PackedStringArray(),
	}
	for key in LIMITS:
		defaults[key] = LIMITS[key]
	return defaults
