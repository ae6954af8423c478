//! The function that Godot calls to load the library.
//!
//! Godot calls `ghost_replay_init`, and not the entry point that gdext generates. That lets us wrap
//! Godot's interface before gdext looks anything up in it.

use godot::classes::Os;
use godot::prelude::*;

/// Defines the entry point that the manifest names. `$on_init` and `$on_deinit` are called with
/// each `InitStage`.
macro_rules! entry_point {
    ($on_init:path, $on_deinit:path) => {
        #[allow(unsafe_code, reason = "the entry point is an unsafe trait")]
        mod exported {
            use godot::init::{ExtensionLibrary, InitStage, gdextension};
            use godot::sys;

            use super::*;
            use $crate::engine::gdext::{entry_point, interface};

            /// # Safety
            /// The arguments are those of Godot's `GDExtensionInitializationFunction`.
            #[unsafe(no_mangle)]
            unsafe extern "C" fn ghost_replay_init(
                get_proc_address: sys::GDExtensionInterfaceGetProcAddress,
                library: sys::GDExtensionClassLibraryPtr,
                initialization: *mut sys::GDExtensionInitialization,
            ) -> sys::GDExtensionBool {
                let wrapped = get_proc_address.map(interface::wrap);
                // SAFETY: the arguments are Godot's, and the wrapper answers as Godot's own does.
                unsafe { ghost_replay_start_bindings(wrapped, library, initialization) }
            }

            struct GhostReplay;

            #[gdextension(entry_symbol = ghost_replay_start_bindings)]
            unsafe impl ExtensionLibrary for GhostReplay {
                fn on_stage_init(stage: InitStage) {
                    if stage == InitStage::Servers {
                        entry_point::allow_help_pages_in_exports();
                    }
                    $on_init(stage);
                }

                fn on_stage_deinit(stage: InitStage) {
                    $on_deinit(stage);
                }
            }
        }
    };
}
pub(crate) use entry_point;

/// One library serves the editor and exported games, so it always holds the help pages. gdext
/// warns of that in an export, at the scene stage, unless this variable names the warning.
pub(crate) fn allow_help_pages_in_exports() {
    const VARIABLE: &str = "GDRUST_SUPPRESSED_WARNINGS";
    let os = Os::singleton();
    if !os.has_feature("editor") {
        let others = os.get_environment(VARIABLE);
        os.set_environment(VARIABLE, &format!("RegisterDocsInExport,{others}"));
    }
}
