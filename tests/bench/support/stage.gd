extends Node2D
## An empty level, which a benchmark fills.
