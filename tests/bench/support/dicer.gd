extends Node2D
## A node with six variables, one of them a generator and one untyped.

var dice := RandomNumberGenerator.new()
var health := 100
var speed := 2.5
var title := "guard"
var goal := Vector2.ZERO
var loot: Variant
