//! The order in which the whole target is restored.
//!
//! Which nodes there are comes first, since values lead to nodes. Then come animations, which
//! overwrite properties; the values; the physics, which needs shapes and masks; and last the
//! connections, so that nothing is heard of the rest.
//!
//! `prepare` begins a journey and `resume` ends it. Between them, `go_back` moves the mirrors, and
//! `show` restores only what can be seen. Most of this runs the game's scripts.

use ghost_core::rewind::Tick;
use godot::classes::ClassDb;
use godot::prelude::*;

use super::TrackedScene;
use crate::rewind::context::Phase;
use crate::rewind::existence::{self, Search};
use crate::rewind::layout::extends;
use crate::rewind::motion::Body;
use crate::rewind::state::Selection;
use crate::rewind::values::Birth;

impl TrackedScene {
    /// Gets ready to go back from `now`, the latest tick. It catches up with the tree, drops the
    /// nodes that have since chosen to stay in the present, and mutes the reports of overlaps.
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

    /// Keeps vehicles from placing their wheels until the second tick after the rewind.
    ///
    /// With physics interpolation, a vehicle draws its wheels where its last two ticks had them,
    /// and those ticks are in the abandoned future.
    pub fn hold_wheels(&mut self) {
        self.call_on("VehicleBody3D", "set_process_internal", vslice![false]);
    }

    /// Ends [`hold_wheels`](Self::hold_wheels). Resetting the vehicle's interpolation would do that
    /// too, but would make it jump.
    pub(super) fn release_wheels(&mut self) {
        for node in self.roster.inside() {
            if node.state.layout.class.is("VehicleBody3D")
                && let Some(mut vehicle) = node.get()
            {
                let is_interpolated = vehicle.is_physics_interpolated_and_enabled();
                vehicle.set_process_internal(is_interpolated);
            }
        }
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
        // Containers go first, since a node's setters may read them.
        self.references.restore(Selection::Picture, context);
        for node in self.roster.inside() {
            let id = node.id();
            // If a script's setter has run, it may have set the node going, so that is held again.
            if std::mem::take(&mut node.is_stale)
                && node.state.restore(Selection::ChangedPicture, context)
            {
                node.state.hold(&mut context.row);
            }
            if let Some(motion) = &mut node.motion {
                motion.show(node.state.classed(), share);
            }
            if let Some(history) = &mut node.history {
                history.show(id, share);
            }
        }
        existence::remove_strays(&mut self.roster, start, context);
    }

    /// Makes the scene what it was at the latest tick, which ended at `end`, and lets it run on.
    ///
    /// `phase` is `None` if the journey has dropped no tick. The step after the latest tick has
    /// then not been seen, so there is no result of it to restore.
    pub fn resume(&mut self, (tick, end): (Tick, Birth), phase: Option<Phase>) {
        let start = Birth::now();
        self.restore_existence((tick, end), Search::All);
        // The mirrors may hold containers again that the abandoned future had let go of.
        self.find_used_references();
        self.remake_lambdas();
        existence::remove_strays(&mut self.roster, start, &self.context);
        for node in self.roster.inside() {
            let id = node.id();
            if let Some(history) = &mut node.history {
                history.resume(id);
            }
        }
        // A script's setter may change what has been restored already.
        if self.restore_values() {
            self.restore_values();
        }
        self.restore_physics(phase);
        self.restore_ties(end);
        existence::remove_strays(&mut self.roster, start, &self.context);
        (self.context.awaits).arrive_at(tick, &mut self.context.notices);
        self.list_early_nodes();
    }

    /// Unmutes all nodes and releases the wheels, for a session that ends before the ticks after a
    /// rewind have done that.
    pub fn let_go(&mut self) {
        self.release_wheels();
        for node in &mut self.roster.nodes {
            node.unmute();
        }
    }

    /// Records the nodes that have come, gone or moved since the end of `now`. They are logged
    /// under the following tick, so that they go back with the rest.
    pub fn note_unrecorded_nodes(&mut self, now: Tick) {
        self.context.tick = now + 1;
        self.roster.record(&mut self.context);
    }

    /// Marks the references that no node below the target leads to any more.
    pub(super) fn find_used_references(&mut self) {
        for node in self.roster.inside() {
            node.state.list_references(&mut self.context.met);
        }
        self.references.find_used(&mut self.context);
    }

    /// Gives the tree the nodes of a tick. Those that have been revived or returned also get their
    /// pose and what else shows, and those in the target are held still.
    fn restore_existence(&mut self, at: (Tick, Birth), search: Search) {
        self.note_unrecorded_nodes(at.0);
        let context = &mut self.context;
        let renewed = existence::restore(&mut self.roster, at, search, context);
        // A setter that shows a value mostly does so through an `@onready` variable.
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
        // With physics interpolation, each would otherwise slide in from the origin.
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
            .filter_map(|id| self.context.identities.serial_of(*id))
            .collect();
        // In reverse, so that children mostly go before their parents, as when a scene gets ready.
        for node in self.roster.inside().rev() {
            if node.is_bare
                && owners.contains(&node.serial)
                && let Some(mut node) = node.get().filter(|node| node.has_method("_ready"))
            {
                node.call("_ready", &[]);
            }
        }
    }

    /// Restores every node's groups, metadata and connections. Muted connections count among the
    /// game's, so all nodes are unmuted while this compares them, and are muted again at its end.
    fn restore_ties(&mut self, end: Birth) {
        for node in &mut self.roster.nodes {
            node.unmute();
        }
        for place in self.roster.find_rewired(&mut self.context) {
            self.roster.nodes[place].state.doubt_connections();
        }
        let mut revived = Vec::new();
        for node in self.roster.inside() {
            node.state.restore_ties(end, &mut self.context);
            if std::mem::take(&mut node.is_bare) {
                revived.push(node.id());
            }
        }
        // The listeners' sums are brought up to date, and the changes are dropped. Restoring is no
        // change to record, and with the old sums the game could redo a connection unseen.
        self.context.listeners.find_changes();
        for id in revived {
            self.roster.outsiders.reconnect(id);
        }
        for node in self.roster.inside() {
            node.mute();
        }
    }

    /// Makes all fields and containers equal to their mirrors. Returns whether a script may have run.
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
    fn restore_physics(&mut self, phase: Option<Phase>) {
        for node in self.roster.inside() {
            if let Some(motion) = &mut node.motion {
                motion.restore_pose(node.state.classed());
            }
            if let Some(history) = &mut node.history {
                history.show(node.state.classed().id(), 0.0);
            }
        }
        for node in self.roster.inside() {
            if let Some(motion) = &node.motion {
                motion.restore_body(node.state.classed());
            }
        }
        for node in self.roster.inside() {
            if let Some(motion) = node
                .motion
                .as_mut()
                .filter(|it| it.layout.body == Body::Character)
            {
                motion.restore_character(node.state.classed());
            }
        }
        // A cast keeps the result of its last update, which was in the abandoned future.
        self.call_on("RayCast*", "force_raycast_update", &[]);
        self.call_on("ShapeCast*", "force_shapecast_update", &[]);
        let Some(phase) = phase else {
            return;
        };
        for node in self.roster.inside() {
            if let Some(motion) = node.motion.as_ref().filter(|it| it.is_stepped()) {
                motion.restore_step(node.state.classed(), phase);
                self.corrected.push((node.serial, phase));
            }
        }
    }

    /// Calls a method of each node of a class, unless the node is outside the tree, has `enabled`
    /// off or its class lacks the method. A class that ends in `*` is both its 2D and its 3D form.
    pub fn call_on(&mut self, class: &str, method: &str, arguments: &[Variant]) {
        let (method, enabled) = (StringName::from(method), StringName::from("enabled"));
        for node in self.roster.inside() {
            let own_class = &node.state.layout.class;
            if extends(own_class, class)
                // A script's own method of that name is not the one that is meant.
                && ClassDb::singleton().class_has_method(own_class.name(), &method)
                && let Some(mut node) = node.get()
                && node.is_inside_tree()
                && node.get(&enabled) != false.to_variant()
            {
                node.call(&method, arguments);
            }
        }
    }
}
