extends Node2D

var strength := 0


func _init(first: int):
	strength = 100 / first
