//! The editor's help pages, which gdext makes from our doc comments.

use crate::engine::gdext::help_pages;

/// Loads the page of each class that users name. Call it at the editor stage.
pub(crate) fn load_pages() {
    for (index, generated) in help_pages::of_public_classes().enumerate() {
        // `loop` is a Rust keyword, and gdext files a property's help under its field's name.
        let mut page = generated.replace(r#"<member name="looping""#, r#"<member name="loop""#);
        if page.contains(r#"<class name="SReplayNode""#) {
            let by_hand = crate::replay::describe_quick_polls();
            page = page.replacen("</methods>", &format!("{by_hand}</methods>"), 1);
        }
        // `cargo xtask reference` makes the manual's reference from these pages.
        if let Some(folder) = std::env::var_os("GHOST_REPLAY_HELP_FOLDER") {
            let path = std::path::Path::new(&folder).join(format!("{index}.xml"));
            if let Err(error) = std::fs::write(&path, &page) {
                godot::global::godot_error!("Cannot write {}: {error}", path.display());
            }
        }
        help_pages::load(&page);
    }
}
