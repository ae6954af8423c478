//! The global `randomize()`, which takes its seed from the wall clock.
//!
//! It is no method, so nothing can stand in for it. `changed_scripts` has an unchanged game's scripts
//! call [`randomize`] in its place.

use std::sync::atomic::{AtomicI64, Ordering};

use ghost_core::replay::PcgState;
use godot::global::seed;

use super::while_running;
use crate::engine::global_random;

/// The seed that [`randomize`] last gave, or 0.
static REPLACED: AtomicI64 = AtomicI64::new(0);
/// What a changed script calls. Scripts stay changed after a session, so outside the recorded game
/// this is the engine's own `randomize()`.
pub(in crate::replay) fn randomize() {
    match while_running(|stand_ins| Some(stand_ins.make_seed())) {
        Some(made) => {
            seed(made);
            REPLACED.store(made, Ordering::Relaxed);
        }
        None => godot::global::randomize(),
    }
}

/// The seed that a changed script has given the global generator since this was last asked. By it a
/// session tells that call from a `seed()` of the game's own.
pub(in crate::replay) fn take_replaced_randomize() -> Option<i64> {
    Some(REPLACED.swap(0, Ordering::Relaxed)).filter(|&made| made != 0)
}

/// The global generator's state, if the game has called `seed()`. The generator is left as it was.
///
/// Nothing hears that call, so it is told by the state: one of the last 65,536 draws must have
/// followed a seed of at most 32 bits, where those of `randomize()` have 64.
pub(in crate::replay) fn games_own_state() -> Option<PcgState> {
    const SEARCHED_DRAWS: usize = 1 << 16;
    let state = global_random::read(None)?;
    state.follows_small_seed(SEARCHED_DRAWS).then_some(state)
}
