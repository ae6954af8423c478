extends Node
## The [code]Settings[/code] autoload. The choice of ghost is not here: GhostPicker remembers it.

signal changed

const PATH := "user://settings.cfg"

## On the circuit, show a floating beacon instead of a translucent car.
var beacon: bool:
	get:
		return _file.get_value("options", "beacon", false)
	set(value):
		_store("beacon", value)
var sound: bool:
	get:
		return _file.get_value("options", "sound", true)
	set(value):
		_store("sound", value)

## Goes into the ghosts that the player shares.
var player_name: String:
	get:
		return _file.get_value("options", "player_name", "")
	set(value):
		_store("player_name", value)

var _file := ConfigFile.new()


func _init() -> void:
	_file.load(PATH)


func _store(key: String, value: Variant) -> void:
	_file.set_value("options", key, value)
	_file.save(PATH)
	changed.emit()
