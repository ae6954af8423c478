//! Godot's `Input` and its events: reading them, and playing into them.
//!
//! `events` and `live` turn the engine's events and state into the core's. A recording follows them
//! with `sampler`, and `text_fields` tells it when text is typed. A playback hands events to
//! `listeners`, or for an unchanged game to `Input` itself through `injector`, with `corrections` and
//! `pointer` to keep the watcher's devices out. `bindings` lends the input map, `buttons` knows what is
//! down, and `wake_up` is the event that lets a session run between ticks.
//!
//! The core's sessions decide when each of these acts. Two facts of the engine shape most of them:
//! `Input` takes in an event before any code hears of it, and it stamps an action's edge with the
//! number of the next tick.

pub(super) mod bindings;
pub(super) mod buttons;
pub(super) mod corrections;
pub(super) mod events;
pub(super) mod injector;
pub(super) mod listeners;
pub(super) mod live;
pub(super) mod pointer;
pub(super) mod sampler;
pub(super) mod text_fields;
pub(super) mod wake_up;
