//! What a game in a browser needs besides. Elsewhere, nothing here does anything.

use std::sync::Once;

use godot::classes::{Engine, Os};
use godot::prelude::*;

pub(crate) const IS_BROWSER: bool = cfg!(target_os = "emscripten");

/// Godot's `JavaScriptBridge`, if this engine has one.
pub(super) fn bridge() -> Option<Gd<Object>> {
    Engine::singleton().get_singleton("JavaScriptBridge")
}

/// Runs JavaScript of our own in the page, and returns its value.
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

/// The arguments that the page gave the engine, if it is built on Godot's own HTML shell. A side
/// module is not told of them.
pub(crate) fn page_arguments() -> Vec<String> {
    const LINES: &str =
        "typeof GODOT_CONFIG == 'object' ? (GODOT_CONFIG.args ?? []).join('\\n') : ''";
    let Some(lines) = run_script(LINES) else {
        return Vec::new();
    };
    lines.to_string().lines().map(String::from).collect()
}

/// When the browser runs the engine's next frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameTiming {
    /// At the screen's next refresh, which is Godot's own choice.
    WithScreen,
    /// As soon as the page has handled its events.
    AtOnce,
}

/// Takes effect when the frame under way ends. The engine's main loop must have begun.
#[cfg(target_os = "emscripten")]
#[allow(unsafe_code, reason = "Godot has no way to set it")]
pub(crate) fn set_frame_timing(timing: FrameTiming) {
    use std::ffi::c_int;
    // SAFETY: that is its declaration in `emscripten.h`, and it takes any numbers.
    unsafe extern "C" {
        safe fn emscripten_set_main_loop_timing(mode: c_int, value: c_int) -> c_int;
    }
    const EM_TIMING_RAF: c_int = 1;
    const EM_TIMING_SETIMMEDIATE: c_int = 2;
    match timing {
        FrameTiming::WithScreen => emscripten_set_main_loop_timing(EM_TIMING_RAF, 1),
        FrameTiming::AtOnce => emscripten_set_main_loop_timing(EM_TIMING_SETIMMEDIATE, 0),
    };
}

#[cfg(not(target_os = "emscripten"))]
pub(crate) fn set_frame_timing(_timing: FrameTiming) {}
