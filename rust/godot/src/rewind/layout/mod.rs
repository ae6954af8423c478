//! What there is to keep of an object, and when to read it, worked out once for each class and script.
//!
//! A [`Layout`] has a [`Field`] for every stored property and every script variable. Reading them all
//! on every tick would take a microsecond a node. So the methods of each class are watched, and a
//! field that only a call can change is read in the ticks in which its object has been called. All
//! other fields are read on every tick. Either way a change is dated exactly, in a scene of any size.
//!
//! [`survey`] makes layouts from what the engine says of a class, and from the tables of [`exceptions`].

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
use crate::engine::gdext::bound_method::BoundMethod;
use crate::engine::gdext::getter_list::{GetterList, Signature};
use crate::scene::ClassInfo;

/// A script's methods for keeping variables in the present, and for what no variable shows.
pub(super) const IGNORE_METHOD: &str = "_rewind_ignore";
pub(super) const SAVE_METHOD: &str = "_rewind_save";
pub(super) const LOAD_METHOD: &str = "_rewind_load";

/// A field's undoing has room for this many words. A longer result is kept as a value.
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
    /// A switch that has this setter and no property.
    Switch(StringName),
    /// What a `Timer` has left, which only `start()` sets.
    TimeLeft,
    /// How fast an animated sprite plays, which only `play()` sets.
    PlayingSpeed,
    /// What the script's [`SAVE_METHOD`] returns.
    Saved,
    /// This and the next two are the node's ties, each read as one value.
    Groups,
    Metadata,
    Connections,
}

impl Access {
    /// Ties are restored last, when the game's scripts have done all that restoring makes them do.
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
    /// Those in which a watched method of its object has been called.
    WhenCalled,
    /// Those in which [`Listeners`](super::ties::Listeners) finds that a connection has changed.
    WhenRewired,
}

/// Where an object's mirror has a field's value.
#[derive(Debug, Clone, Copy)]
pub(super) enum Storage {
    /// With the result of the getter at this place.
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
    /// The value that it is given while time runs backwards.
    pub held: Option<bool>,
    /// Whether it has changed in any object of the layout. Only such fields are shown going back.
    pub has_changed: Cell<bool>,
}

/// What objects of one class and one script have in common.
pub(super) struct Layout {
    /// The engine's or an extension's. A freed node is revived as a new one of it.
    pub class: Rc<ClassInfo>,
    /// For an object that is itself a script, that script.
    pub script: Option<Gd<Script>>,
    /// In the order in which they are set. A field's number is its index here.
    pub fields: Vec<Field>,
    /// Those of the fields that are stored as words.
    pub getters: GetterList,
    /// The number of the field for each place of `getters`, and for each value.
    pub word_fields: Vec<usize>,
    pub value_fields: Vec<usize>,
    /// The places and the values' indices of the fields that are read on [`Pace::EveryTick`].
    pub polled_places: Vec<usize>,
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
    pub names: Rc<Names>,
    /// The words of the last object that was met. The next shares them if its own are the same.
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

    /// The index of the value of one of a node's ties.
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
