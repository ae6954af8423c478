//! Making an object equal to its mirror, and holding it still meanwhile.
//!
//! Only what differs is set, since a setter may be slow, or be the game's.
//!
//! A script's setter does run, and may change other fields or add nodes. The callers make up for
//! that: they restore a second time, and remove the nodes that have appeared.

use std::rc::Rc;

use godot::classes::{CanvasItem, Timer};
use godot::prelude::*;

use super::ObjectState;
use crate::engine::gdext::call_watch::without_noting;
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::variant_identity::container_address;
use crate::rewind::context::Context;
use crate::rewind::layout::{Access, Field, Layout, Pace, Storage};
use crate::rewind::ties;
use crate::rewind::values::{
    Birth, Identities, assignable, deep_copy, is_equal, is_same, live_object,
};

/// Which fields are restored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::rewind) enum Selection {
    /// The properties of a node that has just been made, and has no script yet.
    Properties,
    /// The variables that lead to nodes. Setters need those, so they go before the other variables.
    NodeReferences,
    /// As `Picture`, but only the fields that have ever changed in an object of the layout.
    ChangedPicture,
    /// What shows while time runs backwards: properties, variables and what the script saves. It
    /// leaves out all that would set the node going.
    Picture,
    /// All but the ties. This also lets a node that was held run again.
    All,
}

impl ObjectState {
    /// Sets the fields that differ from the mirror. Returns whether a script may have run.
    pub fn restore(&mut self, selection: Selection, context: &mut Context) -> bool {
        let is_quiet = self.is_quiet(context);
        let was_held = selection == Selection::All && std::mem::take(&mut self.is_held);
        // Most nodes end here, with no call into the engine. That is what keeps a rewind of
        // thousands of nodes within a frame.
        if is_quiet
            && !was_held
            && self.layout.polled_places.is_empty()
            && self.layout.polled_values.is_empty()
        {
            return false;
        }
        let layout = self.layout.clone();
        // Holding does not count as a call, so a quiet object's held fields may differ too.
        let may_differ =
            |field: &&Field| !is_quiet || field.pace == Pace::EveryTick || field.held.is_some();
        // `has_row` says that the context's row holds the object's present words.
        let (mut has_row, mut has_run_script) = (false, false);
        for field in layout
            .fields
            .iter()
            .filter(may_differ)
            .filter(|field| selection.has(field))
        {
            let wanted = match field.storage {
                Storage::Words(place) => {
                    // A setter may change other properties, so each is followed by a new reading.
                    if !has_row && !self.read_words(&mut context.row) {
                        break;
                    }
                    has_row = true;
                    let words = layout.getters.words(place);
                    if context.row[words.clone()] == self.words[words] {
                        continue;
                    }
                    layout.getters.value(place, &self.words)
                }
                Storage::Value(index) => {
                    let mirror = &self.values[index];
                    if selection == Selection::NodeReferences && !may_lead_to_node(mirror, context)
                    {
                        continue;
                    }
                    // A new node lacks what has a slash in its name, such as a bone, until that is set.
                    let is_new = selection == Selection::Properties && field.name.contains("/");
                    let wanted = if is_new {
                        Some(context.identities.resolve_copy(mirror)).filter(|it| !it.is_nil())
                    } else {
                        self.value_to_set(field, index, &mut context.identities)
                    };
                    let Some(wanted) = wanted else {
                        continue;
                    };
                    wanted
                }
            };
            self.write(field, &wanted);
            has_row = false;
            has_run_script |= matches!(field.access, Access::Variable | Access::Saved);
        }
        // What a script draws depends on its variables.
        if has_run_script
            && let Ok(mut item) = Gd::<CanvasItem>::try_from_instance_id(self.object.id())
        {
            item.queue_redraw();
        }
        has_run_script
    }

    /// Restores the groups, the metadata and the connections of a tick that ended at `end`. It also
    /// drops or names the awaits that began after that.
    pub fn restore_ties(&mut self, end: Birth, context: &mut Context) {
        ties::end_future_awaits(self.object(), &self.layout, end, &mut context.notices);
        let is_rewired = std::mem::take(&mut self.is_rewired);
        let Some(index) = self.layout.tie_index(&Access::Connections) else {
            return;
        };
        // Connections take microseconds to read, so they are left alone if they cannot be wrong.
        // They can if they have changed, if nothing tells of changes, or if a node among their
        // bound arguments has been revived.
        let is_rewired = is_rewired
            || self.layout.value_field(index).pace == Pace::EveryTick
            || ties::binds_revived_node(&self.values[index], &context.identities);
        if self.is_quiet(context) && !self.has_metadata && !is_rewired {
            return;
        }
        let Ok(mut node) = Gd::<Node>::try_from_instance_id(self.object.id()) else {
            return;
        };
        for (number, mirror) in self
            .layout
            .value_fields
            .iter()
            .zip(Rc::make_mut(&mut self.values))
        {
            let field = &self.layout.fields[*number];
            match field.access {
                Access::Groups => ties::restore_groups(&mut node, mirror),
                Access::Metadata => ties::restore_metadata(&mut node, mirror, &context.identities),
                Access::Connections if is_rewired => {
                    ties::restore_connections(&node, &self.layout, mirror, context);
                }
                _ => {}
            }
        }
    }

    /// Stops what would move the object on while time runs backwards. The mirror keeps the true
    /// values, so restoring [`Selection::All`] undoes it. `row` is a buffer to work in.
    pub fn hold(&mut self, row: &mut Vec<u32>) {
        if !self.read_words(row) {
            return;
        }
        for field in &self.layout.fields {
            if let (Some(held), Storage::Words(place)) = (field.held, field.storage)
                && row[self.layout.getters.words(place)] != [u32::from(held)]
            {
                self.write(field, &held.to_variant());
                self.is_held = true;
            }
        }
    }

    /// Whether it is certain to have the mirror's value in each field that only calls can change.
    fn is_quiet(&self, context: &Context) -> bool {
        !self.is_doubted && !context.calls.reach(self.object.id())
    }

    /// What the field of the value at `index` has to be set to, or `None` if it has that value.
    ///
    /// It also puts revived nodes into the mirror in place of freed ones, so that the next tick
    /// does not take them for a change.
    fn value_to_set(
        &mut self,
        field: &Field,
        index: usize,
        ids: &mut Identities,
    ) -> Option<Variant> {
        let present = self.read_value(field, ids);
        if field.access != Access::Variable && is_equal(&present, &self.values[index]) {
            return None;
        }
        let mirror = &mut Rc::make_mut(&mut self.values)[index];
        if field.access != Access::Variable {
            let wanted = ids.resolve_copy(mirror);
            *mirror = deep_copy(&wanted);
            return (!is_equal(&present, &wanted)).then(|| assignable(wanted));
        }
        // The mirror's lambda died with its node. If the revived node's script has put another in
        // the variable, that one is kept.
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
        // A freed object is set as null, and that may be what the variable has already.
        let wanted = (!is_same(&present, mirror)).then(|| assignable(mirror.clone()))?;
        (!is_same(&present, &wanted)).then_some(wanted)
    }

    /// Sets one field, with the object's signals blocked, since going back is no event in the game.
    ///
    /// There are two exceptions. A node's visibility is heard, because containers lay their
    /// children out by it. A resource's properties are heard, because that is how its users learn
    /// of a change.
    fn write(&self, field: &Field, value: &Variant) {
        let object = self.object();
        let Some(was_blocking) = object.is_blocking_signals() else {
            return;
        };
        let is_heard = field.access.is_property()
            && (field.name == self.layout.names.visible || !self.layout.class.is("Node"));
        object.set_block_signals(&(was_blocking || !is_heard));
        if field.held.is_some() {
            // Holding and releasing change nothing else, so they need not have the object read whole.
            without_noting(object.id(), || {
                set_field(object, &self.layout, field, value)
            });
        } else {
            set_field(object, &self.layout, field, value);
        }
        object.set_block_signals(&was_blocking);
    }
}

/// Sets a field of any kind but a tie.
fn set_field(object: RawObject<Object>, layout: &Layout, field: &Field, value: &Variant) {
    if field.access.is_property() || field.access == Access::Variable {
        object.set(&field.name, value);
    } else if let Some(mut object) = object.to_gd() {
        match &field.access {
            Access::Switch(setter) => _ = object.call(setter, std::slice::from_ref(value)),
            Access::TimeLeft => set_time_left(object.cast(), value.to()),
            Access::PlayingSpeed => set_playing_speed(&mut object, value.to()),
            _ => layout.saved_state.load(object, value),
        }
    }
}

impl Selection {
    /// Whether `field` is among those to restore.
    #[inline]
    fn has(self, field: &Field) -> bool {
        let shows = || {
            let is_scripts = matches!(field.access, Access::Variable | Access::Saved);
            (is_scripts || field.access.is_property()) && field.held.is_none()
        };
        match self {
            Self::Properties => field.access.is_property(),
            Self::NodeReferences => field.access == Access::Variable,
            Self::ChangedPicture => field.has_changed.get() && shows(),
            Self::Picture => shows(),
            Self::All => !field.access.is_tie(),
        }
    }
}

/// Whether `value` is a live node or a container. Any container counts, since its items are not
/// looked at.
fn may_lead_to_node(value: &Variant, context: &Context) -> bool {
    let object = live_object(&context.identities.resolve(value));
    container_address(value).is_some() || object.is_some_and(|it| it.is_class("Node"))
}

/// Starts a timer with so many seconds left, or stops it for 0. One outside the tree is stopped
/// too, as the engine refuses to start it.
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

/// Has an animated sprite play its current animation at `speed`, or pause for 0. `speed` includes
/// the sprite's `speed_scale`.
fn set_playing_speed(sprite: &mut Gd<Object>, speed: f64) {
    if speed == 0.0 {
        sprite.call("pause", &[]);
    } else {
        let scale = sprite.get("speed_scale").try_to().unwrap_or(1.0);
        let own_speed = if scale == 0.0 { 1.0 } else { speed / scale };
        sprite.call("play", vslice![StringName::default(), own_speed]);
    }
}
