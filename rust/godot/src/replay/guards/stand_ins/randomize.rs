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
/// What a changed script calls.
pub(in crate::replay) fn randomize() {
    match while_running(|stand_ins| Some(stand_ins.make_seed())) {
        Some(made) => {
            seed(made);
            REPLACED.store(made, Ordering::Relaxed);
        }
        None => godot::global::randomize(),
    }
}

/// The seed that a changed script has given the generator since this was last asked.
pub(in crate::replay) fn take_replaced_randomize() -> Option<i64> {
    Some(REPLACED.swap(0, Ordering::Relaxed)).filter(|&made| made != 0)
}

/// The global generator's state, if the game has called `seed()`. It is left as it was.
pub(in crate::replay) fn games_own_state() -> Option<PcgState> {
    const SEARCHED_DRAWS: usize = 1 << 16;
    let state = global_random::read(None)?;
    state.follows_small_seed(SEARCHED_DRAWS).then_some(state)
}
