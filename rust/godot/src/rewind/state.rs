//! The properties and variables of one object, and what they were before.

use std::rc::Rc;

use ghost_core::rewind::{Splice, Tick, UndoLog};
use godot::classes::{CanvasItem, Timer};
use godot::prelude::*;

use super::context::Context;
use super::shape::{Access, LOAD_METHOD, MOST_SLOT_WORDS, SAVE_METHOD, Shape, Slot, Storage};
use super::ties;
use super::values::{Birth, Identities, assignable, deep_copy, is_equal, is_same, live_object};
use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::variant_identity::{container_address, stored_type};

/// Which slots are restored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    /// The properties of a node that has just been made, and has no script yet.
    Properties,
    /// The variables that lead to nodes. Setters need those, so they go before the other variables.
    NodeReferences,
    /// What shows while time runs backwards, of what has ever changed.
    BusyPicture,
    /// What shows while time runs backwards.
    Picture,
    /// All but the ties.
    All,
}

/// What a slot was before a change.
enum Before {
    Words([u32; MOST_SLOT_WORDS]),
    Value(Variant),
    /// A tile map is one array of bytes, of which little changes.
    Bytes(Splice<u8>),
}

/// An object's slots as they were at the latest tick, and what undoes each change of them.
pub(super) struct ObjectState {
    pub shape: Rc<Shape>,
    object: RawObject<Object>,
    classed: ClassedObject,
    /// The mirror of the slots that getters read. Objects share it until one of them changes.
    words: Rc<[u32]>,
    /// The mirror of the other slots.
    values: Box<[Variant]>,
    /// By the slot's number.
    log: UndoLog<(u32, Before)>,
}

impl ObjectState {
    /// Reads all of `object`.
    pub fn new(object: &Gd<Object>, shape: Rc<Shape>, context: &mut Context) -> Self {
        let mut state = Self {
            object: RawObject::new(object),
            classed: ClassedObject::new(object),
            words: Rc::default(),
            values: Box::default(),
            log: UndoLog::default(),
            shape: shape.clone(),
        };
        state.read_words(&mut context.row);
        let mut usual = shape.usual_words.borrow_mut();
        if **usual != *context.row {
            *usual = context.row.as_slice().into();
        }
        state.words = usual.clone();
        drop(usual);
        let slots = shape.value_slots.iter().map(|slot| &shape.slots[*slot]);
        let read = |slot| kept(slot, state.read_value(slot, &context.identities));
        state.values = slots.map(read).collect();
        state.list_references(&mut context.met);
        for value in &state.values {
            context.identities.note_lambda(value);
        }
        state
    }

    /// Turns to the object that has taken the place of a freed one.
    pub fn rebind(&mut self, object: &Gd<Object>) {
        (self.object, self.classed) = (RawObject::new(object), ClassedObject::new(object));
    }

    /// The object, as a list of getters reads it.
    #[inline]
    pub fn classed(&self) -> &ClassedObject {
        &self.classed
    }

    /// Records what has changed. `turn` spreads the reading of quiet slots over the ticks.
    #[inline]
    pub fn record(&mut self, turn: u32, context: &mut Context) {
        let is_due =
            |turns: u32| turns == 1 || turn.wrapping_add(context.tick).is_multiple_of(turns);
        let (properties, ties) = (is_due(context.turns.properties), is_due(context.turns.ties));
        let busy = self.shape.busy.borrow().clone();
        if properties {
            if self.read_words(&mut context.row) && *context.row != *self.words {
                self.record_words(self.shape.getters.places(), context);
            }
        } else if !busy.places.is_empty() {
            let getters = &self.shape.getters;
            context
                .row
                .resize(context.row.len().max(getters.width()), 0);
            let differs = |row: &[u32], place: &usize| {
                getters
                    .words(*place)
                    .any(|word| row[word] != self.words[word])
            };
            if getters.read(&self.classed, &busy.places[..], &mut context.row)
                && busy.places.iter().any(|place| differs(&context.row, place))
            {
                self.record_words(busy.places.iter().copied(), context);
            }
        }
        if properties || ties {
            for index in 0..self.values.len() {
                let slot = &self.shape.slots[self.shape.value_slots[index]];
                if slot.is_busy.get()
                    || if slot.access.is_tie() {
                        ties
                    } else {
                        properties
                    }
                {
                    self.record_value(index, context);
                }
            }
        } else {
            for index in &busy.values {
                self.record_value(*index, context);
            }
        }
    }

    /// Makes the mirror that of `tick`, and returns whether a change was undone.
    pub fn go_back(&mut self, tick: Tick) -> bool {
        let mut has_undone = false;
        while let Some((_, (slot, before))) = self.log.pop_after(tick) {
            has_undone = true;
            match (self.shape.slots[slot as usize].storage, before) {
                (Storage::Words(place), Before::Words(words)) => {
                    let mirror =
                        &mut Rc::make_mut(&mut self.words)[self.shape.getters.words(place)];
                    mirror.copy_from_slice(&words[..mirror.len()]);
                }
                (Storage::Value(index), Before::Value(value)) => self.values[index] = value,
                (Storage::Value(index), Before::Bytes(splice)) => {
                    let mut bytes = self.values[index].to::<PackedByteArray>().to_vec();
                    splice.undo(&mut bytes);
                    self.values[index] = PackedByteArray::from(bytes).to_variant();
                }
                _ => unreachable!("a slot is undone as it is stored"),
            }
        }
        has_undone
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        self.log.forget_before(oldest);
    }

    /// Adds the containers and the objects that the mirror holds.
    pub fn list_references(&self, references: &mut Vec<Variant>) {
        let slots = self
            .shape
            .value_slots
            .iter()
            .map(|slot| &self.shape.slots[*slot]);
        let held = slots
            .zip(&self.values)
            .filter(|(slot, value)| is_reference(slot, value));
        references.extend(held.map(|(_, value)| value.clone()));
        references.extend(self.shape.script.as_ref().map(Gd::to_variant));
    }

    /// The objects whose lambdas the mirror holds, and which have been freed.
    pub fn list_lost_lambdas(&self, ids: &Identities, owners: &mut Vec<InstanceId>) {
        for (slot, value) in self.shape.value_slots.iter().zip(&self.values) {
            match self.shape.slots[*slot].access {
                Access::Connections => owners.extend(ties::lost_selves(value)),
                _ => owners.extend(ids.lost_self(value)),
            }
        }
    }

    /// Sets the slots that differ from the mirror. Returns whether a script may have run.
    pub fn restore(&mut self, selection: Selection, context: &mut Context) -> bool {
        let shape = self.shape.clone();
        let (mut has_row, mut has_run_script) = (false, false);
        for slot in shape.slots.iter().filter(|slot| selection.has(slot)) {
            let wanted = match slot.storage {
                Storage::Words(place) => {
                    // A setter may change other properties, so each is followed by a new reading.
                    if !has_row && !self.read_words(&mut context.row) {
                        break;
                    }
                    has_row = true;
                    let words = shape.getters.words(place);
                    if context.row[words.clone()] == self.words[words] {
                        continue;
                    }
                    shape.getters.value(place, &self.words)
                }
                Storage::Value(index) => {
                    let mirror = &self.values[index];
                    if selection == Selection::NodeReferences && !may_lead_to_node(mirror, context)
                    {
                        continue;
                    }
                    // A new node lacks what has a slash in its name, such as a bone, until that is set.
                    let is_new = selection == Selection::Properties && slot.name.contains("/");
                    let wanted = if is_new {
                        Some(context.identities.resolve_copy(mirror)).filter(|it| !it.is_nil())
                    } else {
                        self.value_to_set(slot, index, &mut context.identities)
                    };
                    let Some(wanted) = wanted else {
                        continue;
                    };
                    wanted
                }
            };
            self.write(slot, &wanted);
            has_row = false;
            has_run_script |= matches!(slot.access, Access::Variable | Access::Saved);
        }
        // What a script draws depends on its variables.
        if has_run_script
            && let Ok(mut item) = Gd::<CanvasItem>::try_from_instance_id(self.object.id())
        {
            item.queue_redraw();
        }
        has_run_script
    }

    /// Restores the groups, the metadata and the connections of a tick that ended at `end`.
    pub fn restore_ties(&mut self, end: Birth, context: &mut Context) {
        let Ok(mut node) = Gd::<Node>::try_from_instance_id(self.object.id()) else {
            return;
        };
        for (slot, mirror) in self.shape.value_slots.iter().zip(&mut self.values) {
            match self.shape.slots[*slot].access {
                Access::Groups => ties::restore_groups(&mut node, mirror),
                Access::Metadata => ties::restore_metadata(&mut node, mirror, &context.identities),
                Access::Connections => {
                    ties::restore_connections(&node, &self.shape, mirror, end, context);
                }
                _ => {}
            }
        }
    }

    /// Stops what would move the object on while time runs backwards. [`Selection::All`] undoes that.
    pub fn hold(&self, row: &mut Vec<u32>) {
        if !self.read_words(row) {
            return;
        }
        for slot in &self.shape.slots {
            if let (Some(held), Storage::Words(place)) = (slot.held, slot.storage)
                && row[self.shape.getters.words(place)] != [u32::from(held)]
            {
                self.write(slot, &held.to_variant());
            }
        }
    }

    /// Makes `row` the results of all getters, unless the object has been freed.
    #[inline]
    fn read_words(&self, row: &mut Vec<u32>) -> bool {
        let getters = &self.shape.getters;
        row.resize(getters.width(), 0);
        getters.read(&self.classed, getters.places(), row)
    }

    /// Logs those of `places` in which the context's row differs from the mirror.
    fn record_words(&mut self, places: impl Iterator<Item = usize>, context: &mut Context) {
        for place in places {
            let words = self.shape.getters.words(place);
            if context.row[words.clone()] != self.words[words.clone()] {
                let mut before = [0; MOST_SLOT_WORDS];
                before[..words.len()].copy_from_slice(&self.words[words.clone()]);
                Rc::make_mut(&mut self.words)[words.clone()].copy_from_slice(&context.row[words]);
                self.log_change(self.shape.word_slots[place], Before::Words(before), context);
            }
        }
    }

    /// Reads the slot of the value at `index`, and logs it if it has changed.
    #[inline]
    fn record_value(&mut self, index: usize, context: &mut Context) {
        let number = self.shape.value_slots[index];
        let slot = &self.shape.slots[number];
        let value = self.read_value(slot, &context.identities);
        // A freed object reads as null, which is no change to record.
        if is_unchanged(slot, &value, &self.values[index]) || !self.object.is_alive() {
            return;
        }
        context.identities.note_lambda(&value);
        if is_reference(slot, &value) {
            context.met.push(value.clone());
        }
        let before = std::mem::replace(&mut self.values[index], kept(slot, value));
        let bytes_of = |value: &Variant| {
            let is_bytes = stored_type(value) == VariantType::PACKED_BYTE_ARRAY;
            (is_bytes && slot.access == Access::Property).then(|| value.to::<PackedByteArray>())
        };
        let splice = (bytes_of(&before).zip(bytes_of(&self.values[index])))
            .and_then(|(old, new)| Splice::between(old.as_slice(), new.as_slice(), u8::eq));
        let before = splice.map_or(Before::Value(before), Before::Bytes);
        self.log_change(number, before, context);
    }

    /// Logs a change of the slot with this `number`, which is read on every tick from then on. If it
    /// was read only in turns, the change may be dated too late, and that is noted.
    fn log_change(&mut self, number: usize, before: Before, context: &mut Context) {
        self.log.push(context.tick, (number as u32, before));
        let slot = &self.shape.slots[number];
        if slot.is_busy.get() {
            return;
        }
        self.shape.make_busy(slot);
        let turns = match slot.access.is_tie() {
            true => context.turns.ties,
            false => context.turns.properties,
        };
        if turns > 1 {
            let holder = self
                .object
                .to_gd()
                .map(|it| it.to_string())
                .unwrap_or_default();
            let what = format!("\"{}\" of {holder}", slot.name);
            context
                .notices
                .note_late_change(context.tick, turns - 1, what);
        }
    }

    /// A slot's present value, or null if the object has been freed.
    #[inline]
    fn read_value(&self, slot: &Slot, identities: &Identities) -> Variant {
        if matches!(slot.access, Access::Property | Access::Variable) {
            return self.object.get(&slot.name).unwrap_or_default();
        }
        let Some(mut object) = self.object.to_gd() else {
            return Variant::nil();
        };
        match slot.access {
            Access::Groups => ties::read_groups(&object.cast()),
            Access::Metadata => ties::read_metadata(&object),
            Access::Connections => ties::read_connections(&object, &self.shape, identities),
            _ => object.call(SAVE_METHOD, &[]),
        }
    }

    /// What a slot has to be set to, unless it has that value.
    fn value_to_set(&mut self, slot: &Slot, index: usize, ids: &mut Identities) -> Option<Variant> {
        let present = self.read_value(slot, ids);
        let mirror = &mut self.values[index];
        if slot.access != Access::Variable {
            if is_equal(&present, mirror) {
                return None;
            }
            let wanted = ids.resolve_copy(mirror);
            *mirror = deep_copy(&wanted);
            return (!is_equal(&present, &wanted)).then(|| assignable(wanted));
        }
        // A revived node's script has made its lambdas anew.
        let has_new_lambda =
            ids.lost_self(mirror).is_some() && present.booleanize() && !is_same(&present, mirror);
        if has_new_lambda {
            ids.note_lambda(&present);
        }
        *mirror = if has_new_lambda {
            present.clone()
        } else {
            ids.resolve(mirror)
        };
        let wanted = (!is_same(&present, mirror)).then(|| assignable(mirror.clone()))?;
        (!is_same(&present, &wanted)).then_some(wanted)
    }

    /// Going back is no event in the game, so a node emits nothing. The exception is its visibility,
    /// which containers listen for. A resource does emit, since that is how its users learn of it.
    fn write(&self, slot: &Slot, value: &Variant) {
        let Some(mut object) = self.object.to_gd() else {
            return;
        };
        let is_heard = slot.access == Access::Property
            && (!self.shape.class.is("Node") || slot.name == "visible");
        let was_blocking = object.is_blocking_signals();
        object.set_block_signals(was_blocking || !is_heard);
        match &slot.access {
            Access::Switch(setter) => _ = object.call(setter, std::slice::from_ref(value)),
            Access::TimeLeft => set_time_left(object.clone().cast(), value.to()),
            Access::PlayingSpeed => set_playing_speed(&mut object, value.to()),
            Access::Saved => _ = object.call(LOAD_METHOD, std::slice::from_ref(value)),
            _ => _ = self.object.set(&slot.name, value),
        }
        if object.is_instance_valid() {
            // Tiles would otherwise collide as before until the end of the frame.
            if slot.name == "tile_map_data" && object.has_method("update_internals") {
                object.call("update_internals", &[]);
            }
            object.set_block_signals(was_blocking);
        }
    }
}

impl Selection {
    /// Whether `slot` is among those to restore.
    #[inline]
    fn has(self, slot: &Slot) -> bool {
        let shows = || {
            matches!(
                slot.access,
                Access::Property | Access::Variable | Access::Saved
            ) && slot.held.is_none()
        };
        match self {
            Self::Properties => slot.access == Access::Property,
            Self::NodeReferences => slot.access == Access::Variable,
            Self::BusyPicture => slot.is_busy.get() && shows(),
            Self::Picture => shows(),
            Self::All => !slot.access.is_tie(),
        }
    }
}

/// What the mirror holds for `value`: a variable's very container, and a copy of any other's.
fn kept(slot: &Slot, value: Variant) -> Variant {
    match slot.access {
        Access::Variable => value,
        _ => deep_copy(&value),
    }
}

/// Compares as [`kept`] keeps: a variable's container by identity, and any other by its contents.
#[inline]
fn is_unchanged(slot: &Slot, value: &Variant, mirror: &Variant) -> bool {
    match slot.access {
        Access::Variable => is_same(value, mirror),
        _ => is_equal(value, mirror),
    }
}

/// Whether `value` has a history of its own among the references.
fn is_reference(slot: &Slot, value: &Variant) -> bool {
    stored_type(value) == VariantType::OBJECT
        || (slot.access == Access::Variable && container_address(value).is_some())
}

/// Any container may, since its items are not looked at.
fn may_lead_to_node(value: &Variant, context: &Context) -> bool {
    let object = live_object(&context.identities.resolve(value));
    container_address(value).is_some() || object.is_some_and(|it| it.is_class("Node"))
}

/// Starts a timer with so many seconds left, or stops it.
fn set_time_left(mut timer: Gd<Timer>, seconds: f64) {
    if seconds > 0.0 && timer.is_inside_tree() {
        // `start()` also makes its argument the wait time.
        let wait_time = timer.get_wait_time();
        timer.start_ex().time_sec(seconds).done();
        timer.set_wait_time(wait_time);
    } else {
        timer.stop();
    }
}

/// `speed` includes the sprite's `speed_scale`, and is 0 for one that is not playing.
fn set_playing_speed(sprite: &mut Gd<Object>, speed: f64) {
    if speed == 0.0 {
        sprite.call("pause", &[]);
    } else {
        let scale = sprite.get("speed_scale").try_to().unwrap_or(1.0);
        let own_speed = if scale == 0.0 { 1.0 } else { speed / scale };
        sprite.call("play", vslice![StringName::default(), own_speed]);
    }
}
