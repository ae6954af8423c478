//! What each edition of replays does to a game, and what it checks.
//!
//! A replay is only exact if it is played as it was made, so a released edition never changes. A new
//! way to treat the game is a new value here, which older editions do not get.

use super::Environment;

/// The release whose rules a replay is played by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReplayEdition {
    /// Format version 1, and imported recordings.
    #[default]
    First,
    /// Format version 2.
    Second,
    /// Format version 3.
    Third,
}

impl ReplayEdition {
    /// The edition of every new recording.
    pub const LATEST: Self = Self::Third;
}

/// What is checked with no call of `SReplay.check()`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AutomaticChecks {
    /// Nothing: a game that uses `SReplay` makes its own checks.
    Nothing,
    /// The transforms of moving bodies.
    Bodies,
    /// Values that are chosen by words in the game's scripts, and told apart by their order.
    ChosenValues,
    /// The values that the file names.
    NamedValues,
}

/// How timers and animations of idle frames are kept in step with ticks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retiming {
    /// They are left alone.
    Nothing,
    /// Each gets the physics callback mode, which restarts an `AnimationTree`.
    CallbackModes,
    /// The same, but the session advances an `AnimationTree` itself.
    AdvancedTrees,
}

/// How the game's own `RandomNumberGenerator`s come to give the same numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnGenerators {
    /// They do not.
    LeftAlone,
    /// The file has the states of those in nodes' script variables.
    StoredFromVariables,
    /// Each is seeded from the recording when it is first used, unless the game has seeded it.
    SeededOnFirstUse,
}

/// When the global generator is given a seed from the recording.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GlobalSeeding {
    /// Before every tick, event and frame.
    Always,
    /// The same, until the game calls `seed()`. That is told from `randomize()` by its small number.
    UntilSmallSeed,
    /// The same, for a game whose `randomize()` is replaced, so that any other seed is its own.
    UntilAnySeed,
}

/// All that a session does to the game because of how its replay was recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReplayRules {
    /// What is checked.
    pub checks: AutomaticChecks,
    /// What becomes of idle timers and animations.
    pub retiming: Retiming,
    /// Whether every tween that is running is moved to ticks too, after each tick and frame.
    pub moves_tweens: bool,
    /// Whether the timers of `SceneTree.create_timer()`, and tweens, are moved to ticks as they are made.
    pub moves_tree_timers: bool,
    /// Whether those timers stand still while a lap is paused, and while the session holds the game.
    pub stops_tree_timers: bool,

    /// What becomes of the game's own generators.
    pub own_generators: OwnGenerators,
    /// What becomes of the global generator.
    pub global_seeding: GlobalSeeding,
    /// Whether a session with no renderer takes the random numbers that one would.
    pub draws_for_emitters: bool,
    /// Whether the ends of sounds and what notifiers see are stored as events.
    pub stores_node_signals: bool,
    /// Whether the file has the player's input map, and a fingerprint of the maths library.
    pub has_conditions: bool,
    /// Whether navigation maps are built on the tick that changes them.
    pub builds_navigation_at_once: bool,
    /// Whether navigation agents avoid each other on one thread.
    pub avoids_on_one_thread: bool,
    /// Whether physics interpolation is off, unknown to scripts.
    pub stops_interpolation: bool,
    /// Whether tweens and timers count the same steps at any speed of the engine's.
    pub steers_tree_timers: bool,
    /// Whether a change of the cursor's shape waits for the next frame.
    pub defers_cursor_changes: bool,
    /// Whether the file answers what the game asks of the machine: the clock, the language and more.
    pub answers_questions: bool,
    /// Whether the game's calls of `randomize()` take their seeds from the recording.
    pub replaces_randomize: bool,
    /// Whether the game takes its input from Godot's own `Input`, so that the watcher's devices and
    /// clipboard must be kept from it.
    pub shields_game: bool,
    /// Whether the watcher's changes of the focus are kept from it too.
    pub shields_focus: bool,
    /// Whether each tick is followed by one frame.
    pub lockstep: bool,
}

impl ReplayRules {
    /// The rules of a replay that was recorded in `recorded`.
    pub fn of(recorded: &Environment) -> Self {
        let is_unchanged = recorded.unchanged_game;
        let mut rules = Self {
            checks: AutomaticChecks::Nothing,
            retiming: Retiming::Nothing,
            moves_tweens: recorded.timers_on_ticks && is_unchanged,
            moves_tree_timers: false,
            stops_tree_timers: false,

            own_generators: OwnGenerators::LeftAlone,
            global_seeding: GlobalSeeding::Always,
            draws_for_emitters: false,
            stores_node_signals: recorded.lockstep,
            has_conditions: false,
            builds_navigation_at_once: false,
            avoids_on_one_thread: false,
            stops_interpolation: false,
            steers_tree_timers: false,
            defers_cursor_changes: false,
            answers_questions: false,
            replaces_randomize: false,
            shields_game: is_unchanged,
            shields_focus: false,
            lockstep: recorded.lockstep,
        };
        if recorded.timers_on_ticks {
            rules.retiming = Retiming::CallbackModes;
        }
        if is_unchanged {
            rules.checks = AutomaticChecks::Bodies;
        }
        if recorded.edition >= ReplayEdition::Second {
            rules.add_second_edition(recorded);
        }
        if recorded.edition >= ReplayEdition::Third {
            rules.add_third_edition(recorded);
        }
        rules
    }

    /// What format version 2 added. Frozen.
    fn add_second_edition(&mut self, recorded: &Environment) {
        self.has_conditions = true;
        self.builds_navigation_at_once = true;
        if recorded.timers_on_ticks {
            self.retiming = Retiming::AdvancedTrees;
        }
        if recorded.unchanged_game {
            self.checks = AutomaticChecks::ChosenValues;
            self.own_generators = OwnGenerators::StoredFromVariables;
        }
    }

    /// What format version 3 adds to that.
    fn add_third_edition(&mut self, recorded: &Environment) {
        self.avoids_on_one_thread = true;
        self.moves_tree_timers = recorded.timers_on_ticks;
        self.stops_tree_timers = recorded.timers_on_ticks || recorded.lockstep;
        self.defers_cursor_changes = recorded.unchanged_game && recorded.lockstep;
        self.stops_interpolation = recorded.lockstep;
        self.steers_tree_timers = recorded.lockstep;
        self.global_seeding = GlobalSeeding::UntilSmallSeed;
        self.draws_for_emitters = recorded.seed.is_some();
        self.own_generators = match recorded.seed {
            Some(_) => OwnGenerators::SeededOnFirstUse,
            None => OwnGenerators::LeftAlone,
        };
        if recorded.unchanged_game {
            self.checks = AutomaticChecks::NamedValues;
            self.answers_questions = true;
            self.replaces_randomize = recorded.seed.is_some();
            self.shields_focus = recorded.lockstep;
            // Later on, a script that is in use keeps its own `randomize()`.
            if recorded.starts_at_boot && recorded.seed.is_some() {
                self.global_seeding = GlobalSeeding::UntilAnySeed;
            }
        }
    }
}
