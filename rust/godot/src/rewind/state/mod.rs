//! The fields of one object, and what they were before.
//!
//! This file records them and takes the mirror back. [`restore`] makes the object equal to the mirror.
//!
//! It serves nodes and followed objects alike. Only a node has ties and switches.

mod restore;

use std::rc::Rc;

use ghost_core::rewind::{Tick, UndoLog};
use godot::prelude::*;

pub(super) use restore::Selection;

use super::context::Context;
use super::layout::{Access, Field, Layout, MOST_FIELD_WORDS, Pace, Storage};
use super::ties;
use super::values::{Identities, deep_copy, is_equal, is_same};
use crate::engine::gdext::getter_list::{ClassedObject, Places};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::variant_identity::{container_address, stored_type};

/// What a field was before a change.
enum Before {
    /// As many of these as its getter has.
    Words([u32; MOST_FIELD_WORDS]),
    Value(Variant),
}

/// An object's fields as they were at the latest tick, and what undoes each change of them.
pub(super) struct ObjectState {
    /// The layout from when the object was first read. It stays, even if the object is given
    /// another script.
    pub layout: Rc<Layout>,
    /// This does not keep the object alive. `References` does that for a counted object, and a node
    /// cannot be kept alive.
    object: ClassedObject,
    /// The mirror of the fields that getters read. Objects share it until one of them changes.
    words: Rc<[u32]>,
    /// The mirror of the other fields, which may be shared in the same way.
    values: Rc<[Variant]>,
    /// What each change replaced, with the number of its field.
    log: UndoLog<(u32, Before)>,
    /// Whether the mirror has metadata. An array in that can change without a call, as can a value
    /// that an animation sets, so it is then read on every tick.
    has_metadata: bool,
    /// Whether the object may differ from the mirror although it has not been called. That is so
    /// after the mirror has gone back or the node has been revived, until it is next read whole.
    is_doubted: bool,
    /// Whether it has been held still, and not yet been restored.
    is_held: bool,
    /// Whether the object's connections may differ from the mirror's.
    is_rewired: bool,
}

impl ObjectState {
    /// Reads all of `object`, which runs its script's getters. The context meets the containers and
    /// the objects that it holds.
    pub fn new(object: &Gd<Object>, layout: Rc<Layout>, context: &mut Context) -> Self {
        let mut state = Self {
            object: ClassedObject::new(object),
            words: Rc::default(),
            values: Rc::default(),
            log: UndoLog::default(),
            has_metadata: false,
            is_doubted: false,
            is_held: false,
            is_rewired: false,
            layout: layout.clone(),
        };
        state.read_words(&mut context.row);
        let mut usual = layout.usual_words.borrow_mut();
        if **usual != *context.row {
            *usual = context.row.as_slice().into();
        }
        state.words = usual.clone();
        // Reading the values runs scripts, which must not find this borrowed.
        drop(usual);
        let fields = layout.value_fields.iter().map(|it| &layout.fields[*it]);
        let read = |field| kept(field, state.read_value(field, &context.identities));
        state.values = fields.map(read).collect();
        // A script's variables hold containers by identity, and two objects with equal ones must
        // not come to share them.
        if layout.script.is_none() {
            let mut usual = layout.usual_values.borrow_mut();
            let mut pairs = usual.iter().zip(&*state.values);
            if usual.is_empty() || pairs.any(|(a, b)| !is_equal(a, b)) {
                *usual = state.values.clone();
            }
            state.values = usual.clone();
        }
        for index in 0..state.values.len() {
            state.follow_value(index, context);
        }
        // The script is followed too, for its static variables.
        context
            .met
            .extend(layout.script.as_ref().map(Gd::to_variant));
        state
    }

    /// Turns to the object that has taken the place of a freed one.
    pub fn rebind(&mut self, object: &Gd<Object>) {
        self.object = ClassedObject::new(object);
        (self.is_doubted, self.is_rewired) = (true, true);
    }

    /// The object, as a list of getters reads it.
    #[inline]
    pub fn classed(&self) -> &ClassedObject {
        &self.object
    }

    /// The object, for calls by name.
    pub fn object(&self) -> RawObject<Object> {
        RawObject::from_id(self.object.id())
    }

    /// Records what has changed, but for the connections. For most nodes it reads nothing.
    #[inline]
    pub fn record(&mut self, context: &mut Context) {
        if context.calls.reach(self.object.id()) {
            return self.record_whole(context);
        }
        if !self.layout.polled_places.is_empty() {
            let layout = self.layout.clone();
            self.record_words(&layout.polled_places[..], context);
        }
        for at in 0..self.layout.polled_values.len() {
            self.record_value(self.layout.polled_values[at], context);
        }
        if self.has_metadata {
            self.record_tie(&Access::Metadata, context);
        }
    }

    /// Records the connections that the node keeps, which may have changed.
    pub fn record_connections(&mut self, context: &mut Context) {
        self.record_tie(&Access::Connections, context);
    }

    /// Has the next restoring look at the connections, which may have changed since the latest tick.
    pub fn doubt_connections(&mut self) {
        self.is_rewired = true;
    }

    /// Makes the mirror that of `tick`, and returns whether a change was undone.
    pub fn go_back(&mut self, tick: Tick) -> bool {
        let mut has_undone = false;
        while let Some((_, (field, before))) = self.log.pop_after(tick) {
            has_undone = true;
            let field = &self.layout.fields[field as usize];
            self.is_rewired |= field.access == Access::Connections;
            // If the node had no metadata at that tick, the only harm is that it is read
            // needlessly.
            self.has_metadata |= field.access == Access::Metadata;
            match (field.storage, before) {
                (Storage::Words(place), Before::Words(words)) => {
                    let mirror =
                        &mut Rc::make_mut(&mut self.words)[self.layout.getters.words(place)];
                    mirror.copy_from_slice(&words[..mirror.len()]);
                }
                (Storage::Value(index), Before::Value(value)) => {
                    Rc::make_mut(&mut self.values)[index] = value
                }
                _ => unreachable!("a field is undone as it is stored"),
            }
        }
        self.is_doubted |= has_undone;
        has_undone
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        self.log.forget_before(oldest);
    }

    /// Adds to `references` the containers and the objects that the mirror holds, and the script.
    pub fn list_references(&self, references: &mut Vec<Variant>) {
        let fields = self
            .layout
            .value_fields
            .iter()
            .map(|field| &self.layout.fields[*field]);
        let held = fields
            .zip(&*self.values)
            .filter(|(field, value)| is_reference(field, value));
        references.extend(held.map(|(_, value)| value.clone()));
        references.extend(self.layout.script.as_ref().map(Gd::to_variant));
    }

    /// Adds to `owners` each freed object that is the `self` of a lambda in the mirror, whether a
    /// variable or a connection holds the lambda.
    pub fn list_lost_lambdas(&self, ids: &Identities, owners: &mut Vec<InstanceId>) {
        for (field, value) in self.layout.value_fields.iter().zip(&*self.values) {
            match self.layout.fields[*field].access {
                Access::Connections => owners.extend(ties::lost_selves(value)),
                _ => owners.extend(ids.lost_self(value)),
            }
        }
    }

    /// Makes `row` the results of all getters. False, with nothing read, if the object has been
    /// freed.
    #[inline]
    fn read_words(&self, row: &mut Vec<u32>) -> bool {
        let getters = &self.layout.getters;
        row.resize(getters.width(), 0);
        getters.read(&self.object, getters.places(), row)
    }

    /// Records every field of an object that has been called, but for connections that `Listeners`
    /// looks after.
    fn record_whole(&mut self, context: &mut Context) {
        self.is_doubted = false;
        self.record_words(self.layout.getters.places(), context);
        for index in 0..self.values.len() {
            if self.layout.value_field(index).pace != Pace::WhenRewired {
                self.record_value(index, context);
            }
        }
        // A script starts a timer or an animation and then awaits it, so this is the tick in which
        // a new `await` is to be found.
        if self.layout.keeps_time {
            context
                .awaits
                .look_at(self.object(), &self.layout, context.tick);
        }
    }

    /// Reads the getters at `places`, and logs those that have changed.
    fn record_words(&mut self, places: impl Places + Clone, context: &mut Context) {
        let (getters, row) = (&self.layout.getters, &mut context.row);
        // The row starts as the mirror, so that the getters which are not read count as unchanged.
        row.clear();
        row.extend_from_slice(&self.words);
        if !getters.read(&self.object, places.clone(), row) || **row == *self.words {
            return;
        }
        for place in places.each() {
            let words = getters.words(place);
            if row[words.clone()] != self.words[words.clone()] {
                let mut before = [0; MOST_FIELD_WORDS];
                before[..words.len()].copy_from_slice(&self.words[words]);
                let number = self.layout.word_fields[place];
                self.layout.fields[number].has_changed.set(true);
                self.log
                    .push(context.tick, (number as u32, Before::Words(before)));
            }
        }
        Rc::make_mut(&mut self.words).copy_from_slice(row);
    }

    /// Records one of a node's ties. It does nothing for an object that is no node, and so has
    /// none.
    fn record_tie(&mut self, tie: &Access, context: &mut Context) {
        if let Some(index) = self.layout.tie_index(tie) {
            self.record_value(index, context);
        }
    }

    /// Reads the field of the value at `index`, and logs it if it has changed.
    #[inline]
    fn record_value(&mut self, index: usize, context: &mut Context) {
        let number = self.layout.value_fields[index];
        let field = &self.layout.fields[number];
        let value = self.read_value(field, &context.identities);
        // A freed object reads as null, which is no change to record.
        if is_unchanged(field, &value, &self.values[index]) || !self.object().is_alive() {
            return;
        }
        field.has_changed.set(true);
        let before = std::mem::replace(
            &mut Rc::make_mut(&mut self.values)[index],
            kept(field, value),
        );
        self.log
            .push(context.tick, (number as u32, Before::Value(before)));
        self.follow_value(index, context);
    }

    /// Has the context follow what a value that is new in the mirror leads to.
    fn follow_value(&mut self, index: usize, context: &mut Context) {
        let (field, value) = (self.layout.value_field(index), &self.values[index]);
        match field.access {
            Access::Metadata => self.has_metadata = !value.is_nil(),
            Access::Connections => context.listeners.add_those_of(value),
            _ if is_reference(field, value) => context.met.push(value.clone()),
            _ => context.identities.note_lambda(value),
        }
    }

    /// The material that overrides one surface of a mesh. `None` if the mesh has lost that surface.
    fn surface_material(&self, surface: i64) -> Option<Variant> {
        let [get_count, get_material] = self.layout.surface_getters.as_ref()?;
        let count = get_count.call(&self.object, &[]).try_to::<i64>().ok()?;
        (surface < count).then(|| get_material.call(&self.object, &[&surface.to_variant()]))
    }

    /// A field's present value, or null if the object has been freed. It runs the script's getter,
    /// or its `_rewind_save()`.
    #[inline]
    fn read_value(&self, field: &Field, identities: &Identities) -> Variant {
        let whole = || self.object().to_gd();
        let value = match field.access {
            Access::Surface(number) => self.surface_material(number),
            Access::Groups => whole().map(|node| ties::read_groups(&node.cast())),
            Access::Metadata => whole().map(|node| ties::read_metadata(&node)),
            Access::Connections => {
                whole().map(|node| ties::read_connections(&node, &self.layout, identities))
            }
            Access::Saved => whole().map(|object| self.layout.saved_state.save(object)),
            _ => self.object().get(&field.name),
        };
        value.unwrap_or_default()
    }
}

/// What the mirror holds for `value`: a variable's very container, and a copy of any other's.
fn kept(field: &Field, value: Variant) -> Variant {
    match field.access {
        Access::Variable => value,
        _ => deep_copy(&value),
    }
}

/// Compares as [`kept`] keeps: a variable's container by identity, and any other by its contents.
#[inline]
fn is_unchanged(field: &Field, value: &Variant, mirror: &Variant) -> bool {
    match field.access {
        Access::Variable => is_same(value, mirror),
        _ => is_equal(value, mirror),
    }
}

/// Whether `value` has a history of its own among the references.
fn is_reference(field: &Field, value: &Variant) -> bool {
    stored_type(value) == VariantType::OBJECT
        || (field.access == Access::Variable && container_address(value).is_some())
}
