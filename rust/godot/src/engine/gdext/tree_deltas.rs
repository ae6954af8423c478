//! Changing the `delta` that the tree gives its nodes, in a tick or a frame that has begun.
//!
//! The tree keeps the two numbers side by side, and has getters for them but no setters. So they are
//! found by their values, and a getter confirms each change.

use godot::prelude::*;

/// The two fields of the tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TreeDelta {
    /// The `delta` of `_physics_process`.
    Physics,
    /// The `delta` of `_process`.
    Idle,
}

/// Makes `which` delta `seconds`, until the engine begins another tick or frame. Returns whether it
/// could. Call it on the main thread, while no node is being processed.
pub(crate) fn set(tree: &Gd<SceneTree>, which: TreeDelta, seconds: f64) -> bool {
    /// The fields follow those of `Object`, well within this.
    const SEARCHED_BYTES: usize = 2048;
    let Some(root) = tree.get_root() else {
        return false;
    };
    let read = || match which {
        TreeDelta::Physics => root.get_physics_process_delta_time(),
        TreeDelta::Idle => root.get_process_delta_time(),
    };
    let old = read();
    if old == seconds {
        return true;
    }
    // A delta of zero cannot be searched for, since every null pointer has the same bits.
    if old == 0.0 {
        return false;
    }
    let start = tree.obj_sys().cast::<u64>();
    (0..SEARCHED_BYTES)
        .step_by(align_of::<u64>())
        .any(|offset| {
            // SAFETY: the tree is alive and aligned, and the search ends at the field, so within the tree.
            // Only a word that holds the very same number is written, and a wrong one is put back at once.
            unsafe {
                let field = start.byte_add(offset);
                if field.read_volatile() != old.to_bits() {
                    return false;
                }
                field.write_volatile(seconds.to_bits());
                let is_found = read() == seconds;
                if !is_found {
                    field.write_volatile(old.to_bits());
                }
                is_found
            }
        })
}
