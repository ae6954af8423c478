//! The game's own tick rate. A replay runs fast or slow by scaling the engine's rate and time scale
//! together, which must not show in a ghost that is recorded meanwhile.

use std::sync::atomic::{AtomicU32, Ordering};

use godot::classes::Engine;
use godot::obj::Singleton;

/// The game's ticks a second while a replay has changed the engine's, and 0 at other times.
static GAME_TICK_RATE: AtomicU32 = AtomicU32::new(0);

/// Physics ticks in a second of game time, at the game's normal speed.
pub(crate) fn game_tick_rate() -> u32 {
    match GAME_TICK_RATE.load(Ordering::Relaxed) {
        0 => Engine::singleton().get_physics_ticks_per_second().max(1) as u32,
        rate => rate,
    }
}

/// Whether a replay has the engine tick faster than the game does, as in a seek.
pub(crate) fn is_hurried() -> bool {
    Engine::singleton().get_physics_ticks_per_second() as u32 > game_tick_rate()
}

/// Notes the game's own rate for as long as a replay changes the engine's. Pass `None` when the
/// engine has the game's rate again. It does not change the engine's.
pub(crate) fn set_game_tick_rate(rate: Option<u32>) {
    GAME_TICK_RATE.store(rate.unwrap_or(0), Ordering::Relaxed);
}
