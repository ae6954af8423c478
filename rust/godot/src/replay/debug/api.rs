//! What scripts call to run tests, and what the editor's Runs panel calls.
//!
//! Each method only passes on to `tools`, or to `no_tools` on a system that starts no process.

use godot::prelude::*;

use super::tools;
use crate::engine::variant::to_gstring;
use crate::replay::node::SReplayNode;

#[godot_api(secondary)]
impl SReplayNode {
    /// Runs the test at `path`, a `.replay` with a `.toml` beside it, as `ghost test` does: in
    /// another process, for which it waits. Returns why the test failed, or an empty string if it
    /// passed. In a test framework, write `assert_eq(SReplay.run_test(path), "")`.
    #[func(gd_self)]
    fn run_test(_this: Gd<Self>, path: GString) -> GString {
        to_gstring(&tools::run_test(&path))
    }

    // The rest is for the Runs panel. They are static, as the editor has no autoload.
    #[func]
    fn _describe_run(path: GString) -> VarDictionary {
        tools::describe(&path).unwrap_or_else(|it| vdict! { "error" => &to_gstring(&it.message) })
    }

    #[func]
    fn _start_test(path: GString) {
        tools::start_test(&path);
    }

    #[func]
    fn _start_shrink(path: GString, output: GString, expression: GString) {
        tools::start_shrink(&path, &output, &expression);
    }

    #[func]
    fn _poll_task() -> VarDictionary {
        tools::poll_task()
    }

    #[func]
    fn _stop_task() {
        tools::stop_task();
    }
}
