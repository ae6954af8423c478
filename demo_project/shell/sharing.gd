class_name Sharing
extends GhostSharing
## Gives the player's best away, and makes a ghost that arrives their rival. A replay is played.

const RECEIVED_PATH := "user://received.ghost"


func _ready() -> void:
	ghost_received.connect(_make_rival)
	replay_received.connect(Game.watch)
	failed.connect(func(reason: String) -> void: _say("Not shared: " + reason))
	file_exported.connect(func(path: String) -> void: _say("Your best ghost is saved as " + path))


func export_best() -> void:
	var best := _sign_best()
	if best:
		export_file(best, best.level_id + ".ghost")


## The best as a link in a browser and as a share code elsewhere, or "". It leaves out the replay,
## which would not fit in a chat.
func get_text() -> String:
	var best := _sign_best()
	if not best:
		return ""
	var ghost := GhostData.new()
	ghost.load_from_buffer(best.save_to_buffer())
	ghost.replay = null
	return get_link(ghost) if OS.has_feature("web") else ghost.save_to_text()


## On the title screen, it first starts the ghost's course.
func _make_rival(data: GhostData) -> void:
	if not Game.course:
		if not Game.COURSES.has(data.level_id):
			_say("Not imported: this ghost is from another game.")
			return
		await Game.play(data.level_id)
	var race := Game.course.race
	if data.save(RECEIVED_PATH) != OK:
		_say("Not imported: " + data.get_error_message())
	elif race.import_ghost(RECEIVED_PATH) != OK:
		_say("Not imported: " + race.get_error_message())
	else:
		race.source = GhostRace.SOURCE_RIVAL
		GhostRace.remember_source(race.source)
		var time := GhostHud.format_time(race.get_ghost_time(race.source))
		var rival := str(data.metadata.get("name", "a friend"))
		_say("Your rival is now %s (%s)." % [rival.left(24), time])


## Puts the player's name on the best, which may have been driven before there was one.
func _sign_best() -> GhostData:
	var best := Game.course.race.get_best()
	if not best:
		_say("You have no best here yet.")
	elif Settings.player_name:
		best.metadata["name"] = Settings.player_name
	return best


func _say(text: String) -> void:
	Game.message.say(text)
