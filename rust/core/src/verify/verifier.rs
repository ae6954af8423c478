//! One file's verification: what can be told before it runs, and the verdict after.
//!
//! A file with a ghost claims a lap, and is verified if the game produces that lap. A plain replay
//! claims only its checks. It is given a time too, but only where a ghost would be, or leaving the
//! ghost out would be a way round the rules.

use std::sync::Arc;

use super::claim::{Mismatch, compare};
use super::imposed::{NOT_FROM_SCENE, USER_FILES, imposed_pace, imposes_user_files, refusal_of};
use super::inputs::first_impossible;
use super::{FrameDependence, ProducedLap, Report, Verdict};
use crate::Document;
use crate::race::{Level, Run, RunKind};
use crate::replay::session::Imposed;
use crate::replay::{Desync, Environment, Replay};

/// How the replay ran.
#[derive(Clone, Debug, Default)]
pub struct Playthrough {
    /// How many ticks ran.
    pub ticks: u64,
    /// How many recorded checks were compared.
    pub checks: u64,
    /// What the game was given from the file that is not input.
    pub trusted: Vec<String>,
    /// The part of that which bars `verified`, unless the project allows it.
    pub imposed: Vec<Imposed>,
    /// The first check that failed.
    pub desync: Option<Desync>,
}

/// What a race saw of a lap that its ghost does not hold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LapConduct {
    /// For how many seconds of ticks the game was paused.
    pub paused: f64,
    /// Whether the game was taken back in time during it.
    pub is_rewound: bool,
    /// How it depended on idle frames, if it did.
    pub frame_dependence: Option<FrameDependence>,
}

/// How far the game has borne out the claimed lap.
#[derive(Debug, PartialEq)]
enum ClaimProgress {
    /// It has finished no valid lap.
    NoLap,
    /// Its latest lap differs so.
    Differs(Mismatch),
    /// One of its laps was the claimed one. Later laps change nothing.
    Matched,
}

/// A file whose replay is worth running. Tell it what the game does, then ask for the verdict.
#[derive(Debug)]
pub struct Verifier {
    /// The evidence so far. Its verdict means nothing until the end.
    report: Report,
    replay: Arc<Replay>,
    /// The file's lap. A plain replay has none.
    claim: Option<Run>,
    /// Set if the engine or the maths library is not the one that recorded, which explains a failure
    /// but is not one.
    other_engine: Option<String>,
    /// The names of what the project allows a file to impose.
    allowed: Vec<String>,
    /// Whether the game has had any race, on whatever level.
    has_seen_race: bool,
    /// The game's revision of the claimed level, if it is not the claim's.
    other_revision: Option<i64>,
    /// The settings in which the file differs from the project, which matter only to a lap.
    imposed_pace: Vec<&'static str>,
    /// That of the lap in the report.
    conduct: LapConduct,
    progress: ClaimProgress,
}

impl Verifier {
    /// Begins verifying `document`, named `file`, in `game`, whose project has `allowed` files to
    /// impose the things of these names. An error is already the verdict.
    pub fn open(
        file: &str,
        document: Document,
        game: &Environment,
        allowed: Vec<String>,
    ) -> Result<Self, Box<Report>> {
        let mut report = Report::new(Verdict::Unverifiable, file, "");
        let replay = document.replay.clone();
        let level = Level::new(&document.label.level_id, document.label.level_revision);
        let claim = level.admit(document).ok();
        report.claimed_time = claim.as_ref().map(Run::time);
        let refuse = |report, verdict, reason| {
            Err(Box::new(Report {
                verdict,
                reason,
                ..report
            }))
        };
        let Some(replay) = replay else {
            return refuse(
                report,
                Verdict::Unverifiable,
                "the file holds no replay".into(),
            );
        };
        let recorded = &replay.environment;
        if recorded.scene.is_empty() || recorded.origin != 0 {
            return refuse(report, Verdict::Unverifiable, NOT_FROM_SCENE.into());
        }
        // Games add actions as they run, and a new engine often runs a replay exactly.
        let comparable = Environment {
            engine_version: game.engine_version.clone(),
            actions: game.actions.clone(),
            ..recorded.clone()
        };
        let differences = comparable.differences(game);
        if !differences.is_empty() {
            return refuse(report, Verdict::OtherVersion, differences.join("; "));
        }
        if let Some(impossible) = first_impossible(&replay) {
            let reason = impossible.reason();
            (report.tick, report.key) = (Some(impossible.tick.into()), Some(impossible.key));
            return refuse(report, Verdict::ImpossibleInput, reason);
        }
        let imposed_pace = imposed_pace(recorded, game);
        let mut imposed = Vec::from_iter(imposes_user_files(recorded).then_some(USER_FILES));
        if claim.is_some() {
            imposed.extend(&imposed_pace);
        }
        if let Some(reason) = refusal_of(imposed.into_iter(), &allowed) {
            return refuse(report, Verdict::Unverifiable, reason);
        }
        let other_engine = (recorded.engine_version != game.engine_version).then(|| {
            format!(
                "it was recorded with Godot {}, not {}",
                recorded.engine_version, game.engine_version
            )
        });
        let other_engine = other_engine.or_else(|| recorded.other_maths(game));
        Ok(Self {
            report,
            replay,
            claim,
            other_engine,
            allowed,
            has_seen_race: false,
            other_revision: None,
            imposed_pace,
            conduct: LapConduct::default(),
            progress: ClaimProgress::NoLap,
        })
    }

    /// The replay to run.
    pub fn replay(&self) -> &Arc<Replay> {
        &self.replay
    }

    /// Whether the file claims a lap that the game has not produced yet.
    pub fn awaits_lap(&self) -> bool {
        self.claim.is_some() && self.progress != ClaimProgress::Matched
    }

    /// Notes that the game has a race on `level`.
    pub fn see_race(&mut self, level: &Level) {
        self.has_seen_race = true;
        if let Some(label) = self.claim.as_ref().map(|claim| &claim.document().label)
            && label.level_id == level.id
        {
            self.other_revision =
                Some(level.revision).filter(|&revision| revision != label.level_revision);
        }
    }

    /// Notes a valid lap that the game finished. Any one of a run's laps may be the claimed one.
    pub fn see_lap(&mut self, run: &Run, conduct: LapConduct) {
        if self.claim.is_some() && !self.awaits_lap() {
            return;
        }
        let label = &run.document().label;
        let (kind, environment) = (RunKind::of(label), &self.replay.environment);
        self.report.lap = Some(ProducedLap {
            scene: environment.scene.clone(),
            level_id: label.level_id.clone(),
            level_revision: label.level_revision,
            kind: kind.into(),
            lap_count: kind.lap_count(),
            rewound: conduct.is_rewound,
            time: run.time(),
            paused: conduct.paused,
            seed: environment.seed,
            random_state: environment.random_state.map(|state| state.0),
        });
        self.conduct = conduct;
        if let Some(claim) = &self.claim {
            let mismatch = compare(claim, run);
            self.progress = mismatch.map_or(ClaimProgress::Matched, ClaimProgress::Differs);
        }
    }

    /// Ends the trial for a cause outside the replay's course.
    pub fn dismiss(self, verdict: Verdict, reason: String) -> Report {
        Report {
            verdict,
            reason,
            ..self.report
        }
    }

    /// The verdict.
    pub fn close(mut self, playthrough: Playthrough) -> Report {
        (self.report.ticks, self.report.checks) = (playthrough.ticks, playthrough.checks);
        self.report.trusted.clone_from(&playthrough.trusted);
        let lap_refusal = self.lap_refusal(&playthrough.imposed);
        let refusal = if self.claim.is_some() {
            lap_refusal
        } else {
            // A plain replay can bear out its checks and still prove no time.
            if lap_refusal.is_some() {
                self.report.lap = None;
            }
            let imposed = playthrough.imposed.iter();
            let imposed = imposed.filter(|what| !matters_only_to_a_lap(what));
            refusal_of(imposed.map(Imposed::name), &self.allowed)
        };
        // A wrong claim or a desync says more than a refusal, so that only ever replaces `verified`.
        let (verdict, reason) = match (self.judge(playthrough), refusal) {
            ((Verdict::Verified, _), Some(reason)) => (Verdict::Unverifiable, reason),
            (judged, _) => judged,
        };
        let failed = matches!(verdict, Verdict::Desync | Verdict::WrongClaim);
        // An honest player of an older level or another engine is not to be called a cheat.
        let other_revision = self
            .other_revision
            .map(|revision| format!("the level is now at revision {revision}"));
        match other_revision.or(self.other_engine.take()) {
            Some(cause) if failed => {
                self.dismiss(Verdict::OtherVersion, format!("{cause}, and {reason}"))
            }
            _ => self.dismiss(verdict, reason),
        }
    }

    /// Why the time in the report cannot be believed, if it cannot.
    fn lap_refusal(&self, imposed: &[Imposed]) -> Option<String> {
        let names = imposed.iter().map(Imposed::name);
        let names = names.chain(self.imposed_pace.iter().copied());
        refusal_of(names, &self.allowed).or_else(|| self.frame_refusal())
    }

    /// Without lockstep, a file decides how many frames a lap has.
    fn frame_refusal(&self) -> Option<String> {
        let dependence = self.conduct.frame_dependence?;
        (!self.replay.environment.lockstep).then(|| dependence.reason().into())
    }

    /// The verdict by the checks and the claim alone, whatever the file has imposed. It notes in the
    /// report where the run went wrong.
    fn judge(&mut self, playthrough: Playthrough) -> (Verdict, String) {
        if let Some(desync) = playthrough.desync {
            let reason = format!(
                "{} differs from the recording at tick {}",
                desync.describe(),
                desync.tick
            );
            (self.report.tick, self.report.key) = (Some(desync.tick.into()), Some(desync.key));
            return (Verdict::Desync, reason);
        }
        // A game that quits on its last recorded tick does not finish that tick.
        if self.claim.is_none() && playthrough.ticks + 1 < u64::from(self.replay.ticks()) {
            self.report.tick = Some(playthrough.ticks);
            return (
                Verdict::Desync,
                "the game ended before the replay did".into(),
            );
        }
        let (verdict, key, reason) = match (&self.claim, &self.progress) {
            (None, _) if playthrough.checks == 0 => (
                Verdict::Unverifiable,
                None,
                "the replay has no checks and claims no lap",
            ),
            (None, _) if self.replay.incomplete => (
                Verdict::Verified,
                None,
                "every check matched, as far as this incomplete replay goes",
            ),
            (None, _) => (Verdict::Verified, None, "every check matched"),
            (Some(_), ClaimProgress::Matched) => (
                Verdict::Verified,
                None,
                "the run produced the claimed level, time and path",
            ),
            (Some(_), ClaimProgress::Differs(wrong)) => {
                (Verdict::WrongClaim, Some(wrong.key), wrong.reason.as_str())
            }
            (Some(_), ClaimProgress::NoLap) if self.has_seen_race => (
                Verdict::WrongClaim,
                Some("finish"),
                "the run finished no valid lap",
            ),
            (Some(_), ClaimProgress::NoLap) => (
                Verdict::Unverifiable,
                None,
                "the run has no GhostRace to time the claimed lap",
            ),
        };
        self.report.key = key.map(String::from);
        (verdict, reason.into())
    }
}

/// Sounds, notifiers, generators and clocks cannot be checked, but only a lap has a time to falsify.
fn matters_only_to_a_lap(what: &Imposed) -> bool {
    use Imposed::{Answer, Generator, SoundFinished, Visibility};
    matches!(what, SoundFinished | Visibility | Generator | Answer(_))
}
