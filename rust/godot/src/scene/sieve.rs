//! Finds quickly which of an object's properties are at their class's defaults.
//!
//! Nearly all are, and `Object.get` takes a hundred nanoseconds to say so. A direct call of the getter
//! takes ten. Learning a class's getters takes milliseconds, so that is done only for a class which is
//! read often, and a little at a time.
//!
//! Getters write their results as raw 32-bit words into one row, and the row is compared with the
//! words of the defaults. The sieve only rules properties out: whatever it lets through is read and
//! compared in the ordinary way.

use std::cell::{Cell, OnceCell, RefCell};

use godot::classes::ClassDb;
use godot::prelude::*;

use super::{ClassInfo, PropertyTable};
use crate::engine::gdext::getter_list::{ClassedObject, GetterList};

/// How many whole readings of a class's objects come before its getters are learnt. A class that is
/// read less often would not repay the time.
const READINGS_BEFORE_LEARNING: u32 = 48;

/// One table's direct getters, once they have been learnt.
#[derive(Debug, Default)]
pub(crate) struct DefaultSieve {
    /// How often [`Self::learn`] has been called.
    readings: Cell<u32>,
    getters: OnceCell<SieveGetters>,
}

/// What a sieve has learnt of one table's class.
#[derive(Debug)]
struct SieveGetters {
    list: GetterList,
    /// For each of the table's properties, the place of its getter, if it has a plain one.
    places: Vec<Option<usize>>,
    rows: RefCell<SieveRows>,
}

/// The buffers that all objects of the class share.
#[derive(Debug)]
struct SieveRows {
    /// Scratch space for the places of the getters that are to be called.
    wanted: Vec<usize>,
    /// Scratch space for the words that they gave.
    read: Vec<u32>,
    /// The words of each getter's default, laid out as `read` is.
    defaults: Vec<u32>,
    /// For each getter, whether its words in `defaults` have been filled in.
    has_default: Vec<bool>,
}

impl DefaultSieve {
    /// Counts a slow reading, and if there have been enough, learns the getters of one more ancestor.
    /// Call it only where a millisecond can be spared.
    pub(crate) fn learn(&self, table: &PropertyTable) {
        self.readings.update(|count| count.saturating_add(1));
        if self.is_ready() || self.readings.get() < READINGS_BEFORE_LEARNING {
            return;
        }
        let class = ClassInfo::cached(table.class_name().into());
        // `Object` has no property, and many methods.
        let mut ancestry = class.ancestry().filter(|class| class.name() != "Object");
        match ancestry.find(|class| !class.knows_getters()) {
            Some(next) => _ = next.getters(),
            None => _ = self.getters.set(SieveGetters::new(table, &class)),
        }
    }

    /// Whether it has the getters.
    pub(crate) fn is_ready(&self) -> bool {
        self.getters.get().is_some()
    }

    /// Narrows `places` down to those that need an ordinary reading. A place is dropped only if
    /// `is_sieved` holds for it and its getter gives the class's default.
    ///
    /// `None` if it cannot tell: the object is of another class, or the getters are not known.
    pub(crate) fn sift(
        &self,
        table: &PropertyTable,
        object: &ClassedObject,
        places: &[usize],
        is_sieved: impl Fn(usize) -> bool,
    ) -> Option<Vec<usize>> {
        let getters = self.getters.get()?;
        let SieveRows {
            wanted,
            read,
            defaults,
            has_default,
        } = &mut *getters.rows.try_borrow_mut().ok()?;
        wanted.clear();
        wanted.extend(places.iter().filter_map(|place| getters.places[*place]));
        if !getters.list.read(object, wanted.as_slice(), read) {
            return None;
        }
        let is_left = |place: &usize| {
            let (Some(getter), true) = (getters.places[*place], is_sieved(*place)) else {
                return true;
            };
            let words = getters.list.words(getter);
            // The table has each default as a variant. Its raw words are taken from the first
            // object that is seen to have that value.
            if !has_default[getter]
                && getters.list.value(getter, read) == table.properties[*place].default
            {
                defaults[words.clone()].copy_from_slice(&read[words.clone()]);
                has_default[getter] = true;
            }
            !has_default[getter] || words.into_iter().any(|word| read[word] != defaults[word])
        };
        Some(places.iter().copied().filter(is_left).collect())
    }
}

impl SieveGetters {
    /// Matches each of the table's properties to its getter, among the classes whose getters are
    /// known.
    fn new(table: &PropertyTable, class: &std::rc::Rc<ClassInfo>) -> Self {
        let (mut classes, mut list) = (ClassDb::singleton(), GetterList::new(class.name()));
        let class_name = StringName::from(class.name());
        let mut places = Vec::new();
        for property in &table.properties {
            let method = classes
                .class_get_property_getter(&class_name, &property.name)
                .to_string();
            let mut learnt = class.ancestry().filter(|class| class.knows_getters());
            let signature = learnt.find_map(|class| class.getters().get(&method));
            places.push(signature.and_then(|signature| list.push(&method, *signature)));
        }
        let rows = RefCell::new(SieveRows {
            wanted: Vec::new(),
            read: vec![0; list.width()],
            defaults: vec![0; list.width()],
            has_default: vec![false; list.places().len()],
        });
        Self { list, places, rows }
    }
}
