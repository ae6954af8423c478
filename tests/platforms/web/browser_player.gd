extends RefCounted
## Does what a player does to the page, through run-in-browser.cjs.
##
## After a reload the test file runs again from its start.


## [param action] is "keyDown", "keyUp", "reload" or "open".
static func act(action: String, value := "") -> void:
	JavaScriptBridge.get_interface("window").player(action, value)


static func has_reloaded() -> bool:
	return JavaScriptBridge.get_interface("sessionStorage").getItem("reloaded") != null


## Leaves the page as a player does, with no chance for the game to quit. It never returns.
static func reload(tree: SceneTree) -> void:
	JavaScriptBridge.get_interface("sessionStorage").setItem("reloaded", "yes")
	act("reload")
	while true:
		await tree.process_frame
