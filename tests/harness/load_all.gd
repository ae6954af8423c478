extends Node
## Compiles every script and loads every scene that LOAD_FILES lists, one to a line.


func run() -> void:
	for path in OS.get_environment("LOAD_FILES").split("\n", false):
		if load(path) == null:
			push_error("Cannot load %s" % path)
