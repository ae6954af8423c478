//! The kinds of thing that a run holds, each with both its recording and its playing.
//!
//! A recorder asks every [`NodeKind`] for a [`Sampler`] of each node that it meets, and a player asks
//! each to add its [`Driver`]s. Neither names a kind, so a new one is a file here and a row of
//! [`KINDS`]. Most of what a node shows is in its stored [`properties`], which one kind holds for all
//! classes. The others hold what is no property, or what has to be played and not just set.
//!
//! [`sampling`] has what samplers share, and [`driving`] the order in which drivers are applied. A
//! node's [`pose`] is read on every tick, so the recorder does that itself, outside these traits.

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
}

/// One kind of thing that nodes show or sound. Each method does nothing for a node of another kind.
pub(crate) trait NodeKind {
    /// Begins to hear what a clip will need and the engine cannot be asked for later. A recorder of
    /// clips calls it as it enters the tree, so before its level is ready.
    fn listen(&self) -> Option<Hearing> {
        None
    }

    /// What follows `node` from now on. It reads nothing until its first turn.
    fn sampler(&self, _node: &RecordedNode, _out: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        None
    }

    /// Whether it is recorded only with `auto_detect`, and not by a setting of its own.
    fn is_detected(&self) -> bool {
        true
    }

    /// What follows something that belongs to no one node of `target`. It is read after the nodes.
    fn run_sampler(&self, _target: &Gd<Node>, _scope: CopyScope) -> Option<Box<dyn Sampler>> {
        None
    }

    /// Stops `node` from acting or moving by itself. A copy's nodes are not in the tree yet.
    fn take_over(&self, _node: &PuppetNode, _takeover: &mut Takeover) {}

    /// Whether a channel of this name says that its node, in a ghost that the game built, has to be
    /// taken over. Other nodes there, such as a beacon that pulses, go on by themselves.
    fn needs_takeover(&self, _name: &str) -> bool {
        false
    }

    /// Adds the drivers of what belongs to no one node.
    fn bind_run(&self, _binding: &mut RunBinding) {}

    /// Whether a clip's nodes of this class are to be bound even if the run has no channel of them.
    fn binds_every(&self, _class: &ClassInfo) -> bool {
        false
    }

    /// Adds the drivers of `node`. It finds channels by asking for names that it knows, or by looking
    /// each name up in a table, so that a file cannot choose what is set.
    fn bind(&self, _node: &PuppetNode, _binding: &mut RunBinding) {}
}

/// The puppet that nodes are taken over for.
pub(crate) struct Takeover<'a> {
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
