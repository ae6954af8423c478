//! What a game in a browser needs besides. Elsewhere, nothing here does anything.

use std::sync::Once;

use godot::classes::{Engine, Os};
use godot::prelude::*;

/// A constant and not a `cfg`, so that the browser's code is compiled and checked everywhere.
pub(crate) const IS_BROWSER: bool = cfg!(target_os = "emscripten");

/// Godot's `JavaScriptBridge`, if this engine has one.
pub(super) fn bridge() -> Option<Gd<Object>> {
    Engine::singleton().get_singleton("JavaScriptBridge")
}

/// Runs JavaScript in the page, and returns its value. `None` if the engine has no bridge. `script`
/// must be our own text, and never hold anything from a file.
pub(super) fn run_script(script: &str) -> Option<Variant> {
    let in_global_scope = true;
    Some(bridge()?.call("eval", vslice![script, in_global_scope]))
}

/// Call it after changing a file. In a browser `user://` is in memory, and Godot copies it to the
/// browser's storage only when it knows of a change. It does so on the next frame.
pub(crate) fn keep_changed_files() {
    if !IS_BROWSER {
        return;
    }
    if let Some(mut bridge) = bridge() {
        bridge.call("force_fs_sync", &[]);
    }
    if !Os::singleton().is_userfs_persistent() {
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            godot_warn!(
                "Ghost Replay: this browser gives the game no storage, so saved runs last only until \
                 the page is closed. The player can allow site data, or download them."
            );
        });
    }
}

/// The command-line arguments that the page gave the engine, or none unless the page is built on
/// Godot's own HTML shell. The library is a side module, which is not told of them.
pub(crate) fn page_arguments() -> Vec<String> {
    const LINES: &str =
        "typeof GODOT_CONFIG == 'object' ? (GODOT_CONFIG.args ?? []).join('\\n') : ''";
    let Some(lines) = run_script(LINES) else {
        return Vec::new();
    };
    lines.to_string().lines().map(String::from).collect()
}
