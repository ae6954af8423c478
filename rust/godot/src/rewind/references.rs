//! The arrays, dictionaries and objects that the tracked nodes lead to.
//!
//! Each is followed once, however many hold it, and is restored in place. So what was shared is
//! shared again, and a cycle needs no care. The history keeps each alive for as long as it may be needed.
//!
//! Nothing tells when a container changes, so each that is in use is compared with a copy on every
//! tick. Nothing tells when the game lets go of one either. That is found out as a garbage
//! collector would, by marking from the nodes now and then. One that is not reached is no longer
//! read, and is dropped when no tick is kept at which it was in use.

use std::collections::HashMap;

use ghost_core::rewind::{Splice, Tick, UndoLog};
use godot::prelude::*;

use super::context::Context;
use super::packed::{self, PackedHistory};
use super::state::{ObjectState, Selection};
use super::values::{Identities, fill, is_same, items_of, live_object};
use crate::engine::gdext::call_watch::note_call;
use crate::engine::gdext::variant_identity::{container_address, stored_type};
use crate::scene::ClassInfo;

/// What makes a container or an object the very same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Address {
    /// Where the engine keeps its contents.
    Container(usize),
    Object(InstanceId),
}

/// The history of an array or a dictionary.
///
/// Containers and objects among the items go by identity, and have histories of their own.
struct Items {
    /// A shallow copy, which the engine compares far quicker than we can read the items.
    copy: Variant,
    /// The [`order_of`] that copy, which comparing two dictionaries leaves out.
    order: Option<AnyArray>,
    /// The mirror. For a dictionary it has each key and then its value.
    items: Vec<Variant>,
    /// What undoes each change of `items`.
    log: UndoLog<Splice<Variant>>,
}

/// The history of what is in a referent.
enum Contents {
    Items(Items),
    Packed(Box<dyn PackedHistory>),
    /// A resource, a random number generator, or an object that has a script and is no node.
    Object(ObjectState),
    /// It has no history. It is a constant or a node that is not tracked, or the engine keeps its
    /// state out of sight.
    Unread,
}

/// One container or object that is followed.
struct Referent {
    address: Address,
    /// Holding it keeps a container or a counted object alive, and so keeps its address its own.
    value: Variant,
    contents: Contents,
    /// The tick at which it was found that nothing leads to it any more. `None` while it is in use.
    lost_at: Option<Tick>,
    /// Whether its mirror has gone back since it was last restored.
    is_stale: bool,
}

/// All containers and objects that are followed. They are kept in the order in which they were met,
/// and not in that of their addresses, so that a replay restores them in the same order.
#[derive(Default)]
pub(super) struct References {
    /// Those that are out of use stay until no tick is kept at which they were in use.
    referents: Vec<Referent>,
    /// Where each is in `referents`.
    places: HashMap<Address, usize>,
}

impl References {
    /// Records what has changed in those that are in use, and follows what the context has met.
    pub fn record(&mut self, context: &mut Context) {
        for referent in &mut self.referents {
            if referent.lost_at.is_none() {
                referent.record(context);
            }
        }
        self.follow(context, |referent, context| {
            // It may have been called while it was out of use.
            if let Address::Object(id) = referent.address {
                note_call(id);
            }
            referent.record(context);
        });
    }

    /// Finds out which are in use. The context must have met all that the nodes' mirrors hold.
    ///
    /// All are marked as lost, and following takes the mark off those that it reaches.
    pub fn find_used(&mut self, context: &mut Context) {
        for referent in &mut self.referents {
            referent.lost_at.get_or_insert(context.tick);
        }
        self.follow(context, |_, _| {});
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        let count = self.referents.len();
        self.referents
            .retain(|it| it.lost_at.is_none_or(|lost| lost > oldest));
        // Dropping has shifted the places.
        if self.referents.len() < count {
            self.places.clear();
            let addresses = self.referents.iter().map(|it| it.address);
            self.places.extend(addresses.zip(0..));
        }
        for referent in &mut self.referents {
            match &mut referent.contents {
                Contents::Items(items) => items.log.forget_before(oldest),
                Contents::Packed(history) => history.forget_before(oldest),
                Contents::Object(state) => state.forget_before(oldest),
                Contents::Unread => {}
            }
        }
    }

    /// Makes the mirrors those of `tick`.
    pub fn go_back(&mut self, tick: Tick) {
        for referent in &mut self.referents {
            // The numbers of the abandoned ticks will be used again.
            referent.lost_at = referent.lost_at.map(|lost| lost.min(tick));
            // One that is out of use has not been read, and may have been called meanwhile.
            if let (Some(_), Address::Object(id)) = (referent.lost_at, referent.address) {
                note_call(id);
            }
            match &mut referent.contents {
                Contents::Items(items) => {
                    while let Some((_, splice)) = items.log.pop_after(tick) {
                        splice.undo(&mut items.items);
                        referent.is_stale = true;
                    }
                }
                Contents::Packed(history) => referent.is_stale |= history.go_back(tick),
                Contents::Object(state) => referent.is_stale |= state.go_back(tick),
                Contents::Unread => {}
            }
        }
    }

    /// Makes them equal to their mirrors: all that are in use for [`Selection::All`], and else those
    /// that have gone back. Returns whether a script may have run.
    pub fn restore(&mut self, selection: Selection, context: &mut Context) -> bool {
        let mut has_run_script = false;
        for referent in &mut self.referents {
            let is_stale = std::mem::take(&mut referent.is_stale);
            if !(is_stale || (selection == Selection::All && referent.lost_at.is_none())) {
                continue;
            }
            match &mut referent.contents {
                Contents::Items(items) => items.restore(&referent.value, &context.identities),
                Contents::Packed(history) => history.restore(&referent.value),
                Contents::Object(state) => has_run_script |= state.restore(selection, context),
                Contents::Unread => {}
            }
        }
        has_run_script
    }

    /// Takes up each value that the context has met, and all that it leads to. `resume` is given those
    /// that were known but out of use.
    fn follow(&mut self, context: &mut Context, resume: impl Fn(&mut Referent, &mut Context)) {
        while let Some(value) = context.met.pop() {
            let Some(address) = address_of(&value) else {
                continue;
            };
            if let Some(place) = self.places.get(&address) {
                let referent = &mut self.referents[*place];
                if referent.lost_at.take().is_some() {
                    resume(referent, context);
                    referent.list_references(&mut context.met);
                }
            } else if !matches!(address, Address::Object(id) if context.identities.serial_of(id).is_some())
            {
                self.places.insert(address, self.referents.len());
                self.referents.push(Referent {
                    address,
                    contents: Contents::read(&value, context),
                    value,
                    lost_at: None,
                    is_stale: false,
                });
            }
        }
    }
}

impl Referent {
    /// Logs what has changed in it, and has the context meet what it has come to hold.
    #[inline]
    fn record(&mut self, context: &mut Context) {
        match &mut self.contents {
            Contents::Items(items) => items.record(&self.value, context),
            Contents::Packed(history) => history.record(&self.value, context.tick),
            Contents::Object(state) => state.record(context),
            Contents::Unread => {}
        }
    }

    /// Adds the containers and the objects that the mirror holds.
    fn list_references(&self, references: &mut Vec<Variant>) {
        match &self.contents {
            Contents::Items(items) => list_held(&items.items, references),
            Contents::Object(state) => state.list_references(references),
            _ => {}
        }
    }
}

impl Contents {
    /// Starts the history of a value that has been met for the first time.
    fn read(value: &Variant, context: &mut Context) -> Self {
        if let Some(history) = packed::history_of(value) {
            return Self::Packed(history);
        }
        if container_address(value).is_some() {
            // A constant, which cannot change.
            if value.call("is_read_only", &[]).booleanize() {
                return Self::Unread;
            }
            return Self::Items(Items::new(value, context));
        }
        let Some(object) = live_object(value) else {
            return Self::Unread;
        };
        // A node that is not tracked stays in the present.
        let class = ClassInfo::of(&object);
        let is_data = class.is("Resource") || class.is("RandomNumberGenerator");
        if class.is("Node") || !(is_data || object.get("script").booleanize()) {
            return Self::Unread;
        }
        let layout = context.layouts.of(&object, &class);
        if layout.script.is_some() {
            context.listeners.add_followed(object.instance_id());
        }
        Self::Object(ObjectState::new(&object, layout, context))
    }
}

impl Items {
    /// Reads `container`. The context meets the containers and the objects among its items.
    fn new(container: &Variant, context: &mut Context) -> Self {
        let items = items_of(container);
        list_held(&items, &mut context.met);
        Self {
            copy: container.call("duplicate", &[]),
            order: order_of(container),
            items,
            log: UndoLog::default(),
        }
    }

    /// Logs how the items differ from the mirror's.
    fn record(&mut self, container: &Variant, context: &mut Context) {
        // The engine compares nested containers by identity first, so this is quick for what has not
        // changed.
        if *container == self.copy && (self.order.is_none() || order_of(container) == self.order) {
            return;
        }
        let present = Self::new(container, context);
        if let Some(splice) = Splice::between(&self.items, &present.items, is_same) {
            self.log.push(context.tick, splice);
        }
        (self.copy, self.order, self.items) = (present.copy, present.order, present.items);
    }

    /// Gives `container` the mirror's items in place, so that all who hold it see them.
    fn restore(&mut self, container: &Variant, identities: &Identities) {
        // The mirror itself takes the revived nodes, so that the next tick does not see a change.
        for item in &mut self.items {
            *item = identities.resolve(item);
        }
        let present = items_of(container);
        let is_as_wanted = present.len() == self.items.len()
            && present.iter().zip(&self.items).all(|(a, b)| is_same(a, b));
        if !is_as_wanted && !container.call("is_read_only", &[]).booleanize() {
            fill(container, self.items.iter().cloned());
        }
        (self.copy, self.order) = (container.call("duplicate", &[]), order_of(container));
    }
}

/// The keys of a dictionary. `None` for an array, and for fewer than two keys.
fn order_of(container: &Variant) -> Option<AnyArray> {
    if stored_type(container) != VariantType::DICTIONARY {
        return None;
    }
    let dictionary = container.to::<AnyDictionary>();
    (dictionary.len() > 1).then(|| dictionary.keys_array())
}

/// Adds those of `items` that are containers or objects.
fn list_held(items: &[Variant], references: &mut Vec<Variant>) {
    references.extend(items.iter().filter(|it| address_of(it).is_some()).cloned());
}

/// `None` for a value that is neither a container nor an object.
#[inline]
fn address_of(value: &Variant) -> Option<Address> {
    if stored_type(value) == VariantType::OBJECT {
        return value.object_id_unchecked().map(Address::Object);
    }
    container_address(value).map(Address::Container)
}
