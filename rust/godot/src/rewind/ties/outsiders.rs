//! The connections from a node to nodes outside the target, such as a HUD, read as it leaves the tree.
//!
//! Nothing tells when such a node first connects, and it does not go back in time. But it has to hear
//! of the node that is revived in place of a freed one. The same goes for a callable that has no
//! object, such as an array's `append`.
//!
//! So the connections are noted when the tree tells that the node has left, are pointed at the new
//! node by `hand_on`, and are made by `reconnect`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use godot::prelude::*;

use super::link::{Link, LinkMaker};
use crate::engine::gdext::raw_object::RawObject;
use crate::rewind::layout::Layout;
use crate::rewind::values::live_object;

/// A tracked node's signals, and who outside listened to them when it last left the tree.
struct Emitter {
    /// It lists the signals to look at.
    layout: Rc<Layout>,
    /// They are dropped once they have been made again.
    links: Vec<Link>,
}

/// By the present id of each tracked node.
type Emitters = HashMap<InstanceId, Emitter>;

/// Listens to the tree for as long as it lives.
pub(in crate::rewind) struct Outsiders {
    /// It is shared with the handler, and is never borrowed while a node can leave the tree.
    emitters: Rc<RefCell<Emitters>>,
    node_removed: Signal,
    /// It is a plain callable for the main thread, because it holds an `Rc` of `emitters`. The
    /// handler of a `Connection` may be called on any thread, and so cannot.
    handler: Callable,
}

impl Outsiders {
    pub fn new(tree: &Gd<SceneTree>) -> Self {
        let emitters = Rc::<RefCell<Emitters>>::default();
        let shared = emitters.clone();
        // Only the main thread may take a node out of the tree.
        let handler = Callable::from_fn("GhostRewind", move |arguments| {
            if let Some(node) = arguments.first().and_then(|it| live_object(it)) {
                note_departure(&mut shared.borrow_mut(), &node);
            }
        });
        let node_removed = Signal::from_object_signal(tree, "node_removed");
        node_removed.connect(&handler);
        Self {
            emitters,
            node_removed,
            handler,
        }
    }

    /// Tells of a node that is tracked from now on.
    pub fn add(&self, id: InstanceId, layout: Rc<Layout>) {
        let links = Vec::new();
        self.emitters
            .borrow_mut()
            .insert(id, Emitter { layout, links });
    }

    /// Tells of a node that is not tracked any more.
    pub fn forget(&self, id: InstanceId) {
        self.emitters.borrow_mut().remove(&id);
    }

    /// Tells that `node` takes the place of the one that had `former_id`.
    pub fn hand_on(&self, former_id: InstanceId, node: &Gd<Object>) {
        let mut emitters = self.emitters.borrow_mut();
        if let Some(mut emitter) = emitters.remove(&former_id) {
            for link in &mut emitter.links {
                link.signal = Signal::from_object_signal(node, &link.signal.name());
            }
            emitters.insert(node.instance_id(), emitter);
        }
    }

    /// Connects those who listened to a revived node's earlier self. The node must have its script
    /// by then, which may declare the signals.
    pub fn reconnect(&self, id: InstanceId) {
        let links =
            (self.emitters.borrow_mut().get_mut(&id)).map(|it| std::mem::take(&mut it.links));
        for link in links.unwrap_or_default() {
            link.connect();
        }
    }
}

impl Drop for Outsiders {
    fn drop(&mut self) {
        if self.node_removed.object().is_some() {
            self.node_removed.disconnect(&self.handler);
        }
    }
}

/// Notes which nodes outside listen to `node`, if it is tracked. A node that is being freed still
/// has its connections when the tree tells of it.
fn note_departure(emitters: &mut Emitters, node: &Gd<Object>) {
    let Some(emitter) = emitters.get(&node.instance_id()) else {
        return;
    };
    let is_outside_node = |id: InstanceId| {
        !emitters.contains_key(&id) && Gd::<Node>::try_from_instance_id(id).is_ok()
    };
    let signals = emitter.layout.signals.iter();
    let links = signals.flat_map(|signal| Link::all_of(RawObject::new(node), signal));
    let links = links
        .filter(|link| link.listener.is_none_or(is_outside_node) && link.maker() == LinkMaker::Game)
        .collect();
    if let Some(emitter) = emitters.get_mut(&node.instance_id()) {
        emitter.links = links;
    }
}
