//! Which properties an object has.

use std::collections::HashMap;
use std::rc::Rc;

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::ghost::puppet::is_theme_property;

/// The names of the theme properties of each class that has come up. Listing them is slow.
#[derive(Default)]
pub(super) struct ThemeProperties(HashMap<GString, Rc<[StringName]>>);

impl ThemeProperties {
    pub(super) fn of(&mut self, object: &Gd<Object>) -> &[StringName] {
        self.0.entry(object.get_class()).or_insert_with(|| {
            let names = listed_properties(object).into_iter().map(|it| it.0);
            names
                .filter(|it| is_theme_property(it))
                .map(|it| StringName::from(&it))
                .collect()
        })
    }
}

/// Each property's name, and whether a scene would store it.
pub(super) fn listed_properties(object: &Gd<Object>) -> Vec<(String, bool)> {
    let stored = PropertyUsageFlags::STORAGE.ord() as i64;
    let describe = |info: VarDictionary| {
        let usage = info.get_or_nil("usage").try_to::<i64>().unwrap_or(0);
        (info.get_or_nil("name").to_string(), usage & stored != 0)
    };
    object
        .get_property_list()
        .iter_shared()
        .map(describe)
        .collect()
}
