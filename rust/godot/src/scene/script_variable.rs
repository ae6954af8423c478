//! What a script says of its variables, and above all whether reading or writing one runs code.
//!
//! Only GDScript's inline `get:` and `set:` blocks are recognised. A variable that names its
//! functions, as in `set = set_health`, counts as having neither.

use std::collections::HashSet;

use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::PropertyInfo;

/// A variable of a script, or of one that it extends.
pub(crate) struct ScriptVariable {
    pub(crate) property: PropertyInfo,
    /// Whether it has a `get:` block, which reading it runs.
    pub(crate) has_getter: bool,
    /// Whether it has a `set:` block.
    pub(crate) has_setter: bool,
}

impl ScriptVariable {
    /// Those that each object of `script` has.
    pub(crate) fn all_of(script: &Gd<Script>) -> Vec<Self> {
        Self::among(
            PropertyInfo::read(&script.get_script_property_list()),
            script,
        )
    }

    /// The static ones, which are properties of the script itself.
    pub(crate) fn statics_of(script: &Gd<Script>) -> Vec<Self> {
        Self::among(PropertyInfo::all_of(script), script)
    }

    /// The variables among `properties`. GDScript lists a variable's blocks as methods with an `@`.
    fn among(mut properties: Vec<PropertyInfo>, script: &Gd<Script>) -> Vec<Self> {
        let methods = script.get_script_method_list();
        let name_of = |method: VarDictionary| method.get_or_nil("name").to_string();
        let methods: HashSet<_> = methods.iter_shared().map(name_of).collect();
        properties.retain(|it| it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE));
        let describe = |property: PropertyInfo| Self {
            has_getter: methods.contains(&format!("@{}_getter", property.title)),
            has_setter: methods.contains(&format!("@{}_setter", property.title)),
            property,
        };
        properties.into_iter().map(describe).collect()
    }
}
