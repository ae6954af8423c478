extends RefCounted
## Reads CPU time and memory from the system.

const SCHEDULER := "/proc/thread-self/schedstat"
const STATUS := "/proc/self/status"

static var has_cpu_clock := FileAccess.file_exists(SCHEDULER)


## Nanoseconds that the main thread has run. Wall time where Linux's counter is missing.
static func cpu_nsec() -> int:
	if not has_cpu_clock:
		return Time.get_ticks_usec() * 1000
	# The counter is milliseconds behind until the thread next leaves the processor.
	OS.delay_usec(1)
	return FileAccess.open(SCHEDULER, FileAccess.READ).get_line().get_slice(" ", 0).to_int()


## Nanoseconds of CPU time that `work` takes. It must not `await`.
static func time(work: Callable) -> float:
	var start := cpu_nsec()
	work.call()
	return cpu_nsec() - start


## Bytes of resident heap and stack, or NAN off Linux. Godot's own counters miss Rust's share.
static func memory() -> float:
	var status := FileAccess.open(STATUS, FileAccess.READ)
	while status != null and not status.eof_reached():
		var line := status.get_line()
		if line.begins_with("RssAnon:"):
			return line.to_int() * 1024.0
	return NAN


## Fills the holes in the heap, so that whatever is allocated next shows in `memory()`.
## Keep the result for as long as the measurement lasts.
static func fill_heap() -> Array[PackedByteArray]:
	var ballast: Array[PackedByteArray] = []
	for size: int in [16384, 512]:
		var full := memory() + 262144.0
		while memory() < full:
			for i in 16:
				var block := PackedByteArray()
				block.resize(size)
				block.fill(1)
				ballast.append(block)
	return ballast


## Nanoseconds of CPU time, in steps of 10 ms, that the child processes which have ended used on
## all their threads. Wall time where Linux's counter is missing.
static func children_cpu_nsec() -> int:
	if not has_cpu_clock:
		return cpu_nsec()
	var line := FileAccess.open("/proc/self/stat", FileAccess.READ).get_line()
	var fields := line.substr(line.rfind(")") + 2).split(" ")
	return (fields[13].to_int() + fields[14].to_int()) * 10_000_000
