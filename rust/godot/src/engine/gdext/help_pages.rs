//! The editor's help pages, which are XML.
//!
//! gdext would load a page for every class. `interface` keeps it from loading any, and the pages of
//! the public classes are then loaded through this file.

use std::sync::{Mutex, PoisonError};

use godot::prelude::*;

use super::interface::originals;

/// The classes that were registered as `internal`. `ClassDB` does not tell an extension.
static INTERNAL_CLASSES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Notes a class that is being registered as internal, so that it gets no page.
pub(super) fn leave_out(class: &StringName) {
    let mut classes = INTERNAL_CLASSES
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    classes.push(class.to_string());
}

/// The pages that gdext has made from our doc comments. It loads none of them itself.
pub(crate) fn of_public_classes() -> impl Iterator<Item = String> {
    let internal = INTERNAL_CLASSES
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    let tags: Vec<_> = internal
        .iter()
        .map(|class| format!(r#"<class name="{class}""#))
        .collect();
    godot::docs::__gather_xml_docs().filter(move |page| !tags.iter().any(|tag| page.contains(tag)))
}

/// Adds a page to the editor's help. Call it at the editor stage.
pub(crate) fn load(page: &str) {
    if let Some(load) = originals().load_help_page {
        // SAFETY: Godot copies that many bytes of UTF-8 at once.
        unsafe { load(page.as_ptr().cast(), page.len() as i64) }
    }
}
