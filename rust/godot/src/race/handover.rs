//! Carrying a run from a race that leaves with its scene to the race of the next scene.
//!
//! Between the two, the run waits in the metadata of the tree's root, which frees it on quit.
//!
//! The race that leaves calls `leave`, and any race with `continue_across_scenes` calls `take`
//! whenever it is used with no lap running. The two must have the same name and level. A run waits
//! for one second of ticks at most.

use ghost_core::race::referee::CurrentRun;
use ghost_core::race::{Level, LevelNaming};
use godot::classes::Engine;
use godot::prelude::*;

use super::recording::LapRecording;
use super::target::RaceTarget;
use crate::engine::clock;
use crate::replay::{self, Mode};

/// All that goes from one race to the next. The rest of a session, such as its ghosts' players, is
/// made anew.
pub(super) struct CarriedRun {
    /// The referee's side of the run, with its clock.
    pub run: CurrentRun,
    /// The old character, by which the new race sees that it has been replaced.
    pub target: RaceTarget,
    /// It stays open, and the next scene's recorder takes it up.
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

/// Leaves `run` for the next race with this one's name and level, in place of any that is still
/// waiting under that name. `race` must be in the tree.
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

/// Takes the run that waits for `race` on `level`, if there is one. One that has waited too long is
/// dropped, and one of another level is left waiting. `race` must be in the tree.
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

/// The name of the metadata under which a run waits for `race`.
///
/// The races of a split screen differ by name. It is hashed, because the name of metadata must be
/// an identifier, which a node's need not be.
fn key(race: &Gd<Node>) -> StringName {
    StringName::from(&format!("_ghost_race_{}", race.get_name().hash_u32()))
}
