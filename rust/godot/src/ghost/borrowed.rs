//! Remembers what was changed of the game's own nodes, so that it can be given back.

use godot::prelude::*;

enum Restoration {
    Set(Variant),
    Call(Vec<Variant>),
}

/// What to undo, in the order in which it was done.
#[derive(Default)]
pub(crate) struct BorrowedProperties(Vec<(InstanceId, StringName, Restoration)>);

impl BorrowedProperties {
    /// Remembers a property's present value.
    pub(crate) fn note(&mut self, object: &Gd<Object>, property: &str) {
        let value = Restoration::Set(object.get(property));
        self.0.push((object.instance_id(), property.into(), value));
    }

    /// Changes a property until it is given back.
    pub(crate) fn set<T: Inherits<Object>>(
        &mut self,
        object: &Gd<T>,
        property: &str,
        value: impl ToGodot,
    ) {
        let mut object = object.clone().upcast();
        let value = value.to_variant();
        if object.get(property) != value {
            self.note(&object, property);
            object.set(property, &value);
        }
    }

    /// Remembers a call that undoes a change.
    pub(crate) fn call_later(
        &mut self,
        object: &Gd<Object>,
        method: &str,
        arguments: Vec<Variant>,
    ) {
        let call = Restoration::Call(arguments);
        self.0.push((object.instance_id(), method.into(), call));
    }

    /// Undoes everything, the latest first, on the objects that are left. It may run their scripts.
    pub(crate) fn give_back(self) {
        for (id, name, restoration) in self.0.into_iter().rev() {
            match (Gd::<Object>::try_from_instance_id(id), restoration) {
                (Ok(mut object), Restoration::Set(value)) => object.set(&name, &value),
                (Ok(mut object), Restoration::Call(arguments)) => {
                    drop(object.call(&name, &arguments))
                }
                (Err(_), _) => {}
            }
        }
    }
}
