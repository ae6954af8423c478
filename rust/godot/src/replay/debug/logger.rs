//! Hearing the engine's errors and prints.
//!
//! Godot has had a `Logger` since 4.5, and the library is bound to 4.4. So the logger is a script,
//! which is made only in an engine that has the class.
//!
//! It is installed at the first session and stays until the game quits. Whatever it hears is made
//! into an `Entry` here, and passed on to `log`.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ghost_core::debug::{Entry, EntryKind};
use godot::builtin::RustCallable;
use godot::classes::{ClassDb, Os, Script};
use godot::prelude::*;

use super::log::{self, Author};
use crate::replay::scene;

/// Passes everything on to [`Hear`]: a print as one argument, and an error as six.
const CODE: &str = "extends Logger
var hear: Callable
func _log_message(text: String, _is_error: bool) -> void:
	hear.call(text)
func _log_error(function: String, file: String, line: int, code: String, rationale: String,
		_notifies: bool, type: int, traces: Array[ScriptBacktrace]) -> void:
	hear.call(rationale if rationale else code, type, function, file, line, traces)
";

/// Whether the game has no window. The logger runs on any thread, and so does not ask the engine.
static IS_HEADLESS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The script that was made last, if the engine still holds it.
    static SCRIPT: Cell<Option<InstanceId>> = const { Cell::new(None) };
    /// The script's instance, while the engine calls it.
    static LOGGER: RefCell<Option<Variant>> = const { RefCell::new(None) };
}

/// Whether this engine can tell of its errors.
pub(super) fn is_possible() -> bool {
    ClassDb::singleton().class_exists("Logger")
}

/// Starts listening, unless it does so already.
pub(super) fn install() {
    if LOGGER.with_borrow(Option::is_some) || !is_possible() {
        return;
    }
    let Some(mut script) = script() else {
        return;
    };
    IS_HEADLESS.store(scene::is_headless(), Relaxed);
    let logger = script.call("new", &[]);
    if let Ok(mut object) = logger.try_to::<Gd<Object>>() {
        object.set("hear", &Callable::from_custom(Hear).to_variant());
        Os::singleton().call("add_logger", std::slice::from_ref(&logger));
        LOGGER.set(Some(logger));
    }
}

/// The compiled [`CODE`]. GDScript's cache keeps every script that was compiled until the process
/// ends, so it is made only once, however often the autoload enters the tree.
fn script() -> Option<Gd<Script>> {
    if let Some(Ok(known)) = SCRIPT.get().map(Gd::try_from_instance_id) {
        return Some(known);
    }
    let mut script: Gd<Script> = ClassDb::singleton().instantiate("GDScript").try_to().ok()?;
    script.set_source_code(CODE);
    script.reload();
    SCRIPT.set(Some(script.instance_id()));
    Some(script)
}

/// Stops listening. Call it before the engine ends its script languages.
pub(super) fn remove() {
    if let Some(logger) = LOGGER.take() {
        Os::singleton().call("remove_logger", &[logger]);
    }
}

/// What the script calls, on any thread. It must not print.
#[derive(PartialEq, Hash)]
struct Hear;

impl fmt::Display for Hear {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SReplay's logger")
    }
}

impl RustCallable for Hear {
    fn invoke(&mut self, arguments: &[&Variant]) -> Variant {
        match arguments {
            _ if !log::is_listening() => {}
            [text] => hear_print(&text.to_string()),
            [text, error_type, function, file, line, traces] => {
                let number = |value: &Variant| value.try_to().unwrap_or(0);
                let place = [function, file].map(|it| it.to_string());
                hear_error(
                    &text.to_string(),
                    number(error_type),
                    place,
                    number(line),
                    traces,
                );
            }
            _ => {}
        }
        Variant::nil()
    }
}

/// Our own lines are no part of the game's run.
fn hear_print(text: &str) {
    if !text.starts_with("SReplay") {
        log::hear(Entry::new(0, EntryKind::Print, text), Author::Game);
    }
}

/// Makes an entry of an error or a warning, at the game's own line if that is known.
///
/// `place` is the function and the file that the engine names, and `traces` are its script
/// backtraces.
fn hear_error(text: &str, error_type: u32, place: [String; 2], line: u32, traces: &Variant) {
    let [function, file] = place;
    // Godot's `Logger.ErrorType`.
    let kind = match error_type {
        1 => EntryKind::Warning,
        2 => EntryKind::ScriptError,
        // No test or search may fail a game for lacking the window that we did not give it.
        _ if IS_HEADLESS.load(Relaxed) && text.ends_with("supported by this display server.") => {
            EntryKind::Warning
        }
        _ => EntryKind::Error,
    };
    // Our own warnings are no part of the game's run either.
    if kind == EntryKind::Warning && text.starts_with("SReplay") {
        return;
    }
    let author = match function.as_str() {
        "push_error" | "push_warning" => Author::Game,
        _ => Author::Engine,
    };
    let (file, line) = match kind {
        EntryKind::ScriptError => (file, line),
        // The engine names its own source file. The game's line is in the backtrace, if it has one.
        _ => games_line(traces).unwrap_or((function, 0)),
    };
    let entry = Entry {
        // `Entry::new` bounds a text, and the file's name gets the same treatment.
        file: Entry::new(0, kind, &file).text,
        line,
        ..Entry::new(0, kind, text)
    };
    log::hear(entry, author);
}

/// The innermost file and line in the backtraces that is not the autoload's own.
fn games_line(traces: &Variant) -> Option<(String, u32)> {
    let traces = traces.try_to::<AnyArray>().ok()?;
    traces.iter_shared().find_map(|trace| {
        let frames: i64 = trace.call("get_frame_count", &[]).try_to().ok()?;
        let place = |frame| {
            let file = trace.call("get_frame_file", vslice![frame]).to_string();
            let line = trace.call("get_frame_line", vslice![frame]).try_to();
            (file, line.unwrap_or(0))
        };
        (0..frames)
            .map(place)
            .find(|it| !it.0.ends_with("/sreplay.gd"))
    })
}
