//! Where and how a replay was recorded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bindings::Bindings;
use super::user_files::{PrivateSaves, UserFile};
use super::{PcgState, ReplayEdition, ReplayRules};
use crate::bytes::{Reader, put};
use crate::{Budget, Error, Limits, Result};

/// Where and how a replay was recorded.
#[derive(Debug, Clone, PartialEq)]
pub struct Environment {
    /// Physics ticks a second.
    pub tick_rate: u32,
    /// Godot's version, such as `4.6.3`.
    pub engine_version: String,
    /// The project setting `application/config/name`.
    pub game_name: String,
    /// The project setting `application/config/version`.
    pub game_version: String,
    /// The game's input actions, without Godot's `ui_*`.
    pub actions: Vec<String>,
    /// The scene that playback loads, or empty if the game sets the stage itself.
    pub scene: String,
    /// Whether it is played into Godot's own `Input`, for a game that does not use `SReplay`.
    pub unchanged_game: bool,
    /// Whether idle timers and animations ran on physics ticks.
    pub timers_on_ticks: bool,
    /// What the global random generator is seeded from, if it is.
    pub seed: Option<u64>,
    /// Ticks from one snapshot to the next, the first on tick 0. 0 if there are none.
    pub snapshot_ticks: u32,
    /// How many earlier ticks were dropped. Only a replay with 0 here shows a whole run.
    pub origin: u32,
    /// The rules that it is played by. The fields below are those of the second edition.
    pub edition: ReplayEdition,
    /// Whether every tick was followed by exactly one idle frame with the same `delta`.
    pub lockstep: bool,
    /// Whether it began with its process, so that the autoloads were fresh too.
    pub starts_at_boot: bool,
    /// The system that it was recorded on.
    pub system: RecordedSystem,
    /// The player's input map at the start.
    pub bindings: Bindings,
    /// The files of `user://` at the start that it carries. `None` if it took no note of `user://`.
    pub user_files: Option<Arc<Vec<UserFile>>>,
    /// What it knows of the others.
    pub private_saves: PrivateSaves,
    /// The language that the game was shown in. Empty before the third edition.
    pub locale: String,
    /// The global generator at the start, if the game had called `seed()` by then.
    pub random_state: Option<PcgState>,
}

/// What tells one system's arithmetic from another's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RecordedSystem {
    /// Such as `Linux x86_64`.
    pub name: String,
    /// A hash of what the engine's `sin`, `pow` and the like give for fixed arguments.
    pub maths_fingerprint: u32,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            engine_version: String::new(),
            game_name: String::new(),
            game_version: String::new(),
            actions: Vec::new(),
            scene: String::new(),
            unchanged_game: false,
            timers_on_ticks: false,
            seed: None,
            snapshot_ticks: 0,
            origin: 0,
            edition: ReplayEdition::First,
            lockstep: false,
            starts_at_boot: false,
            system: RecordedSystem::default(),
            bindings: Bindings::default(),
            user_files: None,
            private_saves: PrivateSaves::default(),
            locale: String::new(),
            random_state: None,
        }
    }
}

/// The fixed fields of version 1. Frozen.
#[derive(Serialize, Deserialize)]
struct EnvironmentV1<'a> {
    tick_rate: u32,
    unchanged_game: bool,
    timers_on_ticks: bool,
    seed: Option<u64>,
    snapshot_ticks: u32,
    origin: u32,
    #[serde(borrow)]
    texts: [&'a str; 4],
}

impl Environment {
    /// What a session does to the game for a replay that was recorded here.
    pub fn rules(&self) -> ReplayRules {
        ReplayRules::of(self)
    }

    /// How the game that is running `now` differs, one sentence for each difference.
    pub fn differences(&self, now: &Self) -> Vec<String> {
        let rates = [self.tick_rate, now.tick_rate].map(|rate| rate.to_string());
        let pairs = [
            ("game", &self.game_name, &now.game_name),
            ("game version", &self.game_version, &now.game_version),
            ("engine version", &self.engine_version, &now.engine_version),
            ("tick rate", &rates[0], &rates[1]),
        ];
        // An imported recording knows nothing but its input.
        let imported = self.engine_version.is_empty();
        let mut found: Vec<String> = pairs
            .into_iter()
            .filter(|(_, then, now)| then != now && !(imported && then.is_empty()))
            .map(|(what, then, now)| format!("the {what} was {then:?} and is now {now:?}"))
            .collect();
        for (having, lacking, verb) in [(self, now, "is gone"), (now, self, "is new")] {
            let others: std::collections::HashSet<_> = lacking.actions.iter().collect();
            let only = having.actions.iter().filter(|name| !others.contains(name));
            if !(imported && self.actions.is_empty()) {
                found.extend(only.map(|name| format!("the action {name:?} {verb}")));
            }
        }
        found
    }

    /// Says so if the system that is running `now` has another maths library.
    pub fn other_maths(&self, now: &Self) -> Option<String> {
        let (then, now) = (&self.system, &now.system);
        (self.rules().has_conditions && then.maths_fingerprint != now.maths_fingerprint).then(|| {
            format!(
                "it was recorded on {:?}, whose maths library gives other results than this {:?}",
                then.name, now.name
            )
        })
    }

    /// Writes the fields of the second edition, but for the user's files.
    pub(super) fn write_conditions(&self, out: &mut Vec<u8>) {
        let RecordedSystem {
            name,
            maths_fingerprint,
        } = &self.system;
        put(
            out,
            &(
                self.lockstep,
                self.starts_at_boot,
                name.as_str(),
                maths_fingerprint,
            ),
        );
        out.extend(self.bindings.to_bytes());
    }

    pub(super) fn read_conditions(
        &mut self,
        reader: &mut Reader<'_>,
        budget: &mut Budget,
    ) -> Result<()> {
        self.edition = ReplayEdition::Second;
        (self.lockstep, self.starts_at_boot) = reader.get()?;
        (self.system.name, self.system.maths_fingerprint) = (reader.string(budget)?, reader.get()?);
        self.bindings = Bindings::read(reader, budget)?;
        if self.lockstep && self.scene.is_empty() {
            return Err(Error::malformed(
                "its replay is in lockstep but has no scene",
            ));
        }
        Ok(())
    }

    /// Writes the fields of the third edition.
    pub(super) fn write_surroundings(&self, out: &mut Vec<u8>) {
        put(
            out,
            &(self.locale.as_str(), self.random_state.map(|it| it.0)),
        );
    }

    pub(super) fn read_surroundings(
        &mut self,
        reader: &mut Reader<'_>,
        budget: &mut Budget,
    ) -> Result<()> {
        if self.edition != ReplayEdition::Second {
            return Err(Error::malformed(
                "its replay has its surroundings out of place",
            ));
        }
        self.edition = ReplayEdition::Third;
        self.locale = reader.string(budget)?;
        self.random_state = reader.get::<Option<u64>>()?.map(PcgState);
        Ok(())
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let fixed = EnvironmentV1 {
            tick_rate: self.tick_rate,
            unchanged_game: self.unchanged_game,
            timers_on_ticks: self.timers_on_ticks,
            seed: self.seed,
            snapshot_ticks: self.snapshot_ticks,
            origin: self.origin,
            texts: [
                &self.engine_version,
                &self.game_name,
                &self.game_version,
                &self.scene,
            ],
        };
        put(out, &fixed);
        put(out, self.actions.as_slice());
    }

    pub(super) fn read(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Self> {
        let fixed: EnvironmentV1 = reader.get()?;
        let tick_rate = fixed.tick_rate;
        if !(1..=Limits::TICK_RATE).contains(&tick_rate) {
            let what = format!("its replay's tick rate is {tick_rate}");
            return Err(Error::malformed(what));
        }
        (fixed.texts.iter()).try_for_each(|text| budget.charge_name(text))?;
        let [engine_version, game_name, game_version, scene] = fixed.texts.map(str::to_owned);
        let actions = reader.list(budget, Reader::string)?;
        budget.limits().check_channels(actions.len() as u64)?;
        Ok(Self {
            tick_rate,
            engine_version,
            game_name,
            game_version,
            actions,
            scene,
            unchanged_game: fixed.unchanged_game,
            timers_on_ticks: fixed.timers_on_ticks,
            seed: fixed.seed,
            snapshot_ticks: fixed.snapshot_ticks,
            origin: fixed.origin,
            ..Self::default()
        })
    }
}
