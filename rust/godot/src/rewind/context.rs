//! What all parts of a tracked scene share while they record or restore.

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::layout::Layouts;
use super::notices::Notices;
use super::ties::{Awaits, Listeners};
use super::values::Identities;
use crate::engine::gdext::call_watch::Calls;

/// The scene's shared tables, and room to work in.
pub(super) struct Context {
    /// The tick that is being recorded.
    pub tick: Tick,
    /// The objects that have been called since the tick before it was recorded.
    pub calls: Calls,
    /// Which tracked node an id is or was, for putting revived nodes in place of freed ones.
    pub identities: Identities,
    /// What to keep of each class and script. It also holds the watch of their methods.
    pub layouts: Layouts,
    /// Whose connections are looked at on each tick.
    pub listeners: Listeners,
    /// The functions that wait for a timer or an animation, for a warning.
    pub awaits: Awaits,
    pub notices: Notices,
    /// Values that have just been recorded, and may lead to something that has to be followed.
    pub met: Vec<Variant>,
    /// For getters to write into.
    pub row: Vec<u32>,
}

impl Context {
    pub fn new(notices: Notices) -> Self {
        Self {
            tick: 0,
            calls: Calls::default(),
            identities: Identities::default(),
            layouts: Layouts::new(),
            listeners: Listeners::new(),
            awaits: Awaits::default(),
            notices,
            met: Vec::new(),
            row: Vec::new(),
        }
    }
}

/// Where in the main loop the scene is restored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Where ticks are recorded. The physics step follows, as it did then.
    BeforeStep,
    /// The next tick comes with no step before it, so the result of the step is restored too.
    AfterStep,
}
