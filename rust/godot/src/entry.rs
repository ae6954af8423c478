//! What the library does at each stage of the engine's start and end.

use godot::init::InitStage;

use crate::engine::gdext::entry_point::entry_point;

entry_point!(stage_begins, stage_ends);

fn stage_begins(stage: InitStage) {
    if stage == InitStage::Servers {
        crate::replay::flush_events_between_ticks();
    } else if stage == InitStage::Scene {
        crate::scene::start_up();
        crate::kinds::start_up();
        crate::replay::register_quick_polls();
        crate::replay::boot::prepare();
    } else if stage == InitStage::Editor {
        #[cfg(feature = "help")]
        crate::help::load_pages();
    }
}

fn stage_ends(stage: InitStage) {
    if stage == InitStage::Scene {
        crate::replay::boot::finish();
        crate::kinds::shut_down();
        crate::scene::shut_down();
    }
}
