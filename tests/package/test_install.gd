# editor
@tool
extends EngineTest
## Runs in the editor, in a project that has never seen the addon. GHOST_PACKAGE is the zip: it was
## unpacked before the editor started, or this test unpacks it now, as the asset installer does.

const PLUGIN := "ghost_replay"
const AUTOLOAD := "autoload/SReplay"


static func set_up_editor():
	if DirAccess.dir_exists_absolute("res://addons/ghost_replay"):
		return
	var zip = ZIPReader.new()
	zip.open(OS.get_environment("GHOST_PACKAGE"))
	for file in zip.get_files():
		if file.ends_with("/"):
			DirAccess.make_dir_recursive_absolute("res://" + file)
		else:
			FileAccess.open("res://" + file, FileAccess.WRITE).store_buffer(zip.read_file(file))
	EditorInterface.get_resource_filesystem().scan_sources()


func test_the_classes_are_there_without_a_restart():
	var manifest = ConfigFile.new()
	manifest.load("res://addons/ghost_replay/ghost_replay.gdextension")
	for type in manifest.get_section_keys("icons"):
		check(ClassDB.class_exists(type), type)
		var icon = "res://addons/ghost_replay/" + manifest.get_value("icons", type)
		check(load(icon) is Texture2D, icon)
	for platform in manifest.get_section_keys("libraries"):
		var library = "res://addons/ghost_replay/" + manifest.get_value("libraries", platform)
		check(FileAccess.file_exists(library), library)


## The installer's "Ignore asset root" acts only on a zip with one top folder.
func test_the_asset_installer_keeps_the_addons_folder_and_adds_no_other_file():
	var zip = ZIPReader.new()
	zip.open(OS.get_environment("GHOST_PACKAGE"))
	var outside = Array(zip.get_files()).filter(func(file): return not file.begins_with("addons/"))
	check_eq(outside, [".godot/"])


## Opening a page also waits for the editor to index the help. Godot 4.6 crashes if it quits first.
func test_the_classes_have_help_pages():
	var editor = EditorInterface.get_script_editor()
	editor.goto_help("class_name:Node")
	await frames(5)
	editor.goto_help("class_name:GhostData")
	await frames(5)
	var pages = editor.find_children("*", "RichTextLabel", true, false)
	var text = "".join(pages.map(func(page): return page.get_parsed_text()))
	check("save_to_buffer" in text, "the page of GhostData")


func test_disabling_removes_what_enabling_added():
	ProjectSettings.save()
	var before = FileAccess.get_file_as_string("res://project.godot")
	await _set_enabled(true)
	check("SReplay=" in FileAccess.get_file_as_string("res://project.godot"), "saved autoload")
	check(ProjectSettings.has_setting("ghost_replay/limits/max_channels"), "settings shown")
	await _set_enabled(false)
	ProjectSettings.save()
	check_eq(FileAccess.get_file_as_string("res://project.godot"), before)


func test_another_autoload_of_the_same_name_is_left_alone():
	ProjectSettings.set_setting(AUTOLOAD, "*res://mine.gd")
	expect_error("the autoload SReplay is already res://mine.gd")
	await _set_enabled(true)
	await _set_enabled(false)
	check_eq(ProjectSettings.get_setting(AUTOLOAD), "*res://mine.gd")
	ProjectSettings.set_setting(AUTOLOAD, null)


func test_a_script_can_use_the_autoload_at_once():
	await _set_enabled(true)
	var script = GDScript.new()
	script.source_code = "var mode := SReplay.Mode.OFF\nvar recording: SReplay.Recording\n"
	check_eq(script.reload(), OK)
	ProjectSettings.save()


func _set_enabled(enabled):
	EditorInterface.set_plugin_enabled(PLUGIN, enabled)
	await frames(5)
	check_eq(EditorInterface.is_plugin_enabled(PLUGIN), enabled, "plugin enabled")
