//! Remembers what was changed of the game's own objects, so that it can be given back.
//!
//! Nothing is undone when a [`Loans`] is dropped: its owner has to call [`Loans::give_back`]. A
//! property may be lent more than once, and since the latest loan is undone first, it ends with the
//! value that it had before the earliest.

use godot::prelude::*;

use crate::engine::sweeper::Sweeper;

/// How one change is undone.
enum Undoing {
    /// A property and the value that it had.
    Set(StringName, Variant),
    /// A method and its arguments.
    Call(StringName, Vec<Variant>),
    /// Anything else, which is given the object.
    Run(Box<dyn FnOnce(Gd<Object>)>),
}

/// What to undo, in the order in which it was done.
///
/// Objects are held by id, so a loan keeps nothing alive, and that of a freed object lapses. Setting
/// a property may run a script, so no borrow of a class may be held while lending or giving back.
#[derive(Default)]
pub(crate) struct Loans {
    /// Each change with the object that it was made on, the earliest first.
    entries: Vec<(InstanceId, Undoing)>,
    sweeper: Sweeper,
}

impl Loans {
    /// Remembers a property's present value, for whoever is about to change it in another way.
    pub(crate) fn note<T: Inherits<Object>>(&mut self, object: &Gd<T>, property: &str) {
        let object: Gd<Object> = object.clone().upcast();
        let property = StringName::from(property);
        let value = object.get(&property);
        self.push(object.instance_id(), Undoing::Set(property, value));
    }

    /// Changes a property until it is given back. A property that has the value already is not lent.
    pub(crate) fn set<T: Inherits<Object>>(
        &mut self,
        object: &Gd<T>,
        property: &str,
        value: impl ToGodot,
    ) {
        let mut object: Gd<Object> = object.clone().upcast();
        let (property, value) = (StringName::from(property), value.to_variant());
        let before = object.get(&property);
        if before != value {
            self.push(object.instance_id(), Undoing::Set(property.clone(), before));
            object.set(&property, &value);
        }
    }

    /// Remembers a call on `object` that undoes a change.
    ///
    /// Calls that depend on each other have to be noted in the reverse of the order in which they
    /// are to run.
    pub(crate) fn call_later<T: Inherits<Object>>(
        &mut self,
        object: &Gd<T>,
        method: &str,
        arguments: Vec<Variant>,
    ) {
        self.push(
            object.instance_id(),
            Undoing::Call(method.into(), arguments),
        );
    }

    /// Remembers any other way to undo a change, such as one that was made in a server. `undo` is
    /// given `object`, and is not run if that has been freed.
    pub(crate) fn undo_later<T: Inherits<Object>>(
        &mut self,
        object: &Gd<T>,
        undo: impl FnOnce(Gd<T>) + 'static,
    ) {
        let undo = move |object: Gd<Object>| undo(object.cast());
        self.push(object.instance_id(), Undoing::Run(Box::new(undo)));
    }

    /// Undoes everything, the latest first, on the objects that are left. It may run their scripts.
    pub(crate) fn give_back(self) {
        for (id, undoing) in self.entries.into_iter().rev() {
            let Ok(mut object) = Gd::<Object>::try_from_instance_id(id) else {
                continue;
            };
            match undoing {
                Undoing::Set(property, value) => object.set(&property, &value),
                Undoing::Call(method, arguments) => drop(object.call(&method, &arguments)),
                Undoing::Run(undo) => undo(object),
            }
        }
    }

    /// A game that spawns for hours must not grow the list for hours, so each time that it has
    /// doubled, the loans of freed objects are dropped.
    fn push(&mut self, object: InstanceId, undoing: Undoing) {
        (self.sweeper).retain_if_due(&mut self.entries, |(id, _)| id.lookup_validity());
        self.entries.push((object, undoing));
    }
}

impl std::fmt::Debug for Loans {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Loans({})", self.entries.len())
    }
}
