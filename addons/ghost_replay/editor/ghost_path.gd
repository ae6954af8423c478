@tool
extends RefCounted
## Traces a ghost's path as lines, with a gap at each teleport.

const LINES_A_SECOND := 30.0
## Long ghosts are traced more coarsely, so that selecting one stays quick.
const MAX_LINES := 10000
## Seconds. Motion that happens within this long is a teleport.
const INSTANT := 0.0001


## Pairs of points, each the ends of one line. A 2D ghost's have a z of 0.
static func lines(data: GhostData) -> PackedVector3Array:
	var points := PackedVector3Array()
	var count := clampi(ceili(data.duration * LINES_A_SECOND), 1, MAX_LINES)
	var step := data.duration / count
	var from := _position(data, 0.0)
	for index in count:
		var to := _position(data, (index + 1) * step)
		if from != to and not _jumps(data, index * step, (index + 1) * step, from, to):
			points.append_array([from, to])
		from = to
	return points


## Whether most of the way is covered in an instant, found by halving the time.
static func _jumps(data: GhostData, start: float, end: float, from: Vector3, to: Vector3) -> bool:
	var most := from.distance_to(to) * 0.6
	while end - start > INSTANT:
		var middle := (start + end) / 2.0
		var point := _position(data, middle)
		if from.distance_to(point) > most:
			end = middle
			to = point
		elif point.distance_to(to) > most:
			start = middle
			from = point
		else:
			return false
	return true


static func _position(data: GhostData, time: float) -> Vector3:
	if data.is_3d():
		return data.sample_transform_3d(time).origin
	var point := data.sample_transform_2d(time).origin
	return Vector3(point.x, point.y, 0.0)
