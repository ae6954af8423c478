//! The library's entry point.

#![allow(unsafe_code, reason = "the entry point is an unsafe trait")]

use godot::classes::Os;
use godot::init::InitStage;
use godot::prelude::*;
use godot::sys;

/// What Godot calls first, as the manifest says.
///
/// # Safety
/// The arguments are those of Godot's `GDExtensionInitializationFunction`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ghost_replay_init(
    get_proc_address: sys::GDExtensionInterfaceGetProcAddress,
    library: sys::GDExtensionClassLibraryPtr,
    initialization: *mut sys::GDExtensionInitialization,
) -> sys::GDExtensionBool {
    let tolerant = get_proc_address.map(crate::slim_engine::tolerate_missing_parts);
    // SAFETY: the arguments are Godot's, and the wrapper answers as Godot's own function does.
    unsafe { ghost_replay_start_bindings(tolerant, library, initialization) }
}

struct GhostReplay;

#[gdextension(entry_symbol = ghost_replay_start_bindings)]
unsafe impl ExtensionLibrary for GhostReplay {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Servers {
            allow_help_pages_in_exports();
            crate::replay::flush_events_between_ticks();
        } else if stage == InitStage::Scene {
            crate::replay::register_quick_polls();
            crate::replay::boot::prepare();
        } else if stage == InitStage::Editor {
            #[cfg(feature = "help")]
            crate::help::complete_pages();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            crate::replay::boot::finish();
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
