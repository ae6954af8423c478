@tool
extends Node2D
## The sky and the scenery behind a level. The art is white, and is tinted here.

@export var zenith := Color("58b4ee")
@export var horizon := Color("e4f6f2")
@export var land := Color("3f8f78")


func _ready() -> void:
	var sky := GradientTexture2D.new()
	sky.gradient = Gradient.new()
	sky.gradient.colors = [zenith, horizon]
	sky.fill_to = Vector2(0, 0.7)
	($Sky/Gradient as TextureRect).texture = sky
	($Clouds as Node2D).modulate = Color(horizon.lightened(0.6), 0.7)
	($Mountains as Node2D).modulate = horizon.lerp(zenith, 0.5).lerp(land, 0.25)
	($Hills as Node2D).modulate = horizon.lerp(land, 0.75)
