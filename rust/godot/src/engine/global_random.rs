//! The state of the generator behind `randi()` and its kin, which the engine lets only be seeded.
//!
//! The core works the state out from a few numbers that are drawn, and finds the seed that gives it
//! again.

pub(crate) use ghost_core::replay::PcgState;
use godot::global;

/// Looks at the generator and leaves it as it was. It is quickest if that is near `likely`.
pub(crate) fn read(likely: Option<PcgState>) -> Option<PcgState> {
    let state = PcgState::read(likely.unwrap_or(PcgState(0)), || global::randi() as u32)?;
    global::seed(state.seed());
    Some(state)
}

/// Makes it give again the numbers that it gave after [`read`].
pub(crate) fn restore(state: PcgState) {
    global::seed(state.seed());
}
