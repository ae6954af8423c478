//! The project's say in replays, and what a recording notes of the project.
//!
//! The editor's plugin lists the settings from `settings.gd`, and saves none that has its default. So a
//! running game finds most of them missing, and each default is stated here again. A value of the wrong
//! type counts as missing.

use ghost_core::replay::{Environment, ReplayEdition, UserFile};
use godot::classes::{Engine, InputMap, Os, ProjectSettings};
use godot::prelude::*;

use super::saves::LENT_PROJECT_NAME;
use crate::engine::clock::game_tick_rate;
use crate::engine::files::Failure;
use crate::engine::files::resolve_uid;
use crate::replay::maths_fingerprint;

/// Godot's own setting, by which events wait in a queue that is emptied before each tick.
pub(super) const AGILE_FLUSHING: &str = "input_devices/buffering/agile_event_flushing";

/// A switch under `ghost_replay/replay/`. Each is described in `settings.gd`.
#[derive(Debug, Clone, Copy)]
pub(in crate::replay) enum BoolSetting {
    SeedRandom,
    TimersOnTicks,
    RecordTypedText,
    RecordPrints,
    Lockstep,
    RecordCheckedValues,
    WarpMouseInPlayback,
    VerifyLapsInEditor,
}

impl BoolSetting {
    /// The project's value, or the default. It is read anew each time, so a script may change it
    /// between two sessions.
    pub fn is_on(self) -> bool {
        let (name, default) = match self {
            Self::SeedRandom => ("seed_random", true),
            Self::TimersOnTicks => ("timers_on_ticks", true),
            Self::RecordTypedText => ("record_typed_text", false),
            Self::RecordPrints => ("record_prints", false),
            Self::Lockstep => ("lockstep", false),
            Self::RecordCheckedValues => ("record_checked_values", false),
            Self::WarpMouseInPlayback => ("warp_mouse_in_playback", true),
            Self::VerifyLapsInEditor => ("verify_laps_in_editor", true),
        };
        let setting = setting(&format!("ghost_replay/replay/{name}"));
        setting.try_to().unwrap_or(default)
    }
}

/// Any project setting, with its override for this platform. Nil if there is none.
pub(in crate::replay) fn setting(name: &str) -> Variant {
    let settings = ProjectSettings::singleton();
    match settings.has_setting(name) {
        true => settings.get_setting_with_override(name),
        false => Variant::nil(),
    }
}

/// The list of texts under `ghost_replay/replay/` that has this `name`. It is empty by default.
pub(in crate::replay) fn list(name: &str) -> Vec<GString> {
    let list = setting(&format!("ghost_replay/replay/{name}"));
    list.try_to_relaxed::<PackedStringArray>()
        .unwrap_or_default()
        .to_vec()
}

/// How many bytes of `user://` a recording may store. The setting cannot raise that past what the
/// format allows.
pub(in crate::replay) fn stored_user_files_bytes() -> usize {
    const DEFAULT_KIB: f64 = 256.0;
    let kib = setting("ghost_replay/replay/max_user_files_kib").try_to_relaxed::<f64>();
    ((kib.unwrap_or(DEFAULT_KIB) * 1024.0) as usize).min(UserFile::MOST_BYTES)
}

/// How many bytes a copy of `user://` on this machine may hold.
pub(in crate::replay) fn copied_user_files_bytes() -> u64 {
    const DEFAULT_MIB: f64 = 32.0;
    let mib = setting("ghost_replay/replay/max_copied_user_files_mib").try_to_relaxed::<f64>();
    (mib.unwrap_or(DEFAULT_MIB) * f64::from(1 << 20)) as u64
}

/// The name of the key with which a tester marks a moment.
pub(in crate::replay) fn mark_key() -> GString {
    let name = setting("ghost_replay/replay/mark_key").try_to();
    name.unwrap_or_else(|_| "F2".into())
}

/// A setting that is a text, or an empty one.
fn text(name: &str) -> String {
    let text = setting(name).try_to::<GString>();
    text.unwrap_or_default().to_string()
}

/// The running game, as a recording that starts at this moment would describe it. What depends on
/// the recording itself, such as its scene, seed and saves, is left at its default.
pub(crate) fn environment() -> Environment {
    let version = Engine::singleton().get_version_info();
    let parts = ["major", "minor", "patch"].map(|part| version.get_or_nil(part).to_string());
    let actions = InputMap::singleton().get_actions();
    let actions = actions.iter_shared().map(|action| action.to_string());
    Environment {
        tick_rate: game_tick_rate().min(ghost_core::Limits::TICK_RATE),
        engine_version: parts.join("."),
        // A project with no name is lent one for as long as a playback moves its `user://`.
        game_name: text("application/config/name").replace(LENT_PROJECT_NAME, ""),
        game_version: text("application/config/version"),
        actions: actions.filter(|name| !name.starts_with("ui_")).collect(),
        edition: ReplayEdition::LATEST,
        lockstep: BoolSetting::Lockstep.is_on(),
        timers_on_ticks: BoolSetting::TimersOnTicks.is_on(),
        system: maths_fingerprint::this_system(),
        ..Environment::default()
    }
}

/// The scene that the project starts with, as the setting has it, which may be a `uid://`.
pub(in crate::replay) fn main_scene() -> String {
    text("application/run/main_scene")
}

/// Fails unless a replay may open the scene at `path`.
pub(in crate::replay) fn require_allowed(path: &str) -> Result<(), Failure> {
    if allows_scene(path) {
        return Ok(());
    }
    let cause = format!(
        "the project does not allow a replay to open {path:?}: see ghost_replay/replay/allowed_scenes"
    );
    Err(Failure::new(godot::global::Error::ERR_UNAUTHORIZED, cause))
}

/// Whether a replay may open the scene at `path`: one inside `res://` that matches a pattern of
/// `ghost_replay/replay/allowed_scenes`, or by default the main scene and any outside `addons/`.
fn allows_scene(path: &str) -> bool {
    let Some(inside) = path.strip_prefix("res://") else {
        return false;
    };
    // A path such as `res://levels/../addons/x.tscn` would match a pattern and lead elsewhere.
    let is_plain =
        |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':', '\0']);
    if !inside.split('/').all(is_plain) {
        return false;
    }
    match &list("allowed_scenes")[..] {
        [] => !inside.to_lowercase().starts_with("addons/") || path == resolve_uid(&main_scene()),
        patterns => patterns
            .iter()
            .any(|pattern| GString::from(path).match_glob(pattern)),
    }
}

/// Has the engine hand out waiting events before every tick and not only before every frame. It is
/// the one way to run code between two ticks of a frame, which is where live events come. The
/// engine reads the setting once, just after this; a project that sets it keeps its own choice.
pub(crate) fn flush_events_between_ticks() {
    let mut settings = ProjectSettings::singleton();
    // On Android, agile flushing moves input to the UI thread, so it needs an override of its own.
    let is_wanted = match Os::singleton().has_feature("android") {
        true => setting("ghost_replay/replay/agile_event_flushing.android").booleanize(),
        false => setting("ghost_replay/replay/agile_event_flushing")
            .try_to()
            .unwrap_or(true),
    };
    let has_autoload = settings.has_setting("autoload/SReplay");
    if is_wanted
        && has_autoload
        && !Engine::singleton().is_editor_hint()
        && !settings.has_setting(AGILE_FLUSHING)
    {
        settings.set_setting(AGILE_FLUSHING, &true.to_variant());
    }
}
