//! Godot's `Input` and its events: reading them, and playing into them.

pub(super) mod bindings;
pub(super) mod buttons;
pub(super) mod events;
pub(super) mod injector;
pub(super) mod listeners;
pub(super) mod live;
pub(super) mod pointer;
pub(super) mod sampler;
pub(super) mod wake_up;
