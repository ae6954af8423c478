//! Carrying a run from a race that leaves with its scene to the race of the next scene.
//!
//! Between the two, the run waits in the metadata of the tree's root, which frees it on quit.

use ghost_core::race::referee::CurrentRun;
use ghost_core::race::{Level, LevelNaming};
use godot::classes::Engine;
use godot::prelude::*;

use super::recording::LapRecording;
use super::target::RaceTarget;
use crate::engine::clock;
use crate::replay::{self, Mode};

/// All that goes over.
pub(super) struct CarriedRun {
    pub run: CurrentRun,
    pub target: RaceTarget,
    pub recording: LapRecording,
}

/// An object, because metadata can hold nothing else of ours.
#[derive(GodotClass)]
#[class(internal, no_init, base = RefCounted, rename = GhostWaitingRun)]
struct WaitingRun {
    /// `None` once a race has taken it.
    run: Option<CarriedRun>,
    /// Only a race on this level takes it.
    level: Level,
    /// The engine's count of ticks when its race left the tree.
    left_frame: u64,
}

impl WaitingRun {
    /// Whether no race may take it over any more.
    fn is_stale(&self) -> bool {
        // After a second the player has been to a menu, and does not expect the old clock.
        let waited = Engine::singleton().get_physics_frames() - self.left_frame;
        // A recording or a replay that has just loaded its scene must begin as it would in a new game.
        let starts_session = replay::mode() != Mode::Off && replay::current_tick() == 0;
        starts_session || waited > clock::game_tick_rate().into()
    }
}

/// Leaves `run` for the next race with this one's name and level. `race` must be in the tree.
pub(super) fn leave(race: &Gd<Node>, level: &Level, run: CarriedRun) {
    let waiting = Gd::from_object(WaitingRun {
        run: Some(run),
        level: level.clone(),
        left_frame: Engine::singleton().get_physics_frames(),
    });
    if let Some(mut root) = race.get_tree().get_root() {
        root.set_meta(&key(race), &waiting.to_variant());
    }
}

/// The name of the level of the run that waits for `race`, if it is that of a scene. `race` must be in
/// the tree.
pub(super) fn waiting_scene_name(race: &Gd<Node>) -> Option<GString> {
    let key = key(race);
    let root = race.get_tree().get_root().filter(|it| it.has_meta(&key))?;
    let waiting: Gd<WaitingRun> = root.get_meta(&key).try_to().ok()?;
    let waiting = waiting.bind();
    (waiting.level.naming == LevelNaming::ByScene && !waiting.is_stale())
        .then(|| GString::from(&waiting.level.id))
}

/// Takes the run that waits for `race`, if there is one. `race` must be in the tree.
pub(super) fn take(race: &Gd<Node>, level: &Level) -> Option<CarriedRun> {
    let key = key(race);
    let mut root = race.get_tree().get_root().filter(|it| it.has_meta(&key))?;
    let mut waiting: Gd<WaitingRun> = root.get_meta(&key).try_to().ok()?;
    let mut waiting = waiting.bind_mut();
    let is_stale = waiting.is_stale();
    // A script may have yet to set the new race's level.
    if !is_stale && waiting.level != *level {
        return None;
    }
    root.remove_meta(&key);
    if is_stale { None } else { waiting.run.take() }
}

/// The races of a split screen differ by name. A key must be an identifier, which a name need not be.
fn key(race: &Gd<Node>) -> StringName {
    StringName::from(&format!("_ghost_race_{}", race.get_name().hash_u32()))
}
