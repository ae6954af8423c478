extends RefCounted
## The page around a game in a browser: its address, and its file picker.

signal file_picked(bytes: PackedByteArray)
signal picking_failed(reason: String)
signal fragment_changed

## The largest file that the format allows. A video that is picked by mistake is not read.
const MOST_BYTES := 64 << 20

var _window := JavaScriptBridge.get_interface("window")
var _picker: JavaScriptObject
# The browser's calls reach a callback only for as long as we hold it.
var _hash_callback := JavaScriptBridge.create_callback(_on_hash_changed)
var _chosen_callback := JavaScriptBridge.create_callback(_on_chosen)
var _read_callback := JavaScriptBridge.create_callback(_on_read)
var _unreadable_callback := JavaScriptBridge.create_callback(_on_unreadable)


func _init() -> void:
	_window.call("addEventListener", "hashchange", _hash_callback)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_window.call("removeEventListener", "hashchange", _hash_callback)


func get_address() -> String:
	return _window.get("location").href


## The part of the address from its `#` on.
func get_fragment() -> String:
	return _window.get("location").hash


func pick_file() -> void:
	_picker = _window.get("document").createElement("input")
	# It has no `accept`, with which phones grey out every file of a type that they do not know.
	_picker.set("type", "file")
	_picker.set("onchange", _chosen_callback)
	_picker.call("click")


func _on_hash_changed(_arguments: Array) -> void:
	fragment_changed.emit()


func _on_chosen(_arguments: Array) -> void:
	var file: JavaScriptObject = _picker.get("files").item(0)
	if file == null:
		return
	if file.get("size") > MOST_BYTES:
		picking_failed.emit("The file is over %d MiB, which no run is." % (MOST_BYTES >> 20))
	else:
		file.call("arrayBuffer").then(_read_callback, _unreadable_callback)


func _on_read(arguments: Array) -> void:
	file_picked.emit(JavaScriptBridge.js_buffer_to_packed_byte_array(arguments[0]))


func _on_unreadable(arguments: Array) -> void:
	picking_failed.emit("The browser cannot read the file: %s" % arguments[0].message)
