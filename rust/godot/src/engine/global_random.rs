//! The state of the generator behind `randi()` and its kin, which the engine lets only be seeded.
//!
//! The core works the state out from a few numbers that are drawn, and finds the seed that gives it
//! again.

pub(crate) use ghost_core::replay::PcgState;
use godot::global;
use parking_lot::Mutex;

/// The state that [`restore`] last gave, until [`take_restored`] takes it.
static RESTORED: Mutex<Option<PcgState>> = Mutex::new(None);

/// The generator's state. It draws up to three numbers, and then seeds the generator so that it
/// gives them again. It is quickest if the state is `likely` or a few draws after it.
///
/// `None` if the engine's generator is not the one that the core knows. The draws are not undone
/// then.
pub(crate) fn read(likely: Option<PcgState>) -> Option<PcgState> {
    let state = PcgState::read(likely.unwrap_or(PcgState(0)), || global::randi() as u32)?;
    global::seed(state.seed());
    Some(state)
}

/// Puts the generator in `state`, so that it gives again the numbers that it gave after [`read`].
pub(crate) fn restore(state: PcgState) {
    *RESTORED.lock() = Some(state);
    global::seed(state.seed());
}

/// The state that [`restore`] has given since this was last asked. A replay must not take that for the
/// game's own `seed()` or `randomize()`.
pub(crate) fn take_restored() -> Option<PcgState> {
    RESTORED.lock().take()
}
