//! The names that a rewind says to the engine for many nodes on each tick.

use godot::prelude::*;

macro_rules! names {
    ($($name:ident)*) => {
        /// Each field holds its own name. Making a `StringName` from text costs as much as the call
        /// that it is for, so these are made once for a session.
        pub(super) struct Names {
            $(pub $name: StringName,)*
        }

        impl Default for Names {
            fn default() -> Self {
                Self { $($name: stringify!($name).into(),)* }
            }
        }
    };
}

names! {
    global_transform top_level visible
    get_colliding_bodies get_overlapping_areas get_overlapping_bodies
    get_queue is_animation_active assigned_animation
}
