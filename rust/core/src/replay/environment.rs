//! Where and how a replay was recorded.

use serde::{Deserialize, Serialize};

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
    /// Whether tweens run on physics ticks too. A game that uses `SReplay` sees to that itself.
    pub fn moves_tweens_to_ticks(&self) -> bool {
        self.timers_on_ticks && self.unchanged_game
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
        })
    }
}
