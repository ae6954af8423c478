//! What all parts of a tracked scene share while they record or restore.

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::layout::Layouts;
use super::notices::Notices;
use super::ties::{Awaits, Listeners};
use super::values::Identities;
use crate::engine::gdext::call_watch::Calls;

/// The tables that belong to the whole scene, and buffers that are reused from node to node.
///
/// It is kept apart from the roster, so that one node can be borrowed mutably together with it.
pub(super) struct Context {
    /// The tick under which changes are logged. During a rewind it is the one after the latest, so
    /// that going back undoes whatever is noted meanwhile.
    pub tick: Tick,
    /// The objects that have been called since the tick before it was recorded. That includes calls
    /// after the latest tick's end, so restoring can tell from it which objects may have changed.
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
    /// Containers and objects that have just entered a mirror. It is a work list: any part may push
    /// to it, and `References` empties it and starts a history for each that is new.
    pub met: Vec<Variant>,
    /// A buffer for getters to write into. What it holds means nothing from one use to the next.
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

/// Where in the main loop the scene is restored, which decides what its bodies have to be given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// At the end of a tick, where ticks are recorded. The physics step follows, as it did then.
    BeforeStep,
    /// In an idle frame or in a pause. The next tick comes with no step before it, so the result of
    /// the step is restored too.
    AfterStep,
}
