//! Playing a ghost: the clock that a player and a crowd share.

mod clock;

pub use clock::{Clock, Sweep};
