//! What an area, a rigid body or a notifier has told the game is touching it.
//!
//! The engine reports each difference from what it last saw, and that was in the abandoned future. So
//! the game's handlers are disconnected until the engine has seen the restored scene. Meanwhile they
//! are told here of each difference from what they knew at the tick that was gone back to.
//!
//! The connections are broken only from the end of one tick to the beginning of the next, which is
//! when the engine reports. Within a tick they are whole, so the game and the recording see them.

use std::rc::Rc;

use ghost_core::rewind::{Steps, Tick};
use godot::prelude::*;

use super::layout::{Layout, extends};
use super::names::Names;
use super::ties::Link;
use super::values::{Identities, items_of};
use crate::engine::gdext::call_watch::note_call;
use crate::engine::gdext::getter_list::{ClassedObject, GetterList};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::ClassInfo;

/// How long ago the game went on from a rewind.
#[derive(Debug, Clone, Copy)]
pub(super) struct SinceRewind {
    /// Ticks that have begun, this one included.
    pub ticks: u32,
    /// Frames that have ended. A notifier goes by these, since it learns of the screen only in
    /// drawing.
    pub frames: u64,
}

/// The kinds of node that report what touches them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sensor {
    /// It reports bodies and other areas.
    Area,
    /// It reports the bodies that it collides with, if it has a contact monitor.
    RigidBody,
    /// It counts as touching itself while it is on the screen.
    Notifier,
}

/// Which way something passes the edge of a sensor.
#[derive(Debug, Clone, Copy)]
enum Crossing {
    In,
    Out,
}

/// How the nodes of one class report what touches them.
pub(super) struct SensorLayout {
    sensor: Sensor,
    /// Getters that tell cheaply whether anything touches the node. Something may if the first is
    /// true and so is one of the others, or if there are no others.
    flags: GetterList,
    /// The signals by which the engine reports, which are those that are muted.
    signals: Vec<StringName>,
    /// Whether it is a notifier that switches the `process_mode` of another node.
    is_enabler: bool,
    names: Rc<Names>,
}

impl SensorLayout {
    /// `None` for a class that reports no overlaps.
    pub fn new(class: &Rc<ClassInfo>, names: &Rc<Names>) -> Option<Self> {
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
        let (sensor, getters, signals): (_, &[&str], [&[&str]; 2]) = if extends(class, "Area*") {
            let getters = &[
                "is_monitoring",
                "has_overlapping_bodies",
                "has_overlapping_areas",
            ];
            (Sensor::Area, getters, [&BODIES, &AREAS])
        } else if extends(class, "RigidBody*") {
            (
                Sensor::RigidBody,
                &["is_contact_monitor_enabled"],
                [&BODIES, &["sleeping_state_changed"]],
            )
        } else if extends(class, "VisibleOnScreenNotifier*") {
            (
                Sensor::Notifier,
                &["is_on_screen"],
                [&["screen_entered", "screen_exited"], &[]],
            )
        } else {
            return None;
        };
        let mut flags = GetterList::new(class.name());
        for getter in getters {
            flags.push(getter, Layout::signature(class, getter)?)?;
        }
        Some(Self {
            sensor,
            flags,
            signals: signals.concat().into_iter().map(StringName::from).collect(),
            is_enabler: extends(class, "VisibleOnScreenEnabler*"),
            names: names.clone(),
        })
    }
}

/// One node's overlaps.
pub(super) struct Overlaps {
    layout: Rc<SensorLayout>,
    /// What touched the node as each tick began. These are the ids of that time, and the nodes may
    /// have been revived since.
    touching: Steps<Vec<InstanceId>>,
    /// After going back, the same for the following tick.
    next: Vec<InstanceId>,
    /// The game's connections that are broken for the time being.
    muted: Vec<Link>,
    /// Whether the engine has yet to catch up with a rewind.
    is_behind: bool,
}

impl Overlaps {
    /// Those of a node that has just entered, which nothing touches yet.
    pub fn new(layout: Rc<SensorLayout>, node: InstanceId) -> Self {
        let overlaps = Self {
            layout,
            touching: Steps::default(),
            next: Vec::new(),
            muted: Vec::new(),
            is_behind: false,
        };
        overlaps.note_enabling(node);
        overlaps
    }

    /// Whether [`catch_up`](Self::catch_up) has to take the place of [`record`](Self::record).
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Notes what the engine has reported as `tick` begins.
    #[inline]
    pub fn record(&mut self, tick: Tick, node: &ClassedObject) {
        let touching = self.read(node);
        if touching != *self.touching.latest() {
            self.touching.record(tick, touching);
            self.note_enabling(node.id());
        }
    }

    /// Takes the place of [`record`](Self::record) while the engine is behind. It unmutes the node
    /// and emits the signals for each difference from the mirror, and so runs the game's handlers.
    ///
    /// The caller mutes the node again at the tick's end if it is still behind.
    pub fn catch_up(
        &mut self,
        tick: Tick,
        node: &ClassedObject,
        since: SinceRewind,
        identities: &Identities,
    ) {
        self.unmute();
        self.note_enabling(node.id());
        let is_caught_up = match self.layout.sensor {
            // It learns of the screen when a frame is drawn.
            Sensor::Notifier => since.frames >= 2,
            _ => since.ticks >= 2,
        };
        self.is_behind = !is_caught_up;
        let find = |id: &InstanceId| {
            let node = Gd::<Node>::try_from_instance_id(identities.present_id(*id)).ok();
            node.filter(|node| node.is_inside_tree())
                .map(|node| node.instance_id())
        };
        // A node that has left the tree has been reported by the engine as it left.
        let known: Vec<_> = self.touching.latest().iter().filter_map(find).collect();
        // Until the engine has caught up, the best that is known is what it reported the first time
        // that this tick was played.
        let touching = if is_caught_up {
            self.read(node)
        } else {
            self.next.iter().filter_map(find).collect()
        };
        for other in known.iter().filter(|other| !touching.contains(other)) {
            self.tell(node.id(), *other, Crossing::Out);
        }
        for other in touching.iter().filter(|other| !known.contains(other)) {
            self.tell(node.id(), *other, Crossing::In);
        }
        self.touching.record(tick, touching);
    }

    /// Makes the mirror that of `tick`, and keeps the following tick's at hand.
    pub fn go_back(&mut self, tick: Tick) {
        self.touching.go_back(tick + 1);
        self.next.clone_from(self.touching.latest());
        self.touching.go_back(tick);
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        self.touching.forget_before(oldest);
    }

    /// Keeps the engine's reports from the game until [`unmute`](Self::unmute), and counts the
    /// engine as behind. It breaks connections, since blocking signals would silence the script's
    /// own too.
    pub fn mute(&mut self, node: RawObject<Object>) {
        self.is_behind = true;
        for signal in &self.layout.signals {
            for link in Link::all_of(node, signal) {
                // Our own handlers stay connected, since a replay has to hear of notifiers all the
                // same.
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
        let (mut flags, others) = ([0; 3], 1..self.layout.flags.places().end);
        // The first is asked alone: an area that is not monitoring logs an error for the others.
        self.layout.flags.read(node, 0..1, &mut flags);
        let has_any = flags[0] != 0
            && (others.is_empty()
                || (self.layout.flags.read(node, others, &mut flags) && flags[1..] != [0, 0]));
        if has_any {
            self.list(node.id())
        } else {
            Vec::new()
        }
    }

    /// If the node is an enabler, counts the node that it switches as called. The enabler sets that
    /// node's `process_mode` without a call that could be watched.
    fn note_enabling(&self, id: InstanceId) {
        if self.layout.is_enabler
            && let Ok(enabler) = Gd::<Node>::try_from_instance_id(id)
            && let Ok(path) = enabler.get("enable_node_path").try_to::<NodePath>()
            && let Some(enabled) = enabler.get_node_or_null(&path)
        {
            note_call(enabled.instance_id());
        }
    }

    /// The bodies and then the areas that touch the node. Call it only if the flags say that there
    /// may be some: a notifier is listed as touching itself without being asked.
    fn list(&self, id: InstanceId) -> Vec<InstanceId> {
        let Ok(mut node) = Gd::<Object>::try_from_instance_id(id) else {
            return Vec::new();
        };
        let names = &self.layout.names;
        let lists: &[&StringName] = match self.layout.sensor {
            Sensor::Area => &[&names.get_overlapping_bodies, &names.get_overlapping_areas],
            Sensor::RigidBody => &[&names.get_colliding_bodies],
            Sensor::Notifier => return vec![node.instance_id()],
        };
        let others = lists
            .iter()
            .flat_map(|list| items_of(&node.call(*list, &[])));
        others.filter_map(|it| it.object_id_unchecked()).collect()
    }

    /// Emits the signals that the engine would when `other` enters or leaves the node.
    fn tell(&self, id: InstanceId, other: InstanceId, crossing: Crossing) {
        let find = |id| Gd::<Object>::try_from_instance_id(id).ok();
        let (Some(mut node), Some(mut other)) = (find(id), find(other)) else {
            return;
        };
        let event = match crossing {
            Crossing::In => "entered",
            Crossing::Out => "exited",
        };
        if self.layout.sensor == Sensor::Notifier {
            node.emit_signal(&format!("screen_{event}"), &[]);
            return;
        }
        let is_area = other.is_class("Area2D") || other.is_class("Area3D");
        let noun = if is_area { "area" } else { "body" };
        // A tile map has no such method, though its script may.
        let has_rid = other.is_class("CollisionObject2D") || other.is_class("CollisionObject3D");
        let rid = has_rid.then(|| other.call("get_rid", &[]));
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
