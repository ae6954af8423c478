//! The library's entry point.

#![allow(unsafe_code, reason = "the entry point is an unsafe trait")]

use godot::classes::Os;
use godot::init::InitStage;
use godot::prelude::*;

struct GhostReplay;

#[gdextension(entry_symbol = ghost_replay_init)]
unsafe impl ExtensionLibrary for GhostReplay {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Servers {
            allow_help_pages_in_exports();
            crate::replay::flush_events_between_ticks();
        } else if stage == InitStage::Scene {
            crate::replay::register_quick_polls();
        } else if stage == InitStage::Editor {
            describe_loop_properties();
            crate::replay::describe_quick_polls();
        }
    }
}

/// One library serves the editor and exported games, so it always holds the help pages. gdext
/// warns of that in an export, at the next stage, unless this variable names the warning.
fn allow_help_pages_in_exports() {
    const VARIABLE: &str = "GDRUST_SUPPRESSED_WARNINGS";
    let os = Os::singleton();
    if !os.has_feature("editor") {
        let others = os.get_environment(VARIABLE);
        os.set_environment(VARIABLE, &format!("RegisterDocsInExport,{others}"));
    }
}

/// `loop` is a Rust keyword, so its field is `looping`, and gdext files a property's help under the
/// field's name. This loads those pages again under the property's.
fn describe_loop_properties() {
    const FIELD: &str = r#"<member name="looping""#;
    for page in godot::docs::__gather_xml_docs().filter(|page| page.contains(FIELD)) {
        let page = page.replace(FIELD, r#"<member name="loop""#);
        // SAFETY: the editor stage runs on the main thread, and Godot copies the UTF-8 at once.
        unsafe {
            let load = godot::sys::interface_fn!(editor_help_load_xml_from_utf8_chars_and_len);
            load(page.as_ptr().cast(), page.len() as i64);
        }
    }
}
