//! What takes the place of `tools` on a system where a game cannot start another. It has the same
//! functions, and each fails with the reason.

use godot::global::Error;
use godot::prelude::*;

use crate::engine::files::Failure;

const CAUSE: &str = "this takes Linux, macOS or Windows";

pub(super) fn run_test(_path: &GString) -> String {
    CAUSE.into()
}

pub(super) fn start_test(_path: &GString) {}

pub(super) fn start_shrink(_path: &GString, _output: &GString, _expression: &GString) {}

pub(super) fn poll_task() -> VarDictionary {
    vdict! { "text" => CAUSE, "succeeded" => false }
}

pub(super) fn stop_task() {}

pub(in crate::replay) fn end_task() {}

pub(super) fn describe(_path: &GString) -> Result<VarDictionary, Failure> {
    Err(Failure::new(Error::ERR_UNAVAILABLE, CAUSE))
}
