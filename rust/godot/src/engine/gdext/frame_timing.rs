//! The pace of a browser's main loop, which Godot has no way to set. Elsewhere it does nothing.

/// When the browser runs the engine's next frame. Bound to the screen, a game cannot have more
/// frames a second than that shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameTiming {
    /// At the screen's next refresh, which is Godot's own choice.
    WithScreen,
    /// As soon as the page has handled its events.
    AtOnce,
}

/// Takes effect when the frame under way ends. The engine's main loop must have begun.
#[cfg(target_os = "emscripten")]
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

/// Elsewhere the engine paces its own frames.
#[cfg(not(target_os = "emscripten"))]
pub(crate) fn set_frame_timing(_timing: FrameTiming) {}
