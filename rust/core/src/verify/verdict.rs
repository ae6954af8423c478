//! What verification found, as the game prints it and the `ghost` program reads it.
//!
//! Servers parse this line, so a field or a verdict that has been released keeps its name and its
//! meaning.

use serde::{Deserialize, Serialize};

use crate::debug::{Entry, Problem, ProblemKind};
use crate::race::RunKind;

/// The outcome of verifying one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The game ran the replay and produced everything that the file claims.
    Verified,
    /// The file has no replay, or nothing that a run could be compared with.
    Unverifiable,
    /// The run stopped matching the recording's checks.
    Desync,
    /// The run did not produce the level, time or path that the file claims.
    WrongClaim,
    /// A replay with no lap played true, but a script raised an error.
    ScriptError,
    /// The replay holds input that no device can give.
    ImpossibleInput,
    /// The file is from another game, another version of it, or a newer format.
    OtherVersion,
    /// The file is missing, unreadable or past a limit.
    Damaged,
    /// The game did not answer in time. Only the process that started it can say so.
    Timeout,
    /// The game ended, or could not start, without a verdict.
    GameFailed,
}

impl Verdict {
    /// The exit code of a process that reports this verdict.
    pub fn exit_code(self) -> u8 {
        u8::from(self != Self::Verified)
    }
}

/// A verdict with its evidence: one line of JSON. Fields that do not apply are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The outcome. It comes first, so that [`Report::LINE_START`] finds the line.
    pub verdict: Verdict,
    /// The file, as it was named on the command line.
    pub file: String,
    /// The cause, for people.
    pub reason: String,
    /// The lap that the run produced.
    #[serde(flatten)]
    pub lap: Option<ProducedLap>,
    /// The lap time that the file claims.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claimed_time: Option<f64>,
    /// The replay tick of a desync or of an impossible input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick: Option<u64>,
    /// What was wrong: a check's key, an input's name, or `level`, `time`, `splits`, `path` or `finish`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How many ticks ran.
    #[serde(default)]
    pub ticks: u64,
    /// How many recorded checks were compared with the run.
    #[serde(default)]
    pub checks: u64,
    /// What the run took from the file and could not confirm, such as the keys of captured values.
    #[serde(default)]
    pub trusted: Vec<String>,
    /// The first error that the run raised at each place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Problem>,
}

/// A lap as the game timed it. Times may be ranked only among laps that agree in the first six fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProducedLap {
    /// The scene that the replay starts in. The file chooses it, and two scenes can name one level.
    pub scene: String,
    /// The race's level.
    pub level_id: String,
    /// The revision of that level.
    pub level_revision: i64,
    /// How it began, or that it was a race of several laps.
    pub kind: LapKind,
    /// How many laps the time is of.
    pub lap_count: usize,
    /// Whether the game was taken back in time during it.
    pub rewound: bool,
    /// In seconds, penalties included.
    pub time: f64,
    /// For how many seconds of ticks the game was paused during it.
    pub paused: f64,
    /// What the global random numbers were seeded from. The file chooses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Where those numbers stood instead, if the file says that the game had called `seed()` before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub random_state: Option<u64>,
}

/// A [`RunKind`], as a report names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LapKind {
    /// One lap that did not follow another.
    Standing,
    /// One lap that began at speed.
    Flying,
    /// Two laps or more.
    Race,
}

impl From<RunKind> for LapKind {
    fn from(kind: RunKind) -> Self {
        match kind {
            RunKind::StandingLap => Self::Standing,
            RunKind::FlyingLap => Self::Flying,
            RunKind::Race(_) => Self::Race,
        }
    }
}

impl Report {
    /// How the report's line begins, among whatever else a game prints.
    pub const LINE_START: &str = "{\"verdict\":";

    /// The report's line in all that a game has printed. The game's own text may have one of that form,
    /// so it is the last.
    pub fn line_in(output: &str) -> Option<&str> {
        output
            .lines()
            .rfind(|line| line.starts_with(Self::LINE_START))
    }

    /// A report with no evidence yet.
    pub fn new(verdict: Verdict, file: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            file: file.into(),
            reason: reason.into(),
            lap: None,
            claimed_time: None,
            tick: None,
            key: None,
            ticks: 0,
            checks: 0,
            trusted: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Adds the errors of the run. A lap's time stands whatever the game logged, but a replay that
    /// is kept as a test must not pass with a script error.
    pub fn with_errors(mut self, errors: &[Entry]) -> Self {
        self.errors = errors.iter().filter_map(Problem::of).collect();
        if self.verdict == Verdict::Verified
            && self.lap.is_none()
            && let Some(error) = self
                .errors
                .iter()
                .find(|it| it.kind == ProblemKind::ScriptError)
        {
            (self.verdict, self.reason) = (Verdict::ScriptError, error.to_string());
            self.tick = Some(error.tick.into());
        }
        self
    }
}
