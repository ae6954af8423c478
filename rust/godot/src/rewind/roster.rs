//! Which nodes are tracked, and noting how they come, go and move.
//!
//! The scene's index tells which nodes have entered and left. A node that has left stays in the roster
//! for as long as a tick is kept at which it was there.
//!
//! The index tells nothing of names, of the order of children, or of where a node came from. Those
//! are heard through signals, whose handlers only post mail. Both are read together at the end of a
//! tick.

use std::collections::{HashMap, HashSet};

use ghost_core::rewind::{Splice, Tick};
use godot::prelude::*;

use super::context::Context;
use super::ties::Outsiders;
use super::tracked_node::{Place, TrackedNode, parent_id};
use super::values::{Identities, Serial, live_object};
use crate::engine::gdext::call_watch::note_call;
use crate::scene::{Connection, Mailbox, SceneChange, SceneIndex, SceneNode};

/// A node in this group stays in the present, with all below it.
pub(super) const IGNORE_GROUP: &str = "rewind_ignore";

/// Our own nodes that stay in the present, or that a race takes back.
const IGNORED_CLASSES: [&str; 4] = ["GhostRewind", "GhostPlayer", "GhostCrowd", "SReplayNode"];

/// The mailbox is emptied only when a tick is recorded. A paused game that goes on changing its
/// menus must not fill it for ever, so mail beyond this count is dropped.
const MOST_MAIL: usize = 1 << 16;

/// What the tree has told of since the last tick, beyond what the index hears.
#[derive(Clone, Copy)]
enum Mail {
    /// A node has left the tree, from under this parent.
    Removed {
        node: InstanceId,
        parent: Option<InstanceId>,
    },
    /// It may be any node of the tree, tracked or not.
    Renamed(InstanceId),
    /// The children of this node may be in another order.
    Reordered(Serial),
}

/// The tracked nodes, in the order of their serials. The first is the target.
pub(super) struct Roster {
    /// A node's place is its index here. Places shift when nodes are dropped, and serials do not.
    pub nodes: Vec<TrackedNode>,
    /// All nodes below the target, including those that stay in the present.
    pub index: SceneIndex,
    /// It has each of `nodes` under its present id.
    pub outsiders: Outsiders,
    /// The name of each node that is inside, and some that nodes have had.
    names: HashSet<StringName>,
    /// Serials are never used twice, not even after going back.
    next_serial: u64,
    /// It is read with the index's changes, at the end of each tick.
    mail: Mailbox<Mail>,
    /// To the tree's `node_removed` and `node_renamed`. They fill `mail` for as long as they are
    /// held.
    _connections: [Connection; 2],
}

impl Roster {
    /// Reads `target` and all below it, as having entered in the context's tick. `target` must be
    /// in the tree. It runs the scripts' getters.
    pub fn new(target: &Gd<Node>, context: &mut Context) -> Self {
        let mail = Mailbox::default();
        let listen = |signal: &str, read: fn(Gd<Node>) -> Mail| {
            let mail = mail.clone();
            Connection::new(&target.get_tree(), signal, move |arguments| {
                let node = arguments
                    .first()
                    .and_then(|it| live_object(it)?.try_cast().ok());
                if let Some(node) = node {
                    post(&mail, read(node));
                }
            })
        };
        let connections = [
            listen("node_removed", |node| Mail::Removed {
                node: node.instance_id(),
                parent: parent_id(&node),
            }),
            listen("node_renamed", |node| Mail::Renamed(node.instance_id())),
        ];
        let mut roster = Self {
            nodes: Vec::new(),
            index: SceneIndex::new(target),
            outsiders: Outsiders::new(&target.get_tree()),
            names: HashSet::new(),
            next_serial: 0,
            mail,
            _connections: connections,
        };
        let all = roster
            .index
            .all()
            .into_iter()
            .cloned()
            .map(SceneChange::Entered);
        roster.note_changes(all.collect(), context);
        roster
    }

    /// Where in [`nodes`](Self::nodes) the one is that has or had this id.
    pub fn find(&self, id: InstanceId, identities: &Identities) -> Option<usize> {
        self.find_serial(identities.serial_of(id)?)
    }

    /// Where in [`nodes`](Self::nodes) the one with this serial is.
    pub fn find_serial(&self, serial: Serial) -> Option<usize> {
        self.nodes
            .binary_search_by_key(&serial, |node| node.serial)
            .ok()
    }

    /// The target and the nodes that are below it at the latest tick. Some may have been freed
    /// since.
    pub fn inside(&mut self) -> impl DoubleEndedIterator<Item = &mut TrackedNode> {
        self.nodes.iter_mut().filter(|node| node.is_inside())
    }

    /// Whether a node that is inside has this name. It may also be true of a name that one has had.
    pub fn has_name(&self, name: &StringName) -> bool {
        self.names.contains(name)
    }

    /// Tells that the node at `place` may have come inside, or have another name.
    pub fn note_name(&mut self, place: usize) {
        // Names that have gone are dropped once they are the greater part.
        if self.names.len() > 2 * self.nodes.len() {
            self.names = self.nodes.iter().filter_map(TrackedNode::name).collect();
        }
        self.names.extend(self.nodes[place].name());
    }

    /// Records how the tree has changed, under the context's tick.
    pub fn record(&mut self, context: &mut Context) {
        let changes = self.index.update();
        self.note_changes(changes, context);
    }

    /// The places of the nodes that keep a connection which has been made or broken since this was
    /// last asked. Of the two ends, the younger tracked node keeps it.
    pub fn find_rewired(&self, context: &mut Context) -> Vec<usize> {
        let changes = context.listeners.find_changes().into_iter();
        let serial_of = |id| context.identities.serial_of(id);
        // The younger node has the higher serial, and `None`, for what is not tracked, is below
        // any.
        let keepers = changes.filter_map(|it| serial_of(it.emitter).max(serial_of(it.listener)));
        let mut places: Vec<_> = keepers.filter_map(|it| self.find_serial(it)).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// Forgets what the tree has told of a restore, whose moves are no changes to record.
    pub fn discard_mail(&mut self) {
        self.mail.take();
    }

    /// Stops tracking the nodes that are away at every tick that is kept. It shifts the places.
    pub fn drop_unneeded(&mut self, identities: &mut Identities) {
        self.drop_where(identities, |node| {
            !node.is_inside() && node.place.is_constant()
        });
    }

    /// Stops tracking the nodes that have joined [`IGNORE_GROUP`] since they entered, with all
    /// below them. The target itself is never dropped. It shifts the places.
    pub fn drop_ignored(&mut self, tree: &Gd<SceneTree>, identities: &mut Identities) {
        let mut ignored = HashSet::new();
        for node in tree.get_nodes_in_group(IGNORE_GROUP).iter_shared() {
            if self
                .find(node.instance_id(), identities)
                .is_some_and(|place| place > 0)
            {
                let below = node.find_children_ex("*").owned(false).done();
                ignored.extend(below.iter_shared().chain([node]).map(|it| it.instance_id()));
            }
        }
        if !ignored.is_empty() {
            self.drop_where(identities, |node| ignored.contains(&node.id()));
        }
    }

    /// Has the node at `place` tell of changes in the order of its children.
    pub fn listen_for_order(&mut self, place: usize) {
        let (tracked, mail) = (&mut self.nodes[place], self.mail.clone());
        let (serial, node) = (tracked.serial, tracked.get());
        tracked.children.get_or_insert_default().connection = node.map(|node| {
            Connection::new(&node, "child_order_changed", move |_| {
                post(&mail, Mail::Reordered(serial))
            })
        });
    }

    /// Takes the mirror of each node's order of children back to `tick`, and leaves the tree alone.
    /// Returns the places of the nodes whose mirror has changed, once for each change.
    pub fn order_back(&mut self, tick: Tick) -> Vec<usize> {
        let mut reordered = Vec::new();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            while let Some(children) = &mut node.children
                && let Some((_, splice)) = children.log.pop_after(tick)
            {
                splice.undo(&mut children.serials);
                reordered.push(place);
            }
        }
        reordered
    }

    /// Stops tracking some nodes, and forgets every id that they have had.
    fn drop_where(
        &mut self,
        identities: &mut Identities,
        is_dropped: impl Fn(&TrackedNode) -> bool,
    ) {
        self.nodes.retain(|node| {
            if is_dropped(node) {
                for id in node.former_ids.iter().chain([&node.id()]) {
                    identities.forget(*id);
                }
                self.outsiders.forget(node.id());
            }
            !is_dropped(node)
        });
    }

    /// Records the index's `changes` together with the mail: departures, then new names, then
    /// arrivals, and last the order of children, which needs the serials of those that have
    /// arrived.
    fn note_changes(&mut self, changes: Vec<SceneChange>, context: &mut Context) {
        let (mut origins, mut reordered) = (HashMap::new(), Vec::new());
        let mail = self.mail.take();
        let mut entered = Vec::new();
        for change in changes {
            match change {
                SceneChange::Left(left) => self.note_departure(&left, context),
                SceneChange::Entered(found) => entered.push(found),
            }
        }
        for mail in mail {
            match mail {
                // Of several moves in one tick, the first tells where the node came from.
                Mail::Removed { node, parent } => _ = origins.entry(node).or_insert(parent),
                Mail::Reordered(serial) => reordered.push(serial),
                Mail::Renamed(id) => {
                    if let Some(place) = self.find(id, &context.identities)
                        && self.nodes[place].is_inside()
                        && let Some(node) = self.nodes[place].get()
                    {
                        self.nodes[place]
                            .place
                            .record(context.tick, Place::inside(&node));
                        self.note_name(place);
                    }
                }
            }
        }
        self.note_arrivals(entered, &origins, &mut reordered, context);
        reordered.sort_unstable();
        reordered.dedup();
        for serial in reordered {
            self.record_order(serial, context);
        }
    }

    /// Records where a node has gone that is no longer below the target, or has been moved within it.
    fn note_departure(&mut self, left: &SceneNode, context: &mut Context) {
        let Some(place) = self.find(left.id, &context.identities) else {
            return;
        };
        let (tracked, node) = (&mut self.nodes[place], left.get());
        // A node that is still alive may be in a pool, and is to come back as it was put there. So
        // it is read one last time.
        if node.is_some() {
            tracked.record(context);
        } else {
            tracked.record_motion(context);
        }
        let parent = node.as_ref().and_then(parent_id);
        tracked.place.record(context.tick, Place::Away { parent });
    }

    /// Tracks the nodes that have entered. `origins` has the parents that nodes were taken from, and
    /// `parents` gets those whose children have to be listed again.
    fn note_arrivals(
        &mut self,
        entered: Vec<SceneNode>,
        origins: &HashMap<InstanceId, Option<InstanceId>>,
        parents: &mut Vec<Serial>,
        context: &mut Context,
    ) {
        // All get their serials before any is read, since which node keeps a connection depends on
        // the serials of both ends.
        let (mut new, mut returned, mut arrived) = (Vec::new(), Vec::new(), HashSet::new());
        for found in entered {
            // Only the target has no parent in the index. Parents come first, so skipping an
            // ignored node skips all below it.
            let has_tracked_parent = found.parent.is_none_or(|parent| {
                let place = self.find(parent, &context.identities);
                arrived.contains(&parent) || place.is_some_and(|it| self.nodes[it].is_inside())
            });
            let Some(node) = found.get() else {
                continue;
            };
            if !has_tracked_parent || (found.parent.is_some() && is_ignored(&found, &node)) {
                continue;
            }
            parents.extend(found.parent.and_then(|it| context.identities.serial_of(it)));
            let came_with_parent = found.parent.is_some_and(|it| arrived.contains(&it));
            arrived.insert(found.id);
            if let Some(place) = self.find(found.id, &context.identities) {
                self.nodes[place]
                    .place
                    .record(context.tick, Place::inside(&node));
                self.note_name(place);
                parents.push(self.nodes[place].serial);
                // Nothing was read of it while it was away.
                note_call(found.id);
                returned.push(place);
                continue;
            }
            let serial = Serial(self.next_serial);
            self.next_serial += 1;
            context.identities.enter(serial, found.id, &[]);
            // This is where going back returns the node to, if it is older than that tick.
            let parent = match origins.get(&found.id) {
                Some(parent) => *parent,
                None if came_with_parent => found.parent,
                None => None,
            };
            new.push((serial, found, Place::Away { parent }));
        }
        for (serial, found, before) in new {
            match found.get() {
                Some(node) => {
                    let tracked = TrackedNode::new(serial, (&found, &node), before, context);
                    self.outsiders.add(found.id, tracked.state.layout.clone());
                    self.nodes.push(tracked);
                    self.note_name(self.nodes.len() - 1);
                }
                // Reading an earlier one has run a script that freed it.
                None => context.identities.forget(found.id),
            }
        }
        for place in returned {
            self.nodes[place].state.record_connections(context);
        }
    }

    /// Records the order of a node's tracked children. A node is listened to from when it first has
    /// any.
    fn record_order(&mut self, serial: Serial, context: &Context) {
        let Some(place) = self
            .find_serial(serial)
            .filter(|it| self.nodes[*it].is_inside())
        else {
            return;
        };
        let Some(node) = self.nodes[place].get() else {
            return;
        };
        // As variants, the children need no casts.
        let listed = node.get_children().upcast_any_array();
        let ids = listed
            .iter_shared()
            .filter_map(|child| child.object_id_unchecked());
        let serials: Vec<_> = ids
            .filter_map(|id| context.identities.serial_of(id))
            .collect();
        if self.nodes[place].children.is_none() && !serials.is_empty() {
            self.listen_for_order(place);
        }
        if let Some(children) = &mut self.nodes[place].children
            && let Some(splice) = Splice::between(&children.serials, &serials, Serial::eq)
        {
            children.log.push(context.tick, splice);
            children.serials = serials;
        }
    }
}

/// Whether a node stays in the present, given that its parent does not.
pub(super) fn is_ignored(found: &SceneNode, node: &Gd<Node>) -> bool {
    IGNORED_CLASSES.iter().any(|class| found.class.is(class)) || node.is_in_group(IGNORE_GROUP)
}

/// Adds `mail` to the box, unless that holds [`MOST_MAIL`] already.
fn post(mailbox: &Mailbox<Mail>, mail: Mail) {
    let mut mails = mailbox.open();
    if mails.len() < MOST_MAIL {
        mails.push(mail);
    }
}
