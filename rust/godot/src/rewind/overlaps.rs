//! What an area, a rigid body or a notifier has told the game is touching it.
//!
//! The engine reports each difference from what it last saw, and that was in the abandoned future. So
//! the game's handlers are disconnected until the engine has seen the restored scene. Meanwhile they
//! are told here of each difference from what they knew at the tick that was gone back to.

use std::rc::Rc;

use ghost_core::rewind::{Steps, Tick};
use godot::prelude::*;

use super::shape::{Shapes, is_2d_or_3d};
use super::ties::Link;
use super::values::{Identities, items_of};
use crate::engine::gdext::getter_list::{ClassedObject, GetterList};
use crate::scene::ClassInfo;

/// How long ago the game went on from a rewind.
#[derive(Debug, Clone, Copy)]
pub(super) struct SinceRewind {
    /// Ticks that have begun, this one included.
    pub ticks: u32,
    /// Frames that have ended.
    pub frames: u64,
}

/// The kinds of node that report what touches them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Watcher {
    Area,
    RigidBody,
    /// It counts as touching itself while it is on the screen.
    Notifier,
}

/// One node's overlaps.
pub(super) struct Overlaps {
    watcher: Watcher,
    /// There is something to list if the first of these holds, and one of the others if there are any.
    getters: GetterList,
    /// As each tick began.
    touching: Steps<Vec<InstanceId>>,
    /// After going back, the same for the following tick.
    next: Vec<InstanceId>,
    /// The game's connections that are broken for the time being.
    muted: Vec<Link>,
    /// Whether the engine has yet to catch up with a rewind.
    is_behind: bool,
}

impl Overlaps {
    /// `None` for a class that reports none.
    pub fn new(class: &Rc<ClassInfo>, shapes: &mut Shapes) -> Option<Self> {
        const WATCHERS: [(&str, Watcher, &[&str]); 3] = [
            (
                "Area",
                Watcher::Area,
                &[
                    "is_monitoring",
                    "has_overlapping_bodies",
                    "has_overlapping_areas",
                ],
            ),
            (
                "RigidBody",
                Watcher::RigidBody,
                &["is_contact_monitor_enabled"],
            ),
            (
                "VisibleOnScreenNotifier",
                Watcher::Notifier,
                &["is_on_screen"],
            ),
        ];
        let (_, watcher, methods) = WATCHERS
            .into_iter()
            .find(|(name, ..)| is_2d_or_3d(class, name))?;
        let mut getters = GetterList::new(class.name());
        for method in methods {
            getters.push(method, shapes.signature(class, method)?);
        }
        Some(Self {
            watcher,
            getters,
            touching: Steps::default(),
            next: Vec::new(),
            muted: Vec::new(),
            is_behind: false,
        })
    }

    /// Whether [`catch_up`](Self::catch_up) has to take the place of [`record`](Self::record).
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Notes what the engine has reported as `tick` begins.
    #[inline]
    pub fn record(&mut self, tick: Tick, node: &ClassedObject) {
        self.touching.record(tick, self.read(node));
    }

    /// In place of [`record`](Self::record) while the engine is behind. It runs the game's handlers.
    pub fn catch_up(
        &mut self,
        tick: Tick,
        node: &ClassedObject,
        since: SinceRewind,
        identities: &Identities,
    ) {
        self.unmute();
        let is_caught_up = match self.watcher {
            // It learns of the screen when a frame is drawn.
            Watcher::Notifier => since.frames >= 2,
            _ => since.ticks >= 2,
        };
        self.is_behind = !is_caught_up;
        let find = |id: &InstanceId| {
            let node = Gd::<Node>::try_from_instance_id(identities.present_id(*id)).ok();
            node.filter(|node| node.is_inside_tree())
                .map(|node| node.instance_id())
        };
        let known: Vec<_> = self.touching.latest().iter().filter_map(find).collect();
        let touching = if is_caught_up {
            self.read(node)
        } else {
            self.next.iter().filter_map(find).collect()
        };
        for other in known.iter().filter(|other| !touching.contains(other)) {
            self.tell(node.id(), *other, "exited");
        }
        for other in touching.iter().filter(|other| !known.contains(other)) {
            self.tell(node.id(), *other, "entered");
        }
        self.touching.record(tick, touching);
    }

    /// Makes the mirror that of `tick`, and keeps the following tick's at hand.
    pub fn go_back(&mut self, tick: Tick) {
        self.touching.go_back(tick + 1);
        self.next.clone_from(self.touching.latest());
        self.touching.go_back(tick);
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        self.touching.forget_before(oldest);
    }

    /// Keeps the engine's reports from the game until [`unmute`](Self::unmute).
    pub fn mute(&mut self, id: InstanceId) {
        const BODIES: [&str; 4] = [
            "body_entered",
            "body_exited",
            "body_shape_entered",
            "body_shape_exited",
        ];
        const AREAS: [&str; 4] = [
            "area_entered",
            "area_exited",
            "area_shape_entered",
            "area_shape_exited",
        ];
        self.is_behind = true;
        let Ok(node) = Gd::<Object>::try_from_instance_id(id) else {
            return;
        };
        let signals: [&[&str]; 2] = match self.watcher {
            Watcher::Area => [&BODIES, &AREAS],
            Watcher::RigidBody => [&BODIES, &["sleeping_state_changed"]],
            Watcher::Notifier => [&["screen_entered", "screen_exited"], &[]],
        };
        for signal in signals.concat() {
            for link in Link::all_of(&node, &signal.into()) {
                // A replay has to hear of notifiers all the same.
                if !link.callable.is_rust_callable() {
                    link.disconnect();
                    self.muted.push(link);
                }
            }
        }
    }

    /// Makes the connections again that [`mute`](Self::mute) broke.
    pub fn unmute(&mut self) {
        for link in self.muted.drain(..) {
            link.connect();
        }
    }

    /// What the engine says is touching the node. The flags are asked first, which spares most nodes
    /// the calls by name of [`list`](Self::list).
    #[inline]
    fn read(&self, node: &ClassedObject) -> Vec<InstanceId> {
        let (mut flags, others) = ([0; 3], 1..self.getters.places().end);
        self.getters.read(node, 0..1, &mut flags);
        let has_any = flags[0] != 0
            && (others.is_empty()
                || (self.getters.read(node, others, &mut flags) && flags[1..] != [0, 0]));
        if has_any {
            self.list(node.id())
        } else {
            Vec::new()
        }
    }

    fn list(&self, id: InstanceId) -> Vec<InstanceId> {
        let Ok(mut node) = Gd::<Object>::try_from_instance_id(id) else {
            return Vec::new();
        };
        let lists: &[&str] = match self.watcher {
            Watcher::Area => &["get_overlapping_bodies", "get_overlapping_areas"],
            Watcher::RigidBody => &["get_colliding_bodies"],
            Watcher::Notifier => return vec![node.instance_id()],
        };
        let others = lists
            .iter()
            .flat_map(|list| items_of(&node.call(*list, &[])));
        others.filter_map(|it| it.object_id_unchecked()).collect()
    }

    /// Emits the signals that the engine would for `event`, which is `entered` or `exited`.
    fn tell(&self, id: InstanceId, other: InstanceId, event: &str) {
        let find = |id| Gd::<Object>::try_from_instance_id(id).ok();
        let (Some(mut node), Some(mut other)) = (find(id), find(other)) else {
            return;
        };
        if self.watcher == Watcher::Notifier {
            node.emit_signal(&format!("screen_{event}"), &[]);
            return;
        }
        let is_area = other.is_class("Area2D") || other.is_class("Area3D");
        let noun = if is_area { "area" } else { "body" };
        let rid = other
            .has_method("get_rid")
            .then(|| other.call("get_rid", &[]));
        let other = other.to_variant();
        node.emit_signal(&format!("{noun}_{event}"), std::slice::from_ref(&other));
        // Nothing lists which shapes touch, so the first of each is named.
        if let Some(rid) = rid
            && node.is_instance_valid()
        {
            node.emit_signal(&format!("{noun}_shape_{event}"), vslice![rid, other, 0, 0]);
        }
    }
}
