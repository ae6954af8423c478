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


## A row whose target is to cost `times` times less than the baseline. 0 is no target.
func report_less(
	work: String, unit: String, ours: float, baseline: String, theirs: float, times := 0.0
) -> void:
	var cells := [work, amount(ours, unit), "%s (%s)" % [amount(theirs, unit), baseline]]
	var ratio := theirs / ours
	cells.append("%s× less" % rounded(ratio) if ratio >= 1.0 else "%s× more" % rounded(1.0 / ratio))
	report(cells, "%s× less" % rounded(times) if times > 0.0 else "", ratio >= times)


## A row whose target is to cost at most `times` times the baseline.
func report_within(
	work: String, unit: String, ours: float, baseline: String, theirs: float, times: float
) -> void:
	var cells := [work, amount(ours, unit), "%s (%s)" % [amount(theirs, unit), baseline]]
	cells.append("%s×" % rounded(ours / theirs))
	report(cells, "at most %s×" % rounded(times), ours <= theirs * times)


## Prints the cells Work, Ours, Baseline and Ratio, then Target and Met.
func report(cells: Array, target := "", met := true) -> void:
	var verdict := "" if target.is_empty() else ("yes" if met else "**no**")
	print("| %s |" % " | ".join(cells + [target, verdict]))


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
	var decimals := 0 if absf(value) >= 100.0 else (1 if absf(value) >= 10.0 else 2)
	return String.num(value, decimals).trim_suffix(".0")
