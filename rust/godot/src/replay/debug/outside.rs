//! Keeping a game that is played by a search from opening links and starting programs.
//!
//! The methods are stood in for, which reaches every GDScript. C# and the engine's own link buttons
//! open links through programs that are found by name, so those are left with none to find.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use godot::classes::Os;
use godot::global::Error;
use godot::prelude::*;

use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};

/// Whether the game has called one of the methods since the last look.
static WAS_CALLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Each gives its method back when it is dropped.
    static INTERCEPTIONS: RefCell<Vec<Interception>> = const { RefCell::new(Vec::new()) };
}

/// How a method says that it has failed.
enum Refusal {
    /// It returns an `Error`.
    Error,
    /// It returns an exit code or a process id.
    MinusOne,
    /// It returns the process and its pipes.
    EmptyDictionary,
    /// It has no result.
    Nothing,
}

/// The methods of `OS` that reach out of the game, each with the hash of its signature. One that an
/// engine lacks is passed over.
static METHODS: [(&str, i64, Refusal); 10] = [
    ("shell_open", 166_001_499, Refusal::Error),
    ("shell_show_in_file_manager", 3_565_188_097, Refusal::Error),
    ("open_with_program", 2_848_259_907, Refusal::Error),
    ("move_to_trash", 2_113_323_047, Refusal::Error),
    ("execute", 1_488_299_882, Refusal::MinusOne),
    ("create_process", 2_903_767_230, Refusal::MinusOne),
    ("create_instance", 1_080_601_263, Refusal::MinusOne),
    ("execute_with_pipe", 2_851_312_030, Refusal::EmptyDictionary),
    ("set_restart_on_exit", 3_331_453_935, Refusal::Nothing),
    ("alert", 1_783_970_740, Refusal::Nothing),
];

impl StandIn for Refusal {
    fn call(&self, _: &ScriptCall<'_>) -> Variant {
        WAS_CALLED.store(true, Ordering::Relaxed);
        match self {
            Self::Error => Error::ERR_UNAVAILABLE.to_variant(),
            Self::MinusOne => (-1).to_variant(),
            Self::EmptyDictionary => VarDictionary::new().to_variant(),
            Self::Nothing => Variant::nil(),
        }
    }
}

/// Blocks them for the rest of the process. Call it before any script is loaded.
pub(super) fn block() {
    Os::singleton().set_environment("PATH", "/nonexistent");
    let intercept = |(method, hash, refusal): &'static (&str, i64, Refusal)| {
        Interception::new(EngineMethod("OS", method, *hash), refusal)
    };
    INTERCEPTIONS.set(METHODS.iter().filter_map(intercept).collect());
}

/// Gives the engine its methods back. Call it when the game's scripts have ended. `PATH` stays as
/// it is, since the process is ending.
pub(in crate::replay) fn unblock() {
    INTERCEPTIONS.take();
}

/// Whether the game has called one of the blocked methods since this was last asked.
pub(super) fn take_attempt() -> bool {
    WAS_CALLED.swap(false, Ordering::Relaxed)
}
