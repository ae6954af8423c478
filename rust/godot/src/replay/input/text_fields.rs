//! Whether the player is typing into a text field.
//!
//! This knows the engine's own fields. One that the game draws itself is noticed by the guard
//! `drawn_fields`.

use std::collections::HashSet;

use godot::classes::Control;
use godot::prelude::*;

use crate::engine::sweeper::Sweeper;
use crate::scene::ClassInfo;

/// The `LineEdit`s and `TextEdit`s that have been in the tree. Each window and viewport has a focus of
/// its own, so the fields are asked and not the root.
#[derive(Debug, Default)]
pub(in crate::replay) struct TextFields {
    /// Some may have been freed, and some may be there twice.
    fields: Vec<Gd<Control>>,
    sweeper: Sweeper,
}

impl TextFields {
    /// Call it for each node that enters the tree, internal ones such as a `SpinBox`'s field included.
    pub fn add_if_field(&mut self, node: &Gd<Node>) {
        let class = ClassInfo::of(node);
        if !class.is("LineEdit") && !class.is("TextEdit") {
            return;
        }
        let mut met = HashSet::new();
        self.sweeper.retain_if_due(&mut self.fields, |field| {
            field.is_instance_valid() && met.insert(field.instance_id())
        });
        self.fields.push(node.clone().cast());
    }

    /// The field that has the keyboard. It is always `None` on other threads, since only the main
    /// one may ask a node.
    pub fn focused(&self) -> Option<&Gd<Control>> {
        if self.fields.is_empty() || !godot::init::is_main_thread() {
            return None;
        }
        self.fields
            .iter()
            .find(|field| field.is_instance_valid() && field.has_focus())
    }
}
