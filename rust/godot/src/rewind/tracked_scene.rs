//! Recording the whole target, and the order in which it is restored.

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::bodies;
use super::context::{Context, Moment, Turns};
use super::existence::{self, Search};
use super::motion::Body;
use super::notices::Notices;
use super::overlaps::SinceRewind;
use super::references::References;
use super::roster::Roster;
use super::shape::is_2d_or_3d;
use super::state::Selection;
use super::values::{Birth, NodeKey};

/// Beyond the full scan's limit, so many nodes have all of their properties read on each tick.
const PROPERTY_TURNS_A_TICK: usize = 32;
/// Within that limit, so many have their ties read on each tick.
const TIE_TURNS_A_TICK: usize = 48;
/// The same beyond it.
const LARGE_TIE_TURNS_A_TICK: usize = 4;
/// What has grown old or fallen out of use is looked for once in so many ticks.
const TIDYING_TICKS: u32 = 32;

/// The target and all below it, at the latest tick and before.
pub(super) struct TrackedScene {
    pub roster: Roster,
    pub context: Context,
    references: References,
    /// How many nodes were below the target at the last tick.
    inside_count: usize,
    /// The bodies that the next step is to be corrected for, and whether their server has its result.
    corrected: Vec<(NodeKey, Moment)>,
}

impl TrackedScene {
    /// Reads it as tick 0.
    pub fn new(target: &Gd<Node>, notices: Notices) -> Self {
        let mut context = Context::new(notices);
        let roster = Roster::new(target, &mut context);
        let mut references = References::default();
        references.record(&mut context);
        Self {
            inside_count: roster.nodes.len(),
            roster,
            context,
            references,
            corrected: Vec::new(),
        }
    }

    /// Notes what the physics has done before `tick`. Soon after a rewind it runs the game's handlers.
    pub fn begin_tick(&mut self, tick: Tick, since: SinceRewind) {
        if since.ticks == 2 {
            self.release_wheels();
        }
        for (key, moment) in std::mem::take(&mut self.corrected) {
            if let Some(node) = self.roster.find_key(key).map(|place| &self.roster.nodes[place])
                && let Some(motion) = &node.motion
                // A body that the server has not moved is asleep, or new to it.
                && (moment == Moment::BeforeStep
                    || motion.shape.body == Body::PushedRigid
                    || bodies::is_untouched(motion, node.state.classed()))
            {
                bodies::restore_tick_start(motion, node.state.classed());
            }
        }
        for node in self.roster.inside() {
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
        for (key, moment) in &mut self.corrected {
            if let Some(node) = self
                .roster
                .find_key(*key)
                .map(|place| &self.roster.nodes[place])
                && let Some(motion) = node
                    .motion
                    .as_ref()
                    .filter(|it| it.shape.body != Body::Animatable)
                && std::mem::replace(moment, Moment::AfterStep) == Moment::BeforeStep
            {
                bodies::restore_step(motion, node.id(), Moment::AfterStep);
            }
        }
    }

    /// Leaves alone the bodies that the game has changed since they were restored.
    pub fn spare_changed_bodies(&mut self) {
        self.corrected.retain(|(key, _)| {
            let node = self
                .roster
                .find_key(*key)
                .map(|place| &self.roster.nodes[place]);
            let motion = node.and_then(|node| Some((node.motion.as_ref()?, node.state.classed())));
            motion.is_some_and(|(motion, node)| bodies::is_untouched(motion, node))
        });
    }

    /// Records the end of `tick`. With more nodes than `full_scan_limit` they take turns.
    pub fn record(&mut self, tick: Tick, oldest: Tick, full_scan_limit: usize) {
        let (context, count) = (&mut self.context, self.inside_count);
        let is_large = count > full_scan_limit;
        let turns = |nodes_a_tick: usize| count.div_ceil(nodes_a_tick).max(1) as u32;
        context.tick = tick;
        context.turns = Turns {
            properties: if is_large {
                turns(PROPERTY_TURNS_A_TICK)
            } else {
                1
            },
            ties: turns(if is_large {
                LARGE_TIE_TURNS_A_TICK
            } else {
                TIE_TURNS_A_TICK
            }),
        };
        self.roster.record(context);
        self.inside_count = 0;
        for node in &mut self.roster.nodes {
            if node.is_inside() {
                self.inside_count += 1;
                node.record(context);
                if node.overlaps.as_ref().is_some_and(|it| it.is_behind()) {
                    node.mute();
                }
            }
            // The key spreads the tidying over the ticks.
            if (node.key.0 as u32)
                .wrapping_add(tick)
                .is_multiple_of(TIDYING_TICKS)
            {
                node.forget_before(oldest);
            }
        }
        self.references.record(context);
        if tick.is_multiple_of(TIDYING_TICKS) {
            self.roster.drop_unneeded(&mut context.identities);
            self.references.forget_before(oldest);
            self.find_used_references();
        }
    }

    /// Gets ready to go back from `now`: from here on the game hears nothing of the physics.
    pub fn prepare(&mut self, now: Tick, tree: &Gd<SceneTree>) {
        self.note_unrecorded_nodes(now);
        self.roster.drop_ignored(tree, &mut self.context.identities);
        self.corrected.clear();
        for node in self.roster.inside() {
            node.mute();
        }
    }

    /// Stops the target's own code, its clocks and its bodies.
    pub fn hold(&mut self) {
        for node in self.roster.inside() {
            node.state.hold(&mut self.context.row);
        }
    }

    /// With physics interpolation, a vehicle draws its wheels where its last two ticks had them. So it
    /// leaves them alone until it has had two more.
    pub fn hold_wheels(&mut self) {
        self.call_on("VehicleBody", "set_process_internal", vslice![false]);
    }

    /// Ends [`hold_wheels`](Self::hold_wheels).
    fn release_wheels(&mut self) {
        self.call_on("VehicleBody", "reset_physics_interpolation", &[]);
    }

    /// Makes the mirrors of all values those of `tick`. It changes nothing in the scene.
    pub fn go_back(&mut self, tick: Tick) {
        for node in &mut self.roster.nodes {
            node.go_back(tick);
        }
        self.references.go_back(tick);
    }

    /// Shows the time `share` of the way from the latest tick, which ended at `end`, to the next.
    pub fn show(&mut self, (tick, end): (Tick, Birth), share: f32) {
        let start = Birth::now();
        self.restore_existence((tick, end), Search::Changed);
        let context = &mut self.context;
        self.references.restore(Selection::Picture, context);
        for node in self.roster.inside() {
            let id = node.id();
            // A setter may have set the node going.
            if std::mem::take(&mut node.is_stale)
                && node.state.restore(Selection::BusyPicture, context)
            {
                node.state.hold(&mut context.row);
            }
            if let Some(motion) = &mut node.motion {
                motion.show(id, share);
            }
            if let Some(playback) = &mut node.playback {
                playback.show(id);
            }
        }
        existence::remove_strays(&mut self.roster, start, context);
    }

    /// Makes the scene what it was at the latest tick, which ended at `end`, and lets it run on.
    /// `moment` is `None` if no step after that tick has been seen.
    pub fn resume(&mut self, (tick, end): (Tick, Birth), moment: Option<Moment>) {
        let start = Birth::now();
        self.restore_existence((tick, end), Search::All);
        self.find_used_references();
        self.remake_lambdas();
        existence::remove_strays(&mut self.roster, start, &self.context);
        for node in self.roster.inside() {
            let id = node.id();
            if let Some(playback) = &mut node.playback {
                playback.resume(id);
            }
        }
        // A script's setter may change what has been restored already.
        if self.restore_values() {
            self.restore_values();
        }
        self.restore_physics(moment);
        for node in self.roster.nodes.iter_mut() {
            node.unmute();
        }
        for node in self.roster.inside() {
            node.state.restore_ties(end, &mut self.context);
            node.is_bare = false;
        }
        for node in self.roster.inside() {
            node.mute();
        }
        existence::remove_strays(&mut self.roster, start, &self.context);
        self.context.notices.arrive_at(tick);
    }

    /// Gives back what the ticks after a rewind would have, for when no more will be recorded.
    pub fn let_go(&mut self) {
        self.release_wheels();
        for node in &mut self.roster.nodes {
            node.unmute();
        }
    }

    /// Nodes may have come and gone since the end of `now`. They go back with the rest.
    pub fn note_unrecorded_nodes(&mut self, now: Tick) {
        self.context.tick = now + 1;
        self.roster.record(&mut self.context);
    }

    /// Marks the references that no node below the target leads to any more.
    fn find_used_references(&mut self) {
        for node in self.roster.inside() {
            node.state.list_references(&mut self.context.met);
        }
        self.references.find_used(&mut self.context);
    }

    /// Revived nodes are left as they show, and standing still.
    fn restore_existence(&mut self, at: (Tick, Birth), search: Search) {
        self.note_unrecorded_nodes(at.0);
        let context = &mut self.context;
        let renewed = existence::restore(&mut self.roster, at, search, context);
        for selection in [Selection::NodeReferences, Selection::Picture] {
            // Children go first, as they do when a scene gets ready.
            for place in renewed.iter().rev() {
                self.roster.nodes[*place].state.restore(selection, context);
            }
        }
        for place in &renewed {
            let node = &mut self.roster.nodes[*place];
            if let Some(motion) = &mut node.motion {
                motion.restore_pose(node.state.classed());
            }
            if node.is_inside() {
                node.state.hold(&mut context.row);
            }
        }
        for mut node in renewed
            .iter()
            .filter_map(|place| self.roster.nodes[*place].get())
        {
            node.reset_physics_interpolation();
        }
    }

    /// Only a node's script can make its lambdas, and most do in `_ready`. So that runs again for a
    /// revived node that had any. What else it does to the target is undone afterwards.
    fn remake_lambdas(&mut self) {
        if !self.roster.inside().any(|node| node.is_bare) {
            return;
        }
        let mut owners = Vec::new();
        for node in self.roster.inside() {
            node.state
                .list_lost_lambdas(&self.context.identities, &mut owners);
        }
        let owners: Vec<_> = owners
            .iter()
            .filter_map(|id| self.context.identities.key_of(*id))
            .collect();
        for node in self.roster.inside().rev() {
            if node.is_bare
                && owners.contains(&node.key)
                && let Some(mut node) = node.get().filter(|node| node.has_method("_ready"))
            {
                node.call("_ready", &[]);
            }
        }
    }

    /// Returns whether a script may have run.
    fn restore_values(&mut self) -> bool {
        let mut has_run_script = self.references.restore(Selection::All, &mut self.context);
        for node in self.roster.inside() {
            node.is_stale = false;
            has_run_script |= node.state.restore(Selection::All, &mut self.context);
        }
        has_run_script
    }

    /// Poses come first, then the servers' bodies, then the characters and casts that query those,
    /// and last what the step after the tick made of them.
    fn restore_physics(&mut self, moment: Option<Moment>) {
        for node in self.roster.inside() {
            if let Some(motion) = &mut node.motion {
                motion.restore_pose(node.state.classed());
            }
            if let Some(playback) = &mut node.playback {
                playback.show(node.state.classed().id());
            }
        }
        self.call_on("CollisionObject", "force_update_transform", &[]);
        for node in self.roster.inside() {
            if let Some(motion) = &node.motion {
                bodies::restore_body(motion, node.id());
            }
        }
        for node in self.roster.inside() {
            if let Some(motion) = node
                .motion
                .as_mut()
                .filter(|it| it.shape.body == Body::Character)
            {
                bodies::restore_character(motion, node.state.classed());
            }
        }
        // A cast keeps its result from its own turn in the last tick.
        self.call_on("RayCast", "force_raycast_update", &[]);
        self.call_on("ShapeCast", "force_shapecast_update", &[]);
        let Some(moment) = moment else {
            return;
        };
        for node in self.roster.inside() {
            if let Some(motion) = node.motion.as_ref().filter(|it| it.is_stepped()) {
                bodies::restore_step(motion, node.id(), moment);
                self.corrected.push((node.key, moment));
            }
        }
    }

    /// Calls a method of each node of a 2D or 3D class, unless it is disabled.
    pub fn call_on(&mut self, class_stem: &str, method: &str, arguments: &[Variant]) {
        let (method, enabled) = (StringName::from(method), StringName::from("enabled"));
        for node in self.roster.inside() {
            if is_2d_or_3d(&node.state.shape.class, class_stem)
                && let Some(mut node) = node.get()
                && node.is_inside_tree()
                && node.get(&enabled) != false.to_variant()
                && node.has_method(&method)
            {
                node.call(&method, arguments);
            }
        }
    }
}
