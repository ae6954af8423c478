//! What all parts of a tracked scene share while they record or restore.

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::notices::Notices;
use super::shape::Shapes;
use super::values::Identities;

/// The scene's shared tables, and room to work in.
pub(super) struct Context {
    /// The tick that is being recorded.
    pub tick: Tick,
    /// How many ticks it takes until every object's turn has come.
    pub turns: Turns,
    pub identities: Identities,
    pub shapes: Shapes,
    pub notices: Notices,
    /// Values that have just been recorded, and may lead to something that has to be followed.
    pub met: Vec<Variant>,
    /// For getters to write into.
    pub row: Vec<u32>,
}

/// What has never changed in any object of its shape is read only on every so-manieth tick.
#[derive(Debug, Clone, Copy)]
pub(super) struct Turns {
    /// The ticks between two readings of an object's quiet properties. 1 is every tick.
    pub properties: u32,
    /// The same for its groups, metadata and connections.
    pub ties: u32,
}

impl Context {
    pub fn new(notices: Notices) -> Self {
        Self {
            tick: 0,
            turns: Turns {
                properties: 1,
                ties: 1,
            },
            identities: Identities::default(),
            shapes: Shapes::default(),
            notices,
            met: Vec::new(),
            row: Vec::new(),
        }
    }
}

/// Where in the main loop the scene is restored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    /// Where ticks are recorded. The physics step follows, as it did then.
    BeforeStep,
    /// The next tick comes with no step before it, so the result of the step is restored too.
    AfterStep,
}
