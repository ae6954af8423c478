extends Node
## Base of every benchmark: interleaved rounds, medians, and one Markdown row for each figure.

const Meter := preload("meter.gd")
const RATE := 60
const MINUTE := 60 * RATE


func _enter_tree() -> void:
	if not Meter.has_cpu_clock:
		print("No CPU clock on this system: times are wall time, so keep the machine idle.")


## Waits for `count` whole frames, of one tick each under `--fixed-fps 60`.
func ticks(count: int) -> void:
	var frame := get_tree().process_frame
	for i in count:
		await frame


## Nanoseconds of CPU time for each of the next `count` ticks, the engine's own work included.
func time_ticks(count: int) -> float:
	var start := Meter.cpu_nsec()
	await ticks(count)
	return float(Meter.cpu_nsec() - start) / count


## Runs every case once a round, so that all meet the same load, and gives each one's median.
## A case is a function that returns a number, and may `await`.
func medians(cases: Dictionary, rounds: int) -> Dictionary:
	var samples := {}
	for i in rounds:
		for key: Variant in cases:
			var sample: float = await cases[key].call()
			samples.get_or_add(key, []).append(sample)
	for key: Variant in samples:
		samples[key] = median(samples[key])
	return samples


static func median(samples: Array) -> float:
	var sorted := samples.duplicate()
	sorted.sort()
	return (sorted[sorted.size() >> 1] + sorted[(sorted.size() - 1) >> 1]) / 2.0


## Fails the run when a subject did not do the work that it was timed for.
func require(ok: bool, what: String) -> void:
	if not ok:
		push_error("The benchmark is void. Expected: %s" % what)


## A row that gives our cost as a multiple of the baseline.
func report_share(work: String, unit: String, ours: float, baseline: String, theirs: float) -> void:
	var share := "%s×" % rounded(ours / theirs)
	_print_row([work, amount(ours, unit), "%s (%s)" % [amount(theirs, unit), baseline], share])


## A row with no baseline.
func report(work: String, figure: String) -> void:
	_print_row([work, figure, "", ""])


func _print_row(cells: Array[String]) -> void:
	print("| %s |" % " | ".join(cells))


## Formats nanoseconds ("ns"), bytes ("B") or bytes a second ("B/s") in a unit that suits them.
static func amount(value: float, unit: String) -> String:
	if not is_finite(value):
		return "not measured"
	var units := ["ns", "µs", "ms", "s"]
	if unit != "ns":
		units = [unit, "k" + unit, "M" + unit, "G" + unit]
	var step := 0
	while absf(value) >= 999.5 and step < units.size() - 1:
		value /= 1000.0
		step += 1
	return "%s %s" % [rounded(value), units[step]]


## Three significant digits.
static func rounded(value: float) -> String:
	if not is_finite(value):
		return str(value)
	var whole_digits := floori(log(maxf(absf(value), 1e-6)) / log(10.0)) + 1
	var decimals := maxi(3 - whole_digits, 0)
	return String.num(value, decimals).trim_suffix(".0")
