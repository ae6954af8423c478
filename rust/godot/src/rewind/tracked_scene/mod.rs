//! The whole target: recording each tick here, and going back in [`restore`].
//!
//! A tick is read twice. As it begins, the physics step has just moved the bodies and told the areas
//! what touches them. At its end, all else is read. For two ticks after a rewind the physics has yet
//! to catch up with the restored scene, and is corrected here.

mod restore;

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::context::{Context, Phase};
use super::motion::{Body, Motion};
use super::notices::Notices;
use super::overlaps::SinceRewind;
use super::references::References;
use super::roster::Roster;
use super::values::Serial;
use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::gdext::prefetch::prefetch;

/// What has grown old or fallen out of use is looked for once in so many ticks. The history may
/// therefore hold this many ticks more than can be gone back to.
const TIDYING_TICKS: u32 = 32;
/// Most of the time that recording takes is spent waiting for memory. So what a node leads to is
/// fetched this many nodes before its turn, and the node itself twice as early.
const LOOK_AHEAD: usize = 4;

/// The target and all below it, at the latest tick and before.
pub(super) struct TrackedScene {
    pub roster: Roster,
    pub context: Context,
    /// What the nodes' variables and properties lead to.
    references: References,
    /// The places in the roster of the nodes that are read as a tick begins: stepped bodies and
    /// sensors. It has to be listed anew whenever the places shift.
    early_nodes: Vec<usize>,
    /// The bodies that are to be corrected as the first tick after a rewind begins. The phase is
    /// `AfterStep` once the server has been given the result of the step.
    corrected: Vec<(Serial, Phase)>,
}

impl TrackedScene {
    /// Reads `target` and all that it leads to, as tick 0.
    pub fn new(target: &Gd<Node>, notices: Notices) -> Self {
        let mut context = Context::new(notices);
        let roster = Roster::new(target, &mut context);
        let mut references = References::default();
        references.record(&mut context);
        let mut scene = Self {
            roster,
            context,
            references,
            early_nodes: Vec::new(),
            corrected: Vec::new(),
        };
        scene.list_early_nodes();
        scene
    }

    /// Notes what the physics has done before `tick`. Soon after a rewind it runs the game's handlers.
    pub fn begin_tick(&mut self, tick: Tick, since: SinceRewind) {
        // A vehicle has had the two ticks that it draws its wheels between.
        if since.ticks == 2 {
            self.release_wheels();
        }
        for (serial, phase) in std::mem::take(&mut self.corrected) {
            if let Some((motion, node)) = motion_of(&self.roster, serial)
                // A body that the server has not moved is asleep, or new to it.
                && (phase == Phase::BeforeStep
                    || motion.layout.body == Body::PushedRigid
                    || motion.is_untouched(node))
            {
                motion.restore_tick_start(node);
            }
        }
        for (turn, place) in self.early_nodes.iter().enumerate() {
            let ahead = |turns| {
                self.early_nodes
                    .get(turn + turns)
                    .map(|it| &self.roster.nodes[*it])
            };
            if let Some(node) = ahead(2 * LOOK_AHEAD) {
                prefetch(node);
            }
            if let Some(node) = ahead(LOOK_AHEAD) {
                node.prefetch_early_parts();
            }
            let node = &mut self.roster.nodes[*place];
            let classed = node.state.classed();
            if let Some(motion) = node.motion.as_mut().filter(|it| it.is_stepped()) {
                motion.begin_tick(classed);
            }
            match &mut node.overlaps {
                Some(overlaps) if overlaps.is_behind() => {
                    overlaps.catch_up(tick, classed, since, &self.context.identities);
                }
                Some(overlaps) => overlaps.record(tick, classed),
                None => {}
            }
        }
    }

    /// Tells of an idle frame. The physics step after a rewind is over by then, and is corrected at
    /// once, so that what the game does to a body from here on is not undone.
    pub fn begin_frame(&mut self) {
        for (serial, phase) in &mut self.corrected {
            if let Some((motion, node)) = motion_of(&self.roster, *serial)
                && motion.layout.body != Body::Animatable
                && std::mem::replace(phase, Phase::AfterStep) == Phase::BeforeStep
            {
                motion.restore_step(node, Phase::AfterStep);
            }
        }
    }

    /// Leaves alone the bodies that the game has changed since they were restored.
    pub fn spare_changed_bodies(&mut self) {
        self.corrected.retain(|(serial, _)| {
            motion_of(&self.roster, *serial).is_some_and(|(motion, node)| motion.is_untouched(node))
        });
    }

    /// Records the end of `tick`, and drops some of what is not needed to go back as far as `oldest`.
    pub fn record(&mut self, tick: Tick, oldest: Tick) {
        let context = &mut self.context;
        context.tick = tick;
        context.calls = context.layouts.collect_calls();
        self.roster.record(context);
        let is_tidying = tick.is_multiple_of(TIDYING_TICKS);
        if is_tidying {
            self.roster.drop_unneeded(&mut context.identities);
        }
        // The early nodes are listed anew on the way, since a pass of its own over the roster would
        // cost as much as reading them.
        self.early_nodes.clear();
        let mut behind = Vec::new();
        for place in 0..self.roster.nodes.len() {
            if let Some(node) = self.roster.nodes.get(place + 2 * LOOK_AHEAD) {
                prefetch(node);
            }
            if let Some(node) = self.roster.nodes.get(place + LOOK_AHEAD) {
                node.prefetch_parts();
            }
            let node = &mut self.roster.nodes[place];
            if node.is_inside() {
                node.record_owner(context);
                node.record(context);
                if node.is_read_early() {
                    self.early_nodes.push(place);
                    if node.overlaps.as_ref().is_some_and(|it| it.is_behind()) {
                        behind.push(place);
                    }
                }
            }
            // The serial spreads the tidying over the ticks.
            if (node.serial.0 as u32)
                .wrapping_add(tick)
                .is_multiple_of(TIDYING_TICKS)
            {
                node.forget_before(oldest);
            }
        }
        self.references.record(context);
        // This follows the references, among which a new listener may have been found.
        for place in self.roster.find_rewired(context) {
            if self.roster.nodes[place].is_inside() {
                self.roster.nodes[place].state.record_connections(context);
            }
        }
        context.awaits.record(tick, oldest);
        // These come after the connections have been recorded, which must not find them broken.
        for place in behind {
            self.roster.nodes[place].mute();
        }
        if is_tidying {
            self.references.forget_before(oldest);
            self.find_used_references();
        }
    }

    /// For when nodes have come or gone outside of [`record`](Self::record), which lists them itself.
    fn list_early_nodes(&mut self) {
        let nodes = self.roster.nodes.iter().enumerate();
        let early = nodes.filter(|(_, node)| node.is_inside() && node.is_read_early());
        self.early_nodes = early.map(|(place, _)| place).collect();
    }
}

/// The motion of a node that is still tracked, with the node.
fn motion_of(roster: &Roster, serial: Serial) -> Option<(&Motion, &ClassedObject)> {
    let node = &roster.nodes[roster.find_serial(serial)?];
    Some((node.motion.as_ref()?, node.state.classed()))
}
