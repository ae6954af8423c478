//! What there is to keep of an object, and when to read it, worked out once for each class and script.
//!
//! A [`Layout`] has a [`Field`] for every stored property and every script variable. Reading them all
//! on every tick would take a microsecond a node. So the methods of each class are watched, and a
//! field that only a call can change is read in the ticks in which its object has been called. All
//! other fields are read on every tick. Either way a change is dated exactly, in a scene of any size.
//!
//! [`survey`] makes layouts from what the engine says of a class, and from the tables of [`exceptions`].
//!
//! A field is stored in one of two ways. If it has a getter whose result is a few plain numbers,
//! that is called directly and the result is kept as words. Any other is kept as a value, which is
//! a `Variant`. So three numberings meet here: a field's number, a getter's place and a value's
//! index.

mod exceptions;
mod survey;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::Script;
use godot::prelude::*;

pub(super) use exceptions::extends;
pub(super) use survey::Layouts;

use super::motion::MotionLayout;
use super::names::Names;
use super::overlaps::SensorLayout;
use super::script_methods::SavedState;
use crate::engine::gdext::bound_method::BoundMethod;
use crate::engine::gdext::getter_list::{GetterList, Signature};
use crate::scene::ClassInfo;

/// An entry of an object's undo log has room for this many words. A getter with a longer result is
/// not used, and its field is kept as a value.
pub(super) const MOST_FIELD_WORDS: usize = 4;

/// How a field is read and set.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Access {
    /// A property of the class. A container in it is kept as a copy.
    Property,
    /// The property for the material of this surface of a mesh. Reading it by name takes ten times as
    /// long as by number, and most meshes have one.
    Surface(i64),
    /// A script's variable. A container in it is kept as itself, since others may hold it too.
    Variable,
    /// A flag that has this setter and no property, such as whether a node processes.
    Switch(StringName),
    /// What a `Timer` has left, which only `start()` sets.
    TimeLeft,
    /// How fast an animated sprite plays, which only `play()` sets.
    PlayingSpeed,
    /// What the script's `_rewind_save()` returns.
    Saved,
    /// The node's groups, less the engine's own. This and the next two are its ties, and each is
    /// read as one value.
    Groups,
    Metadata,
    /// The signal connections that this node keeps, which may lead from it or to it.
    Connections,
}

impl Access {
    /// Whether it is groups, metadata or connections. These are restored last, when the game's
    /// scripts have done all that restoring makes them do.
    pub fn is_tie(&self) -> bool {
        matches!(self, Self::Groups | Self::Metadata | Self::Connections)
    }

    /// Whether the engine keeps it as a property, which is set by its name.
    pub fn is_property(&self) -> bool {
        matches!(self, Self::Property | Self::Surface(_))
    }
}

/// In which ticks a field is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// For what can change with no call: by the engine's own doing, or as a script's variable.
    EveryTick,
    /// In the ticks in which a watched method of its object has been called.
    WhenCalled,
    /// In the ticks in which [`Listeners`](super::ties::Listeners) finds that a connection has
    /// changed.
    WhenRewired,
}

/// Where an object's mirror has a field's value.
#[derive(Debug, Clone, Copy)]
pub(super) enum Storage {
    /// Among its words, where the getter at this place in the layout's list writes its result.
    Words(usize),
    /// At this index of its list of values.
    Value(usize),
}

/// One thing that is kept of an object.
#[derive(Debug)]
pub(super) struct Field {
    /// That of the property or the variable, or else of the getter or the tie.
    pub name: StringName,
    pub access: Access,
    pub pace: Pace,
    pub storage: Storage,
    /// For a flag that holds the node still, the value that it is given while time runs backwards.
    /// That is false for a switch of processing, and true for a rigid body's `freeze`.
    pub held: Option<bool>,
    /// Whether it has ever changed in any object of the layout. While time runs backwards, the
    /// other fields are not even compared. It is never cleared.
    pub has_changed: Cell<bool>,
}

/// What objects of one class and one script have in common.
pub(super) struct Layout {
    /// The engine's or an extension's. A freed node is revived as a new one of it.
    pub class: Rc<ClassInfo>,
    /// The objects' script. For an object that is itself a script, it is that script, and the
    /// fields are its static variables.
    pub script: Option<Gd<Script>>,
    /// In the order in which they are set. A field's number is its index here.
    pub fields: Vec<Field>,
    /// Those of the fields that are stored as words.
    pub getters: GetterList,
    /// The number of the field for each place of `getters`.
    pub word_fields: Vec<usize>,
    /// The number of the field for each value.
    pub value_fields: Vec<usize>,
    /// The places in `getters` of the fields that are read on [`Pace::EveryTick`].
    pub polled_places: Vec<usize>,
    /// The indices of the values that are read on [`Pace::EveryTick`].
    pub polled_values: Vec<usize>,
    /// The signals whose connections are read. Only a node has any.
    pub signals: Vec<StringName>,
    /// Those of `signals` that a function is likely to await.
    pub awaited_signals: Vec<StringName>,
    /// For a mesh, the getters of how many surfaces it has, and of one's material.
    pub surface_getters: Option<[BoundMethod; 2]>,
    /// Whether it moves on with time by itself, as a timer or an animation does.
    pub keeps_time: bool,
    /// `None` for an object that has no transform, or keeps part of it in the present.
    pub motion: Option<Rc<MotionLayout>>,
    /// `None` for a class that reports no overlaps.
    pub sensor: Option<Rc<SensorLayout>>,
    /// Reads and sets the field of [`Access::Saved`], if there is one.
    pub saved_state: SavedState,
    pub names: Rc<Names>,
    /// The words of the object that was last read for the first time. The next shares them if its
    /// own are the same, so that many alike nodes have one mirror until they change.
    pub usual_words: RefCell<Rc<[u32]>>,
    /// The same for the values of an object that has no script.
    pub usual_values: RefCell<Rc<[Variant]>>,
}

impl Layout {
    /// The field that has the value at `index`.
    #[inline]
    pub fn value_field(&self, index: usize) -> &Field {
        &self.fields[self.value_fields[index]]
    }

    /// The index of the value of one of a node's ties. `None` for an object that is no node.
    ///
    /// The ties are the last fields, which is why the search runs from the end.
    pub fn tie_index(&self, tie: &Access) -> Option<usize> {
        (0..self.value_fields.len()).rfind(|index| self.value_field(*index).access == *tie)
    }

    /// Adds a field, which is read through `getter` if there is one and its result is small.
    fn add(
        &mut self,
        name: &str,
        (access, pace): (Access, Pace),
        getter: Option<(&str, Signature)>,
    ) -> &mut Field {
        let getter = getter.filter(|(_, signature)| signature.words() <= MOST_FIELD_WORDS);
        let place = getter.and_then(|(method, signature)| self.getters.push(method, signature));
        let is_polled = pace == Pace::EveryTick;
        let storage = if let Some(place) = place {
            self.word_fields.push(self.fields.len());
            self.polled_places.extend(is_polled.then_some(place));
            Storage::Words(place)
        } else {
            let index = self.value_fields.len();
            self.value_fields.push(self.fields.len());
            self.polled_values.extend(is_polled.then_some(index));
            Storage::Value(index)
        };
        self.fields.push_mut(Field {
            name: name.into(),
            access,
            pace,
            storage,
            held: None,
            has_changed: Cell::new(false),
        })
    }
}
