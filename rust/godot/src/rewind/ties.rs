//! A node's groups, metadata and signal connections. Each is read as one value, or as null if it has none.

use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::context::Context;
use super::shape::{KEEPS_TIME, Shape};
use super::values::{Birth, Identities, deep_copy, is_equal, is_lambda, items_of, unbound_count};
use crate::engine::misuse::describe;

/// The engine's own groups, and ours, start with an underscore.
pub(super) fn read_groups(node: &Gd<Node>) -> Variant {
    let groups = node.get_groups();
    let games = groups.iter_shared().filter(|group| !group.begins_with("_"));
    list(games.map(|group| group.to_variant()).collect())
}

/// Joins and leaves groups to match `mirror`, which is then read anew.
pub(super) fn restore_groups(node: &mut Gd<Node>, mirror: &mut Variant) {
    let present = read_groups(node);
    if is_equal(&present, mirror) {
        return;
    }
    let (present, wanted) = (items(&present), items(mirror));
    for group in present.iter().filter(|group| !wanted.contains(group)) {
        node.remove_from_group(&group.to::<StringName>());
    }
    for group in &wanted {
        node.add_to_group(&group.to::<StringName>());
    }
    *mirror = read_groups(node);
}

/// Each name, and then its value.
pub(super) fn read_metadata(object: &Gd<Object>) -> Variant {
    let names = object.get_meta_list();
    let pairs = names
        .iter_shared()
        .map(|name| [name.to_variant(), object.get_meta(&name)]);
    list(pairs.flatten().collect())
}

/// Gives the node the metadata of `mirror`, with revived nodes in place of freed ones.
pub(super) fn restore_metadata(node: &mut Gd<Node>, mirror: &mut Variant, identities: &Identities) {
    let wanted = identities.resolve_copy(mirror);
    if !is_equal(&read_metadata(&node.clone().upcast()), &wanted) {
        for name in node.get_meta_list().iter_shared() {
            node.remove_meta(&name);
        }
        for pair in items(&deep_copy(&wanted)).chunks(2) {
            node.set_meta(&pair[0].to::<StringName>(), &pair[1]);
        }
    }
    *mirror = wanted;
}

/// How many items a connection takes in a list.
const LINK_ITEMS: usize = 4;

/// One connection of a signal.
#[derive(Debug, Clone)]
pub(super) struct Link {
    pub signal: Signal,
    pub callable: Callable,
    /// Its `ConnectFlags`.
    flags: u64,
    /// The callable's object when the connection was read.
    listener: Option<InstanceId>,
}

/// Who made a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LinkMaker {
    /// A scene or a script.
    Game,
    /// An `await`.
    Await,
    /// The engine or an extension, for its own needs. Those are made again as they are needed.
    Engine,
}

impl Link {
    /// The connections of one of `object`'s signals.
    pub fn all_of(object: &Gd<Object>, signal: &StringName) -> Vec<Self> {
        if !object.has_connections(signal) {
            return Vec::new();
        }
        let listed = object.get_signal_connection_list(signal);
        listed.iter_shared().filter_map(Self::listed).collect()
    }

    /// The engine does not say, so it is told from the kind of the callable and from its text.
    fn maker(&self) -> LinkMaker {
        if !self.callable.is_custom() || is_lambda(&self.callable) {
            return LinkMaker::Game;
        }
        // Asking the engine's own callables for their method is an error in an exported game.
        let text = self.callable.to_string();
        if text.starts_with("GDScriptFunctionState") {
            return LinkMaker::Await;
        }
        // A method of a built-in value, such as an array's `append`.
        if text.ends_with("(Callable)") {
            return LinkMaker::Game;
        }
        let has_arguments =
            self.callable.get_bound_arguments_count() > 0 || unbound_count(&self.callable) > 0;
        let method = text.rsplit("::").next().unwrap_or_default();
        if has_arguments
            && self
                .callable
                .object()
                .is_some_and(|it| it.has_method(method))
        {
            LinkMaker::Game
        } else {
            LinkMaker::Engine
        }
    }

    /// Does nothing if it is connected, or if an end of it has been freed.
    pub fn connect(&self) {
        if self.has_source()
            && !self.is_lost()
            && self.callable.is_valid()
            && !self.signal.is_connected(&self.callable)
        {
            (self.signal).connect_flags(&self.callable, ConnectFlags::from_ord(self.flags));
        }
    }

    /// Does nothing if it is not connected, or its source or its lambda's `self` has been freed.
    pub fn disconnect(&self) {
        if self.has_source() && !self.is_lost() && self.signal.is_connected(&self.callable) {
            self.signal.disconnect(&self.callable);
        }
    }

    /// Whether its callable is a lambda whose `self` has been freed.
    fn is_lost(&self) -> bool {
        self.listener.is_some_and(|id| !id.lookup_validity()) && is_lambda(&self.callable)
    }

    /// Whether the object that has the signal is alive.
    fn has_source(&self) -> bool {
        self.signal
            .object_id()
            .is_some_and(InstanceId::lookup_validity)
    }

    /// Reads an entry of one of the engine's lists of connections.
    fn listed(entry: VarDictionary) -> Option<Self> {
        let keys = ["signal", "callable", "flags", "listener"];
        let mut link = Self::from_items(&keys.map(|key| entry.get_or_nil(key)))?;
        link.listener = link.callable.object_id();
        Some(link)
    }

    /// The reverse of [`to_items`](Self::to_items).
    fn from_items(items: &[Variant]) -> Option<Self> {
        Some(Self {
            signal: items[0].try_to().ok()?,
            callable: items[1].try_to().ok()?,
            flags: items[2].try_to::<i64>().ok()?.cast_unsigned(),
            listener: items[3].try_to().ok(),
        })
    }

    fn to_items(&self) -> [Variant; LINK_ITEMS] {
        let flags = self.flags.cast_signed();
        [
            self.signal.to_variant(),
            self.callable.to_variant(),
            flags.to_variant(),
            self.listener.map(|id| id.to_variant()).unwrap_or_default(),
        ]
    }
}

/// The connections that are this node's to keep, as one list.
pub(super) fn read_connections(object: &Gd<Object>, shape: &Shape, ids: &Identities) -> Variant {
    pack(&own_links(object, shape, ids).0)
}

/// The freed objects whose lambdas are in what [`read_connections`] gave.
pub(super) fn lost_selves(connections: &Variant) -> impl Iterator<Item = InstanceId> {
    unpack(connections)
        .into_iter()
        .filter(Link::is_lost)
        .filter_map(|link| link.listener)
}

/// Makes and breaks connections to be as in a tick that ended at `end`.
pub(super) fn restore_connections(
    node: &Gd<Node>,
    shape: &Shape,
    mirror: &mut Variant,
    end: Birth,
    context: &mut Context,
) {
    let object = node.clone().upcast();
    let (present, awaits) = own_links(&object, shape, &context.identities);
    for link in awaits {
        end_await(node, shape, &link, end, context);
    }
    if is_equal(&pack(&present), mirror) {
        return;
    }
    let wanted = unpack(&context.identities.resolve_copy(mirror));
    // A lambda that `_ready` has made anew stands for the lost one.
    let stands_for = |link: &Link, wanted: &Link| {
        link.signal == wanted.signal
            && (link.callable == wanted.callable || (wanted.is_lost() && is_lambda(&link.callable)))
    };
    for link in &present {
        // Whoever listens from outside lives in the present.
        let is_tracked = link
            .listener
            .is_some_and(|id| context.identities.key_of(id).is_some());
        if is_tracked && !wanted.iter().any(|wanted| stands_for(link, wanted)) {
            link.disconnect();
        }
    }
    for link in &wanted {
        link.connect();
        if link.is_lost() && link.has_source() && !present.iter().any(|it| stands_for(it, link)) {
            context.notices.give("lambda", || {
                format!(
                    "the signal {} was connected to a lambda of a node that has been freed and brought \
                     back, and is not any more. Connect a method instead.",
                    link.signal
                )
            });
        }
    }
    *mirror = read_connections(&object, shape, &context.identities);
}

/// Nothing tells whose function is waiting. A timer or an animation is waited for by its own scene, so
/// a wait for one that began in the abandoned future is dropped. Any other may be an outsider's.
fn end_await(node: &Gd<Node>, shape: &Shape, link: &Link, end: Birth, context: &mut Context) {
    if link.listener.is_none_or(|id| Birth::of(id) < end) {
        return;
    }
    if KEEPS_TIME.iter().any(|class| shape.class.is(class)) {
        return link.disconnect();
    }
    context.notices.give("await", || {
        format!(
            "a function that began to await \"{}\" of {} in the abandoned future goes on waiting, \
             since an await cannot be taken back. Connect a method to the signal instead.",
            link.signal.name(),
            describe(node)
        )
    });
}

/// The game's connections that a node keeps, and the awaits of its signals. Of two tracked nodes the
/// younger keeps those between them, because all of a node is read in the tick in which it enters.
fn own_links(object: &Gd<Object>, shape: &Shape, ids: &Identities) -> (Vec<Link>, Vec<Link>) {
    let own_key = ids.key_of(object.instance_id());
    let key_of = |id: Option<InstanceId>| ids.key_of(id?);
    let mut links: Vec<_> = shape
        .signals
        .iter()
        .flat_map(|it| Link::all_of(object, it))
        .collect();
    links.retain(|link| key_of(link.listener) <= own_key);
    let incoming = object.get_incoming_connections();
    let incoming = incoming.iter_shared().filter_map(Link::listed);
    links.extend(incoming.filter(|link| key_of(link.signal.object_id()) < own_key));
    let (mut games, mut awaits) = (Vec::new(), Vec::new());
    for link in links {
        match link.maker() {
            LinkMaker::Game => games.push(link),
            LinkMaker::Await => awaits.push(link),
            LinkMaker::Engine => {}
        }
    }
    (games, awaits)
}

/// The links as one value, of [`LINK_ITEMS`] items each.
fn pack(links: &[Link]) -> Variant {
    list(links.iter().flat_map(Link::to_items).collect())
}

fn unpack(list: &Variant) -> Vec<Link> {
    items(list)
        .chunks(LINK_ITEMS)
        .filter_map(Link::from_items)
        .collect()
}

/// An array, or null in place of an empty one.
fn list(items: Vec<Variant>) -> Variant {
    if items.is_empty() {
        return Variant::nil();
    }
    VarArray::from(&items[..]).to_variant()
}

/// The reverse of [`list`].
fn items(list: &Variant) -> Vec<Variant> {
    if list.is_nil() {
        return Vec::new();
    }
    items_of(list)
}
