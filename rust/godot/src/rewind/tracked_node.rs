//! All that is kept of one node.
//!
//! A node that is freed and revived stays one [`TrackedNode`], under a new id. Its parts each record
//! one subject, and this file only hands each step on to them.

use ghost_core::rewind::{Splice, Steps, Tick, UndoLog};
use godot::prelude::*;

use super::context::Context;
use super::histories::{ClassHistory, history_of};
use super::motion::Motion;
use super::overlaps::Overlaps;
use super::state::ObjectState;
use super::values::{Birth, Serial};
use crate::engine::gdext::call_watch::note_call;
use crate::engine::gdext::prefetch::prefetch;
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{Connection, SceneNode};

/// Where a node is. A parent or an owner may since have been revived under another id.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Place {
    /// It is the target or below it.
    Inside {
        parent: Option<InstanceId>,
        name: StringName,
        owner: Option<InstanceId>,
    },
    /// It is elsewhere, or has not been made yet, or has been freed. `parent` is the node that it
    /// hangs under meanwhile, such as a pool, if there is one.
    Away { parent: Option<InstanceId> },
}

impl Place {
    /// The place that a node below the target has at present.
    pub fn inside(node: &Gd<Node>) -> Self {
        Self::Inside {
            parent: parent_id(node),
            name: node.get_name(),
            owner: node.get_owner().map(|owner| owner.instance_id()),
        }
    }
}

/// `None` for a node that has no parent.
pub(super) fn parent_id(node: &Gd<Node>) -> Option<InstanceId> {
    node.get_parent().map(|parent| parent.instance_id())
}

/// The order of a node's tracked children.
#[derive(Default)]
pub(super) struct ChildOrder {
    /// The mirror: the tracked children, first to last. Serials stay true across revivals, as ids
    /// do not.
    pub serials: Vec<Serial>,
    /// What undoes each change of `serials`.
    pub log: UndoLog<Splice<Serial>>,
    /// To the node's `child_order_changed`.
    pub connection: Option<Connection>,
}

/// One node through all of its lives.
pub(super) struct TrackedNode {
    /// It stays the same through all of its lives, and orders the roster.
    pub serial: Serial,
    /// It has the id of the present life, which may have ended.
    pub state: ObjectState,
    /// The same object, for calls of a node's methods.
    node: RawObject<Node>,
    /// `None` for a node that has no transform.
    pub motion: Option<Motion>,
    /// `None` unless it is an area, a rigid body or a notifier. It is boxed to keep the other nodes
    /// small.
    pub overlaps: Option<Box<Overlaps>>,
    /// `None` unless it is an animation player or tree, a skeleton, or has tiles.
    pub history: Option<Box<dyn ClassHistory>>,
    /// Where it is in the tree. Unlike the other parts, this goes back only as the tree is
    /// restored, which needs to know whose place has changed.
    pub place: Steps<Place>,
    /// `None` until it has had a tracked child.
    pub children: Option<Box<ChildOrder>>,
    /// To a control's `theme_changed`.
    theme_listening: Option<Box<Connection>>,
    /// When its first life began. A node that is younger than the tick gone back to is freed, and
    /// an older one is returned to where it came from.
    pub birth: Birth,
    /// The ids of its earlier lives. Older ticks still name it by those.
    pub former_ids: Vec<InstanceId>,
    /// Whether it has been revived, and still lacks its ties.
    pub is_bare: bool,
    /// Whether its mirror has gone back since it was last shown.
    pub is_stale: bool,
}

impl TrackedNode {
    /// Reads a node that has entered from `before`, which runs its script's getters. Its serial
    /// must be in the context's identities already.
    pub fn new(
        serial: Serial,
        (found, node): (&SceneNode, &Gd<Node>),
        before: Place,
        context: &mut Context,
    ) -> Self {
        let object = node.clone().upcast();
        let mut place = Steps::new(before);
        place.record(context.tick, Place::inside(node));
        let layout = context.layouts.of(&object, &found.class);
        let state = ObjectState::new(&object, layout.clone(), context);
        context.listeners.add_node(found.id);
        let mut tracked = Self {
            serial,
            node: RawObject::new(node),
            motion: (layout.motion.clone()).map(|motion| Motion::new(motion, state.classed())),
            overlaps: (layout.sensor.clone()).map(|it| Box::new(Overlaps::new(it, found.id))),
            history: history_of(node, &layout),
            theme_listening: None,
            state,
            place,
            children: None,
            birth: Birth::of(found.id),
            former_ids: Vec::new(),
            is_bare: false,
            is_stale: false,
        };
        tracked.listen_for_theme(&object);
        if layout.keeps_time {
            (context.awaits).look_at(tracked.state.object(), &layout, context.tick);
        }
        tracked
    }

    /// Turns to `node`, which has been made in place of the freed one.
    pub fn revive_as(&mut self, node: &Gd<Object>, context: &mut Context) {
        self.former_ids.push(self.id());
        self.state.rebind(node);
        self.node = RawObject::new(&node.clone().cast());
        (context.identities).enter(self.serial, self.id(), &self.former_ids);
        context.listeners.add_node(self.id());
        self.listen_for_theme(node);
        self.is_bare = true;
    }

    /// Has a control or a window count as called whenever its theme changes. A tween or an
    /// animation sets a theme override without a call that could be watched.
    fn listen_for_theme(&mut self, node: &Gd<Object>) {
        let (class, id) = (&self.state.layout.class, self.id());
        if class.is("Control") || class.is("Window") {
            let connection = Connection::new(node, "theme_changed", move |_| note_call(id));
            self.theme_listening = Some(Box::new(connection));
        }
    }

    /// Whether there is anything to read of it as a tick begins.
    pub fn is_read_early(&self) -> bool {
        self.overlaps.is_some() || self.motion.as_ref().is_some_and(Motion::is_stepped)
    }

    /// The id of its present life, or of its last one if it has been freed.
    #[inline]
    pub fn id(&self) -> InstanceId {
        self.state.classed().id()
    }

    /// The node, unless it has been freed.
    pub fn get(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.id()).ok()
    }

    /// Whether it is the target or below it at the latest tick, wherever the node itself is.
    #[inline]
    pub fn is_inside(&self) -> bool {
        matches!(self.place.latest(), Place::Inside { .. })
    }

    /// Its name at the latest tick, if it is inside then.
    pub fn name(&self) -> Option<StringName> {
        match self.place.latest() {
            Place::Inside { name, .. } => Some(name.clone()),
            Place::Away { .. } => None,
        }
    }

    /// Whether it is inside, and has been given another owner than that of the latest tick. No
    /// signal tells of that, so each node that has been called is asked.
    #[inline]
    pub fn has_other_owner(&self, context: &Context) -> bool {
        let Place::Inside { owner, .. } = self.place.latest() else {
            return false;
        };
        context.calls.reach(self.id()) && {
            let present = self.node.owner().map(RawObject::id);
            present != owner.map(|id| context.identities.present_id(id))
        }
    }

    /// Fetches the memory that the beginning of a tick will touch.
    #[inline]
    pub fn prefetch_early_parts(&self) {
        self.state.classed().prefetch();
        if let Some(motion) = &self.motion {
            motion.prefetch_start();
        }
        if let Some(overlaps) = &self.overlaps {
            prefetch(&**overlaps);
        }
    }

    /// The same for [`record`](Self::record).
    #[inline]
    pub fn prefetch_parts(&self) {
        self.state.classed().prefetch();
        if let Some(motion) = &self.motion {
            motion.prefetch();
        }
        if let Some(overlaps) = &self.overlaps {
            prefetch(&**overlaps);
        }
    }

    /// Records the end of the context's tick.
    #[inline]
    pub fn record(&mut self, context: &mut Context) {
        self.record_motion(context);
        self.state.record(context);
        if let Some(history) = &mut self.history {
            history.record(context.tick, self.state.classed().id(), context.calls);
        }
    }

    /// Records a change of its owner alone. The roster records all other changes of its place.
    #[inline]
    pub fn record_owner(&mut self, context: &Context) {
        if self.has_other_owner(context)
            && let Some(node) = self.get()
            && let Place::Inside { parent, name, .. } = self.place.latest().clone()
        {
            let owner = node.get_owner().map(|owner| owner.instance_id());
            (self.place).record(
                context.tick,
                Place::Inside {
                    parent,
                    name,
                    owner,
                },
            );
        }
    }

    /// Records its motion alone. Even of a freed node, that notes how the tick began.
    #[inline]
    pub fn record_motion(&mut self, context: &mut Context) {
        if let Some(motion) = &mut self.motion {
            motion.record(self.state.classed(), context.tick, &mut context.row);
        }
    }

    /// Makes the mirrors of its values those of `tick`. Its place and the order of its children are
    /// taken back by `existence`.
    pub fn go_back(&mut self, tick: Tick) {
        self.is_stale |= self.state.go_back(tick);
        if let Some(motion) = &mut self.motion {
            motion.go_back(tick);
        }
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.go_back(tick);
        }
        if let Some(history) = &mut self.history {
            history.go_back(tick);
        }
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        self.state.forget_before(oldest);
        self.place.forget_before(oldest);
        if let Some(motion) = &mut self.motion {
            motion.forget_before(oldest);
        }
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.forget_before(oldest);
        }
        if let Some(history) = &mut self.history {
            history.forget_before(oldest);
        }
        if let Some(children) = &mut self.children {
            children.log.forget_before(oldest);
        }
    }

    /// Keeps the engine's reports of what touches it from the game.
    pub fn mute(&mut self) {
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.mute(self.state.object());
        }
    }

    /// Ends [`mute`](Self::mute).
    pub fn unmute(&mut self) {
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.unmute();
        }
    }
}
