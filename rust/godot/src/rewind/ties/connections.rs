//! The connections that one node keeps, as one value.
//!
//! Of two tracked nodes the younger keeps those between them, because all of a node is read in the
//! tick in which it enters. So a bullet that connects to a manager adds nothing to the manager's
//! history. A node also keeps its connections with whatever is not a tracked node.

use godot::prelude::*;

use super::link::{LINK_ITEMS, Link, LinkMaker};
use super::{items, list};
use crate::engine::gdext::raw_object::RawObject;
use crate::rewind::context::Context;
use crate::rewind::layout::Layout;
use crate::rewind::notices::Subject;
use crate::rewind::values::{Identities, is_lambda};

/// The connections that are this node's to keep, as one list.
pub(in crate::rewind) fn read_connections(
    object: &Gd<Object>,
    layout: &Layout,
    ids: &Identities,
) -> Variant {
    pack(&own_links(object, layout, ids))
}

/// The freed objects whose lambdas are in what [`read_connections`] gave.
pub(in crate::rewind) fn lost_selves(connections: &Variant) -> impl Iterator<Item = InstanceId> {
    unpack(connections)
        .into_iter()
        .filter(Link::is_lost)
        .filter_map(|link| link.listener)
}

/// Whether a connection in what [`read_connections`] gave is bound to a node that has been revived.
pub(in crate::rewind) fn binds_revived_node(connections: &Variant, ids: &Identities) -> bool {
    if !ids.has_revivals() {
        return false;
    }
    let links = unpack(connections);
    let mut bound = links.iter().filter(|link| link.callable.is_custom());
    bound.any(|link| ids.has_successor(&link.callable.to_variant()))
}

/// Makes and breaks connections to be as `mirror` has them. One whose listener stays in the present
/// is made if it is missing, but never broken.
///
/// `mirror` is then read anew, so that what could not be restored is not logged as a change.
pub(in crate::rewind) fn restore_connections(
    node: &Gd<Node>,
    layout: &Layout,
    mirror: &mut Variant,
    context: &mut Context,
) {
    let object = node.clone().upcast();
    let present = own_links(&object, layout, &context.identities);
    let wanted = unpack(&context.identities.resolve_copy(mirror));
    // A lambda that `_ready` has made anew stands for the lost one.
    let stands_for = |link: &Link, wanted: &Link| {
        link.signal == wanted.signal
            && (link.callable == wanted.callable || (wanted.is_lost() && is_lambda(&link.callable)))
    };
    for link in &present {
        // Whoever listens from outside lives in the present.
        let is_tracked = link.listener.is_some_and(|id| {
            context.identities.serial_of(id).is_some() || context.listeners.is_followed(id)
        });
        if is_tracked && !wanted.iter().any(|wanted| stands_for(link, wanted)) {
            link.disconnect();
        }
    }
    for link in &wanted {
        link.connect();
        if link.is_lost() && link.has_emitter() && !present.iter().any(|it| stands_for(it, link)) {
            context.notices.give(Subject::LostLambda, || {
                format!(
                    "the signal {} was connected to a lambda of a node that has been freed and brought \
                     back, and is not any more. Connect a method instead.",
                    link.signal
                )
            });
        }
    }
    *mirror = read_connections(&object, layout, &context.identities);
}

/// The game's connections that a node keeps: those to and from older nodes and whatever is not
/// tracked, and those to itself.
fn own_links(object: &Gd<Object>, layout: &Layout, ids: &Identities) -> Vec<Link> {
    let own_serial = ids.serial_of(object.instance_id());
    let serial_of = |id: Option<InstanceId>| ids.serial_of(id?);
    let mut links: Vec<_> = layout
        .signals
        .iter()
        .flat_map(|it| Link::all_of(RawObject::new(object), it))
        .collect();
    // `None`, for what is not a tracked node, counts as older than any.
    links.retain(|link| serial_of(link.listener) <= own_serial);
    // A connection of the node to itself has been listed above, so the comparison here is strict.
    let incoming = object.get_incoming_connections();
    let incoming = incoming.iter_shared().filter_map(Link::listed);
    links.extend(incoming.filter(|link| serial_of(link.signal.object_id()) < own_serial));
    links.retain(|link| link.maker() == LinkMaker::Game);
    links
}

/// The links as one value, of [`LINK_ITEMS`] items each.
fn pack(links: &[Link]) -> Variant {
    list(links.iter().flat_map(Link::to_items).collect())
}

/// The reverse of [`pack`].
pub(super) fn unpack(list: &Variant) -> Vec<Link> {
    items(list)
        .chunks(LINK_ITEMS)
        .filter_map(Link::from_items)
        .collect()
}
