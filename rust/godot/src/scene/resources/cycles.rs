//! Keeps a run from making a resource hold itself.
//!
//! A texture passes calls and signals on to the one inside it, and the engine refuses only the
//! texture itself there. A longer circle overflows the stack.

use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use godot::prelude::*;

use crate::scene::ClassInfo;

/// Whether `outer` may be given `inner`, which it may unless that leads back to it.
pub(crate) fn may_hold(outer: InstanceId, inner: &Gd<Resource>) -> bool {
    /// Far more than any material has inside it. A longer chain is refused as a circle is.
    const MOST_VISITS: usize = 256;
    let mut met = vec![inner.clone()];
    for place in 0..MOST_VISITS {
        let Some(resource) = met.get(place).cloned() else {
            return true;
        };
        if resource.instance_id() == outer {
            return false;
        }
        for (_, held) in held_by(&resource) {
            if !met.contains(&held) {
                met.push(held);
            }
        }
    }
    false
}

/// The resources in those of `outer`'s properties that a run may set, each with its property.
pub(super) fn held_by(outer: &Gd<Resource>) -> Vec<(StringName, Gd<Resource>)> {
    let class = ClassInfo::of(outer);
    if class.resource_copy() == ResourceCopy::Named || outer.get_script().is_some() {
        return Vec::new();
    }
    let table = class.own_table(CopyScope::Scene);
    let listed = table.listed_by(&outer.clone().upcast());
    let properties = table.properties.iter().chain(listed.iter().map(|it| &it.0));
    properties
        .filter(|property| property.resource_classes().is_some())
        .filter_map(|it| Some((it.name.clone(), outer.get(&it.name).try_to().ok()?)))
        .collect()
}
