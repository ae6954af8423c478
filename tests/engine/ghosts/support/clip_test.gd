extends "ghost_test.gd"
## What the tests of clips share: a small level, and a forger of channels.


## Has whatever properties it is given, so that a recorder stores them under any channel name.
class Forger:
	extends Node2D

	var values := {}

	func _get(property: StringName) -> Variant:
		return values.get(property)


var dot := Cast.loaded(Cast.texture(Color.RED, 8), "dot.png")


func level_scene(title: String) -> PackedScene:
	var level := Node.new()
	Cast.add(level, ColorRect.new(), "Sky", {color = Color.NAVY_BLUE, size = Vector2(900, 900)})
	var hero := Cast.add(level, CharacterBody2D.new(), "Hero", {position = Vector2(300, 300)})
	Cast.add(hero, Sprite2D.new(), "Sprite", {texture = dot})
	Cast.add(hero, Camera2D.new(), "Camera")
	Cast.add(level, Sprite2D.new(), "Coin", {texture = dot, position = Vector2(330, 310)})
	Cast.add(level, Node.new(), "Shots")
	Cast.add(level, PointLight2D.new(), "Lamp", {texture = dot})
	Cast.add(level, AudioStreamPlayer.new(), "Horn", {stream = beep()})
	Cast.add(Cast.add(level, CanvasLayer.new(), "Hud"), Label.new(), "Score", {text = "0"})
	var source := TileSetAtlasSource.new()
	source.texture = Cast.texture(Color.GREEN, 16)
	source.create_tile(Vector2i.ZERO)
	var ground: TileMapLayer = Cast.add(
		level, TileMapLayer.new(), "Ground", {tile_set = TileSet.new()}
	)
	ground.tile_set.add_source(source, 0)
	for x in 40:
		ground.set_cell(Vector2i(x, 20), 0, Vector2i.ZERO)
	return Cast.loaded_scene(level, title)


func shot_scene() -> PackedScene:
	var shot := Area2D.new()
	shot.name = "Shot"
	Cast.add(shot, Sprite2D.new(), "Sprite", {texture = dot})
	return Cast.loaded_scene(shot, "shot")


func beep() -> AudioStreamWAV:
	var samples := PackedByteArray()
	samples.resize(44100 * 30)
	var sound := AudioStreamWAV.new()
	sound.data = samples
	return sound


## A run with these channels, each of one value.
func forge(channels: Dictionary) -> GhostData:
	var root := Forger.new()
	for channel: String in channels:
		var node: Node = root
		for step in channel.get_slice(":", 0).split("/", false):
			node = (
				node.get_node(step) if node.has_node(step) else Cast.add(node, Forger.new(), step)
			)
		node.values[StringName(channel.get_slice(":", 1))] = channels[channel]
	var recorder := add_recorded(root, {auto_detect = false, properties = channels.keys()})
	var data := await record(recorder, 2, func(_tick: int) -> void: pass)
	root.free()
	return data


## What the window shows, once all that has been changed is drawn.
func picture_shown() -> Image:
	await frames(3)
	await RenderingServer.frame_post_draw
	return get_viewport().get_texture().get_image()


## The share of pixels that differ plainly.
func difference(a: Image, b: Image) -> float:
	var count := 0
	for y in a.get_height():
		for x in a.get_width():
			count += int(_distance(a.get_pixel(x, y), b.get_pixel(x, y)) > 0.2)
	return float(count) / (a.get_width() * a.get_height())
