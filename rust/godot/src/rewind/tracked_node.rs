//! All that is kept of one node.

use ghost_core::rewind::{Splice, Steps, Tick, UndoLog};
use godot::prelude::*;

use super::animation::{Playback, playback_of};
use super::context::Context;
use super::motion::Motion;
use super::overlaps::Overlaps;
use super::state::ObjectState;
use super::values::{Birth, NodeKey};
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
    /// It is elsewhere, or has not been made yet, or has been freed.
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

pub(super) fn parent_id(node: &Gd<Node>) -> Option<InstanceId> {
    node.get_parent().map(|parent| parent.instance_id())
}

/// The order of a node's tracked children.
#[derive(Default)]
pub(super) struct ChildOrder {
    /// The mirror.
    pub keys: Vec<NodeKey>,
    pub log: UndoLog<Splice<NodeKey>>,
    /// To the node's `child_order_changed`.
    pub connection: Option<Connection>,
}

/// One node through all of its lives.
pub(super) struct TrackedNode {
    pub key: NodeKey,
    pub state: ObjectState,
    /// `None` for a node that has no transform.
    pub motion: Option<Motion>,
    pub overlaps: Option<Box<Overlaps>>,
    pub playback: Option<Box<dyn Playback>>,
    pub place: Steps<Place>,
    /// `None` until it has had a tracked child.
    pub children: Option<Box<ChildOrder>>,
    /// That of its first life.
    pub birth: Birth,
    /// Those of its earlier lives.
    pub former_ids: Vec<InstanceId>,
    /// Whether it has been revived, and still lacks its ties.
    pub is_bare: bool,
    /// Whether its mirror has gone back since it was last shown.
    pub is_stale: bool,
}

impl TrackedNode {
    /// Reads a node that has entered from `before`. Its key is in the context already.
    pub fn new(
        key: NodeKey,
        (found, node): (&SceneNode, &Gd<Node>),
        before: Place,
        context: &mut Context,
    ) -> Self {
        let object = node.clone().upcast();
        let mut place = Steps::new(before);
        place.record(context.tick, Place::inside(node));
        let playback = playback_of(node, &found.class);
        let shape = context.shapes.of(&object, &found.class);
        let state = ObjectState::new(&object, shape.clone(), context);
        Self {
            key,
            motion: (shape.motion.clone()).map(|motion| Motion::new(motion, state.classed())),
            overlaps: Overlaps::new(&found.class, &mut context.shapes).map(Box::new),
            playback,
            state,
            place,
            children: None,
            birth: Birth::of(found.id),
            former_ids: Vec::new(),
            is_bare: false,
            is_stale: false,
        }
    }

    /// That of its present life.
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

    /// Records the end of the context's tick.
    #[inline]
    pub fn record(&mut self, context: &mut Context) {
        if let Some(motion) = &mut self.motion {
            motion.record(self.state.classed(), context);
        }
        self.state.record(self.key.0 as u32, context);
        if let Some(playback) = &mut self.playback {
            playback.record(context.tick, self.state.classed().id());
        }
    }

    /// Makes the mirrors of its values those of `tick`.
    pub fn go_back(&mut self, tick: Tick) {
        self.is_stale |= self.state.go_back(tick);
        if let Some(motion) = &mut self.motion {
            motion.go_back(tick);
        }
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.go_back(tick);
        }
        if let Some(playback) = &mut self.playback {
            playback.go_back(tick);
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
        if let Some(playback) = &mut self.playback {
            playback.forget_before(oldest);
        }
        if let Some(children) = &mut self.children {
            children.log.forget_before(oldest);
        }
    }

    /// Keeps the engine's reports of what touches it from the game.
    pub fn mute(&mut self) {
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.mute(self.state.classed().id());
        }
    }

    pub fn unmute(&mut self) {
        if let Some(overlaps) = &mut self.overlaps {
            overlaps.unmute();
        }
    }
}
