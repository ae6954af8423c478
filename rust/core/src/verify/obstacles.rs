//! What keeps a lap from ever being verified, as far as that shows while it is recorded.
//!
//! A recording notes the same [`Imposed`] things as its playback will, and both are held against one
//! list, so the developer is told exactly what a verifier would refuse, and with each the remedy.

use super::imposed::{ALLOWS, NOT_FROM_SCENE, is_allowed};
use super::{Report, Verdict};
use crate::replay::Replay;
use crate::replay::session::Imposed;

/// How a lap depended on idle frames, which repeat only in lockstep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameDependence {
    /// The character was moved in `_process`.
    Motion,
}

impl FrameDependence {
    /// Why such a lap proves nothing without lockstep, and the remedy.
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Motion => {
                "the character moves in _process, and frames do not repeat; \
                 move it in _physics_process, or turn on ghost_replay/replay/lockstep"
            }
        }
    }
}

/// What a recording has seen the game do, and its replay does not show by itself.
#[derive(Clone, Debug, Default)]
pub struct SeenHabits {
    /// How the lap depended on idle frames, if it did.
    pub frame_dependence: Option<FrameDependence>,
    /// What a playback will give the game from the file.
    pub imposed: Vec<Imposed>,
    /// A method of `Input` by which a tick had input that the recording lacks.
    pub unrecorded_poll: Option<&'static str>,
}

/// Why `replay` could never prove a lap, in a project that has `allowed` files to impose the things
/// of these names. Each reason ends with its remedy.
pub fn obstacles(replay: &Replay, habits: &SeenHabits, allowed: &[String]) -> Vec<String> {
    let environment = &replay.environment;
    let mut found = Vec::new();
    if environment.scene.is_empty() || environment.origin != 0 {
        found.push(format!(
            "{NOT_FROM_SCENE}; open the level with SReplay.record_scene(), and keep the whole recording"
        ));
    }
    if let Some(dependence) = habits.frame_dependence
        && !environment.lockstep
    {
        found.push(dependence.reason().into());
    }
    if let Some(method) = habits.unrecorded_poll {
        found.push(format!(
            "a script polls Input.{method}() in its ticks, which record_scene() does not record; \
             if that steers the lap, write SReplay in place of Input, or use SReplay.record_game()"
        ));
    }
    let barred = (habits.imposed.iter()).filter(|what| !is_allowed(what.name(), allowed));
    found.extend(barred.map(|what| {
        let (choice, remedy) = choice_and_remedy(what);
        let name = what.name();
        format!("a cheat could choose {choice}; {remedy}, or list {name:?} in {ALLOWS}")
    }));
    found
}

/// Why a verifier has refused a lap that a developer has just driven, with the remedy.
pub fn obstacle_in(report: Report) -> Option<String> {
    match report.verdict {
        Verdict::Verified => None,
        // The other reasons name their cause, and these only its effect.
        Verdict::Desync | Verdict::WrongClaim => Some(format!(
            "in a fresh process its replay goes another way ({}); let the lap depend only on \
             SReplay's input and its own scene, and not on Input, _input, idle frames, the clock, \
             saves or what an autoload has kept",
            report.reason
        )),
        _ => Some(report.reason),
    }
}

/// What a file that imposes `what` can choose, and how a game does without that.
fn choice_and_remedy(what: &Imposed) -> (String, &'static str) {
    match what {
        Imposed::Capture(key) => (
            format!("the value of SReplay.capture({key:?})"),
            "compute it from the input",
        ),
        Imposed::Answer(method) => (
            format!("what {method}() returns"),
            "do without it, as by adding up delta",
        ),
        Imposed::SoundFinished => (
            "when a sound emits finished".into(),
            "use a Timer, or loop the stream",
        ),
        Imposed::Visibility => (
            "what a visibility notifier sees".into(),
            "use an area that moves with the camera",
        ),
        Imposed::Generator => (
            "the numbers of a generator that is older than the recording".into(),
            "make or seed it in the level's _ready",
        ),
        Imposed::PauseWithinTick | Imposed::TimeScale | Imposed::UnpairedFrame => {
            ("how fast the game runs".into(), "change that only in ticks")
        }
    }
}
