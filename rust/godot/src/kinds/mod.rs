//! The kinds of thing that a run holds, each with both its recording and its playing.
//!
//! A recorder asks every [`NodeKind`] for a [`Sampler`] of each node that it meets, and a player asks
//! each to add its [`Driver`]s. Neither names a kind, so a new one is a file here and a row of
//! [`KINDS`]. Most of what a node shows is in its stored [`properties`], which one kind holds for all
//! classes. The others hold what is no property, or what has to be played and not just set.
//!
//! [`sampling`] has what samplers share, and [`driving`] the order in which drivers are applied. A
//! node's [`pose`] is read on every tick, so the recorder does that itself, outside these traits.
//!
//! A recording goes through a kind in this order: `listen` before the level is ready, `sampler` for
//! each node that gets a key, and then that sampler's `read` whenever its turn comes. Playback
//! calls `take_over` on the nodes of a puppet, and then `bind` and `bind_run` once for each run.
//! After that it calls the drivers' `apply` for each pose, and their `undo` before the puppet gets
//! another run.

mod animation;
mod blend_tree;
mod camera;
mod drawing;
mod driving;
mod material;
mod particles;
pub(crate) mod pose;
pub(crate) mod presence;
pub(crate) mod properties;
mod resources;
mod rich_text;
mod sampling;
mod server;
mod skeleton;
mod sound;
pub(crate) mod tiles;
mod unrecorded;

use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

pub(crate) use animation::track_target;
pub(crate) use blend_tree::TreeShape;
pub(crate) use driving::{
    ApplyPhase, Continuity, DriveTarget, Driver, LiveNodes, Look, NodeLookup, Posing, RunBinding,
    RunDrivers,
};
pub(crate) use sampling::{
    Arrival, LazyChannel, NodeOptions, ReadRota, ReadTurn, RecordedNode, SampleOutput, Sampler,
    SamplerPace,
};
pub(crate) use sound::{MUTED_BUS, is_sound};
pub(crate) use unrecorded::report_unrecorded;

use crate::scene::{ClassInfo, Loans, PuppetNode};

/// Every kind. A player binds them in this order: resources are there before anything names them,
/// and properties come last, so that the others can claim their channels and say what they animate.
pub(crate) const KINDS: [&dyn NodeKind; 14] = [
    &resources::Resources,
    &presence::Presence,
    &animation::Animations,
    &blend_tree::BlendTrees,
    &skeleton::Skeletons,
    &material::Materials,
    &sound::Sounds,
    &particles::Particles,
    &tiles::Tiles,
    &rich_text::RichText,
    &drawing::Drawings,
    &server::Server,
    &camera::Cameras,
    &properties::Properties,
];

/// Keeps a kind's stand-ins in place, and with them what they have heard.
///
/// Its holder never looks inside, so each kind may put a log of its own type there.
pub(crate) type Hearing = std::rc::Rc<dyn std::any::Any>;

/// Has every kind listen to the game's scripts, for as long as the result is kept.
pub(crate) fn listen() -> Vec<Hearing> {
    KINDS.iter().filter_map(|kind| kind.listen()).collect()
}

/// Has the kinds listen that must do so from the game's launch. Call it on the main thread.
pub(crate) fn start_up() {
    server::start_up();
}

/// Lets go of the engine's values while it can still free them. Call it on the main thread.
pub(crate) fn shut_down() {
    server::shut_down();
    blend_tree::shut_down();
}

/// One kind of thing that nodes show or sound. Each method does nothing for a node of another kind.
pub(crate) trait NodeKind {
    /// Begins to hear what a clip will need and the engine cannot be asked for later. A recorder of
    /// clips calls it as it enters the tree, so before its level is ready.
    fn listen(&self) -> Option<Hearing> {
        None
    }

    /// The sampler that follows `node` from now on, or `None` if this kind has nothing to record of
    /// it. The sampler reads nothing until its first turn, when it is known what animations set.
    fn sampler(&self, _node: &RecordedNode, _out: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        None
    }

    /// Whether the recorder asks this kind for samplers only while `auto_detect` is on. False for a
    /// kind that has a setting of its own.
    fn is_detected(&self) -> bool {
        true
    }

    /// The sampler of something that belongs to no one node of `target`, such as the view. It is
    /// read for every sample, after the nodes, and never gets the turn [`ReadTurn::First`].
    fn run_sampler(&self, _target: &Gd<Node>, _scope: CopyScope) -> Option<Box<dyn Sampler>> {
        None
    }

    /// Stops `node` from acting or moving by itself. A copy's nodes are not in the tree yet.
    ///
    /// What it changes of a ghost that the game built goes through the takeover's loans, and may
    /// run that ghost's scripts.
    fn take_over(&self, _node: &PuppetNode, _takeover: &mut Takeover) {}

    /// Whether a channel of this name says that its node, in a ghost that the game built, has to be
    /// taken over. Other nodes there, such as a beacon that pulses, go on by themselves.
    fn needs_takeover(&self, _name: &str) -> bool {
        false
    }

    /// Adds the drivers of what belongs to no one node. It is called after this kind's
    /// [`Self::bind`] of every node, and before the next kind's.
    fn bind_run(&self, _binding: &mut RunBinding) {}

    /// Whether a clip's nodes of this class are to be bound even if the run has no channel of them.
    ///
    /// Most of a level is never offered to [`Self::bind`]. A class needs this if its nodes act by
    /// themselves, or if other drivers have to know of them.
    fn binds_every(&self, _class: &ClassInfo) -> bool {
        false
    }

    /// Adds the drivers of `node`. It finds channels by asking for names that it knows, or by looking
    /// each name up in a table, so that a file cannot choose what is set.
    fn bind(&self, _node: &PuppetNode, _binding: &mut RunBinding) {}
}

/// The puppet that nodes are taken over for.
pub(crate) struct Takeover<'a> {
    /// Whether the puppet is a copy, and of what scope, or a ghost that the game built.
    pub(crate) target: DriveTarget,
    /// The node that takes the run's pose.
    pub(crate) root: &'a Gd<Node>,
    /// All of the puppet's, taken over or not.
    pub(crate) nodes: &'a [PuppetNode],
    /// What is changed of a ghost that the game built has to be given back.
    pub(crate) loans: &'a mut Loans,
}

impl Takeover<'_> {
    /// Has every kind take `node` over. A setter of the game's own ghost may free it meanwhile.
    pub(crate) fn take(&mut self, node: &PuppetNode) {
        for kind in KINDS {
            if node.is_alive() && self.root.is_instance_valid() {
                kind.take_over(node, self);
            }
        }
    }
}
