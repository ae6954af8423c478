//! A race's properties, as the types that do its work read them.
//!
//! Scripts set properties at any time, and most have no setter. So nothing is kept: these are called
//! whenever a value is needed, and turn what a script may have put there into something that the core
//! can rely on.

use ghost_core::ghost::Space;
use ghost_core::race::referee::{RaceSettings, RunningRivals};
use ghost_core::race::{
    GhostChoice, GhostSource, KeptRuns, LapMemory, LapRules, LevelNaming, RunKind,
};
use godot::prelude::*;

use super::gate::GateNode;
use super::level_ghosts::LibraryProperties;
use super::node::GhostRace;
use crate::engine::misuse::misuse;
use crate::engine::spatial::find_node;
use crate::ghost::player::GhostPlayer;

impl GhostRace {
    /// The race as a plain node. The race is borrowed meanwhile, so nothing may be called on the
    /// result that sends it a notification.
    pub(super) fn node(&self) -> Gd<Node> {
        self.base().clone()
    }

    /// Reports a mistake in how the game uses this race.
    pub(super) fn misuse(&self, message: &str) {
        misuse(&self.node(), message);
    }

    /// Whether the tree is paused, or the race gets no ticks.
    pub(super) fn is_paused(&self) -> bool {
        let node = self.base();
        !node.is_inside_tree() || !node.can_process() || node.get_tree().is_paused()
    }

    /// The node at `player_path`, if that is a `GhostPlayer`. It is looked up each time.
    pub(super) fn player(&self) -> Option<Gd<GhostPlayer>> {
        find_node(&self.node(), &self.player_path)?.try_cast().ok()
    }

    /// The children that are gates, in tree order. They are listed again after the children change.
    pub(super) fn gates(&self) -> &[GateNode] {
        (self.gates).get_or_init(|| GateNode::children_of(&self.node()))
    }

    /// How many of the children are checkpoint gates. With none, the property `gate_count` counts.
    pub(super) fn checkpoint_count(&self) -> usize {
        self.gates().iter().filter(|it| it.is_checkpoint()).count()
    }

    /// A script's `early` argument, in seconds. One outside 0 to 1 is reported as a misuse, and
    /// counts as 0.
    pub(super) fn checked_early(&self, early: f64) -> f64 {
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

    /// A script's `source` argument. `None` if it is none of the constants, which is reported as a
    /// misuse.
    pub(super) fn checked_source(&self, constant: i64) -> Option<GhostSource> {
        let source = GhostSource::from_constant(constant);
        if source.is_none() {
            self.misuse(&format!(
                "{constant} is not a source. Use one of the SOURCE_ constants."
            ));
        }
        source
    }

    /// What decides which of the level's ghosts is raced.
    pub(super) fn choice(&self) -> GhostChoice {
        GhostChoice {
            source: GhostSource::from_constant(self.source).unwrap_or_default(),
            fall_back_to_developer: self.fall_back_to_developer,
            race_outdated_ghosts: self.race_outdated_ghosts,
        }
    }

    /// The kind of a run that follows no lap: a standing lap, or a race of `lap_count` laps.
    pub(super) fn standing_kind(&self) -> RunKind {
        RunKind::standing(self.lap_count.into())
    }

    /// Which runs the library keeps. A best is always kept, even if `best_count` says 0.
    pub(super) fn kept_runs(&self) -> KeptRuns {
        KeptRuns {
            best_count: self.best_count.max(1).into(),
            last_run: self.keep_last_run,
            attempt_count: self.attempt_count.into(),
        }
    }

    /// The properties that the referee reads. It may ask on every tick, so this allocates nothing.
    pub(super) fn settings(&self) -> RaceSettings {
        RaceSettings {
            separate_flying_laps: self.separate_flying_laps,
            race_outdated_ghosts: self.race_outdated_ghosts,
            ghost_visible: self.ghost_visible,
            menu_open: self.menu_open,
            attach_replay: self.attach_replay,
            max_distance: self.max_distance,
            // A game that sets `SOURCE_OFF` may race only rivals. A player who chooses "No ghost" means
            // all of them.
            rivals: match (self.choice().source, self.players_choice) {
                (GhostSource::Off, Some(GhostSource::Off)) => RunningRivals::None,
                (GhostSource::Off, _) => RunningRivals::Added,
                _ => RunningRivals::All,
            },
            memory: if self.fixed_memory {
                LapMemory::Fixed
            } else {
                LapMemory::Recorder
            },
            keeps_attempts: self.attempt_count > 0,
        }
    }

    /// The rules for a lap that starts now. `space` decides the default of `max_speed`.
    pub(super) fn lap_rules(&self, space: Space) -> LapRules {
        LapRules {
            gate_count: self.get_gate_count().into(),
            lap_count: self.lap_count.into(),
            checks: match self.rules {
                Self::RULES_STRICT => self.strict_checks,
                _ => 0,
            },
            max_hitch: self.max_hitch,
            hitch_grace: self.hitch_grace,
            max_speed: if self.max_speed > 0.0 {
                self.max_speed
            } else {
                LapRules::default_max_speed(space)
            },
        }
    }

    /// What decides which files are this level's.
    pub(super) fn library_properties(&self) -> LibraryProperties {
        let (level_id, naming) = if self.level_id.is_empty() {
            (self.level_name.get(), LevelNaming::ByScene)
        } else {
            (&self.level_id, LevelNaming::ByGame)
        };
        LibraryProperties {
            level_id: level_id.clone(),
            naming,
            level_revision: self.level_revision,
            persist_best: self.persist_best,
            save_directory: self.save_directory.clone(),
            developer_ghost_path: self.developer_ghost_path.clone(),
            rival_ghost_path: self.rival_ghost_path.clone(),
        }
    }
}
