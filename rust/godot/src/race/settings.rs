//! A race's properties, as the types that do its work read them.

use std::rc::Rc;

use ghost_core::ghost::Space;
use ghost_core::race::{GhostSource, KeptRuns, LapRules, Level, LevelNaming, LibraryPaths};
use godot::prelude::*;

use super::gate::GateNode;
use crate::engine::misuse::misuse;
use crate::engine::spatial::find_node;
use crate::ghost::player::GhostPlayer;

/// A copy of the properties for one call. Each field is the property of that name, or says how it
/// differs.
pub(super) struct RaceSettings {
    /// The race itself. Nothing may be called on it that sends it a notification.
    pub node: Gd<Node>,
    pub recorder_path: NodePath,
    pub player_path: NodePath,
    pub library: LibraryProperties,
    /// The race's children that are gates.
    pub gates: Rc<[GateNode]>,
    pub gate_count: usize,
    pub lap_count: usize,
    pub separate_flying_laps: bool,
    pub continue_across_scenes: bool,
    pub source: GhostSource,
    pub fall_back_to_developer: bool,
    pub ghost_visible: bool,
    pub race_outdated_ghosts: bool,
    pub max_distance: f64,
    pub medals: VarDictionary,
    /// The checks that are on: none under casual rules.
    pub checks: u32,
    pub max_hitch: f64,
    pub hitch_grace: f64,
    pub max_speed: f64,
    pub fixed_memory: bool,
    pub kept: KeptRuns,
    pub attach_replay: bool,
    pub metadata: VarDictionary,
    pub menu_open: bool,
}

/// [`LibraryPaths`] in Godot's strings, which can be compared on every call without converting them.
#[derive(Clone, PartialEq)]
pub(super) struct LibraryProperties {
    /// The property, or else the name of the scene.
    pub level_id: GString,
    pub naming: LevelNaming,
    pub level_revision: i64,
    pub persist_best: bool,
    pub save_directory: GString,
    pub developer_ghost_path: GString,
    pub rival_ghost_path: GString,
}

impl LibraryProperties {
    pub fn to_paths(&self) -> LibraryPaths {
        LibraryPaths {
            level: Level {
                id: self.level_id.to_string(),
                revision: self.level_revision,
                naming: self.naming,
            },
            persist: self.persist_best,
            directory: self.save_directory.to_string(),
            developer_path: self.developer_ghost_path.to_string(),
            rival_path: self.rival_ghost_path.to_string(),
        }
    }
}

impl RaceSettings {
    pub fn lap_rules(&self, space: Space) -> LapRules {
        LapRules {
            gate_count: self.gate_count,
            lap_count: self.lap_count.max(1),
            checks: self.checks,
            max_hitch: self.max_hitch,
            max_speed: if self.max_speed > 0.0 {
                self.max_speed
            } else {
                LapRules::default_max_speed(space)
            },
        }
    }

    /// Whether the tree is paused, or the race's processing is off.
    pub fn is_paused(&self) -> bool {
        is_paused(&self.node)
    }

    /// The node at `player_path`.
    pub fn player(&self) -> Option<Gd<GhostPlayer>> {
        find_node(&self.node, &self.player_path)?.try_cast().ok()
    }

    pub fn misuse(&self, message: &str) {
        misuse(&self.node, message);
    }

    /// A script's `early` argument, or 0 if it is impossible.
    pub fn checked_early(&self, early: f64) -> f64 {
        if (0.0..=1.0).contains(&early) {
            return early;
        }
        // A fraction of a tick that a game computes can miss 0 by rounding.
        if !(-1e-4..0.0).contains(&early) {
            self.misuse(&format!(
                "an early of {early} s was ignored. Give how long before the end of this tick it happened, from 0 to 1 s."
            ));
        }
        0.0
    }

    /// A script's `source` argument.
    pub fn checked_source(&self, constant: i64) -> Option<GhostSource> {
        let source = GhostSource::from_constant(constant);
        if source.is_none() {
            self.misuse(&format!(
                "{constant} is not a source. Use one of the SOURCE_ constants."
            ));
        }
        source
    }
}

/// Whether the tree is paused, or `race` gets no ticks.
pub(super) fn is_paused(race: &Gd<Node>) -> bool {
    !race.is_inside_tree() || !race.can_process() || race.get_tree().is_paused()
}
