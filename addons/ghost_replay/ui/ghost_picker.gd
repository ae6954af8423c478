@icon("../icons/GhostPicker.svg")
class_name GhostPicker
extends OptionButton
## Lets the player choose which ghost to race, and remembers the choice.
##
## With a [member race], the choice applies at once, and ghosts that the level does not have are
## marked. Without one, as in a title screen's options, it is only remembered: every [GhostRace]
## with [member GhostRace.use_remembered_source] on picks it up when it enters the tree.

## The player chose [param source], one of the [code]SOURCE_[/code] constants of [GhostRace].
signal source_selected(source: int)

const _LAYOUT := preload("ghost_layout.gd")

const _LABELS: Dictionary[int, String] = {
	GhostRace.SOURCE_PERSONAL_BEST: "My best",
	GhostRace.SOURCE_DEVELOPER: "Developer",
	GhostRace.SOURCE_RIVAL: "Rival",
	GhostRace.SOURCE_OFF: "No ghost",
}

## The race whose [member GhostRace.source] is chosen. May be empty.
@export var race: GhostRace:
	set = _set_race


func _ready() -> void:
	_LAYOUT.add(self)
	clear()
	for source: int in _LABELS:
		add_item(_LABELS[source], source)
	item_selected.connect(_on_item_selected)
	visibility_changed.connect(_refresh)
	_refresh()


func _notification(what: int) -> void:
	if what == NOTIFICATION_TRANSLATION_CHANGED:
		_refresh()


func _set_race(value: GhostRace) -> void:
	if is_instance_valid(race):
		race.ghosts_changed.disconnect(_refresh)
	race = value
	if is_instance_valid(race):
		race.ghosts_changed.connect(_refresh)
	_refresh()


func _refresh() -> void:
	if not is_node_ready():
		return
	var has_race: bool = is_instance_valid(race)
	for index: int in item_count:
		var source: int = get_item_id(index)
		var label: String = tr(_LABELS[source])
		if has_race and source != GhostRace.SOURCE_OFF:
			label += " (%s)" % _describe(source)
			set_item_tooltip(index, race.get_ghost_problem(source))
		set_item_text(index, label)
	select(get_item_index(race.source if has_race else GhostRace.get_remembered_source()))


func _describe(source: int) -> String:
	if is_nan(race.get_ghost_time(source)):
		return tr("none yet") if race.get_ghost_problem(source).is_empty() else tr("unavailable")
	var time: String = GhostHud.format_time(race.get_ghost_time(source))
	return "%s, %s" % [time, tr("outdated")] if race.is_ghost_outdated(source) else time


func _on_item_selected(index: int) -> void:
	var source: int = get_item_id(index)
	var error: int = GhostRace.remember_source(source)
	if error != OK:
		push_warning("The choice of ghost could not be saved: %s." % error_string(error))
	if is_instance_valid(race):
		race.source = source
	source_selected.emit(source)
