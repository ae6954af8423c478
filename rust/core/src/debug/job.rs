//! What a game that is started for debugging is told to do, and what it answers.
//!
//! Both are files of JSON in the run's folder. Notes are appended as they happen, so that a crash
//! or a hang loses none of those before it. Neither is stored, so both sides must be of one
//! version.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::journal::{Entry, EntryKind};

/// What one run is to do, beside recording or playing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Job {
    /// Where it appends its [`Note`]s, one on a line.
    pub notes: PathBuf,
    /// Set if it records a plan. Otherwise it plays a replay.
    pub feed: Option<Feed>,
    /// What it evaluates after each tick and each frame.
    pub questions: Vec<Question>,
    /// Whether it looks for positions that are not numbers, and for endless falls.
    pub watches_bodies: bool,
    /// Whether the game is kept from opening links and starting programs.
    pub blocks_programs: bool,
    /// Whether it ends soon after its first problem, but for the `tolerated` ones.
    pub ends_at_problem: bool,
    /// The ids of those.
    pub tolerated: BTreeSet<String>,
    /// Where it saves a picture of the moment at which a question ends it.
    pub picture: Option<PathBuf>,
}

impl Job {
    /// Whether a problem is one that the run goes on after.
    pub fn tolerates(&self, problem: &Problem) -> bool {
        self.tolerated.contains(&problem.id)
    }
}

/// The input of a run that records a plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Feed {
    /// A replay file whose environment says how to start: scene, seed, bindings and saves.
    pub start: PathBuf,
    /// The plan, as [`text`](super::text).
    pub plan: String,
    /// How long it goes on after the plan, unless it has found what it looks for by then.
    pub extra_seconds: f64,
    /// Set if a monkey plays in that time.
    pub exploration: Option<Exploration>,
}

/// How a monkey plays.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Exploration {
    /// Of its choices.
    pub seed: u64,
    /// How often earlier runs have pressed each button. Those pressed least are preferred.
    pub presses: BTreeMap<String, u32>,
    /// The buttons and keys that have closed the game, or made it try to start a program.
    pub avoided: BTreeSet<String>,
    /// All that earlier runs have reached. The run goes on for as long as it adds to that.
    pub reached: BTreeSet<String>,
    /// Whether the run also lists all of the game's scenes and scripts.
    pub lists_game: bool,
}

/// An expression, and why it is asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// As the user wrote it.
    pub expression: String,
    /// What its value means for the run.
    pub asking: Asking,
}

/// What a question's value means for a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Asking {
    /// The run ends when it holds.
    Until,
    /// The run needs no extra time once all such have held.
    Expect,
    /// Each new value is noted.
    Watch,
}

/// What a run tells of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Note {
    /// So many ticks have run. It comes several times a second, so its absence shows a hang.
    Alive(u32),
    /// The job cannot be done, for this reason.
    Refused(String),
    /// The engine has no `Logger`, so errors go unseen.
    Deaf,
    /// The game was started without saves that the plan was made with.
    LacksSaves,
    /// Something went wrong. Each is noted once.
    Problem(Problem),
    /// A question first held.
    Held {
        /// The question's index.
        question: usize,
        /// The tick after which it did.
        tick: u32,
    },
    /// A watched value has changed.
    Changed {
        /// The question's index.
        question: usize,
        /// The tick after which it had.
        tick: u32,
        /// The value, as Godot prints it.
        value: String,
    },
    /// A question could not be evaluated at any time.
    Unanswerable {
        /// The question's index.
        question: usize,
        /// Why not.
        cause: String,
    },
    /// The replay stopped matching its recording at this tick.
    Desync(u32),
    /// The run came to a scene, a script, a place or a value for the first time.
    Reached(u32, String),
    /// The monkey pressed this button or key.
    Pressed(u32, String),
    /// The game tried to open a link or start a program, and was kept from it.
    Outside(u32),
    /// The `res://` paths of all scenes, and of the scripts that they and the autoloads use.
    Game(BTreeSet<String>),
    /// The run is over, after so many ticks.
    Ended {
        /// How many ran.
        ticks: u32,
        /// Whether the game ended it.
        has_quit: bool,
    },
}

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// An error that ended a script's function.
    ScriptError,
    /// An error of the engine's, or from `push_error()`.
    Error,
    /// A body's position is not a number.
    NotANumber,
    /// A character falls without end.
    Fall,
    /// The process died.
    Crash,
    /// A tick did not end.
    Hang,
}

impl ProblemKind {
    /// Whether the engine logged it.
    pub fn is_error(self) -> bool {
        matches!(self, Self::ScriptError | Self::Error)
    }
}

/// Something that went wrong in a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// The tick in which it happened, or else the last tick before it.
    pub tick: u32,
    /// What it is.
    pub kind: ProblemKind,
    /// What is the same whenever it happens, such as the place of an error.
    pub id: String,
    /// What happened.
    pub text: String,
}

impl Problem {
    /// The problem that an entry tells of, if it is an error.
    pub fn of(entry: &Entry) -> Option<Self> {
        let kind = match entry.kind {
            EntryKind::ScriptError => ProblemKind::ScriptError,
            EntryKind::Error => ProblemKind::Error,
            _ => return None,
        };
        Some(Self {
            tick: entry.tick,
            kind,
            id: entry.place(),
            text: entry.text.clone(),
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, id, text, .. } = self;
        match self.kind {
            ProblemKind::ScriptError => write!(out, "script error at tick {tick}: {id}: {text}"),
            ProblemKind::Error => write!(out, "error at tick {tick}: {id}: {text}"),
            _ => write!(out, "{text} at tick {tick}"),
        }
    }
}
