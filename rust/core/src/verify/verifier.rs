//! One file's verification: what can be told before it runs, and the verdict after.

use std::sync::Arc;

use super::claim::{Mismatch, compare};
use super::imposed::{imposed_conditions, refusal_of};
use super::inputs::{Impossible, first_impossible};
use super::{Report, Verdict};
use crate::Document;
use crate::race::{Level, Run};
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

/// A file whose replay is worth running. Tell it what the game does, then ask for the verdict.
#[derive(Debug)]
pub struct Verifier {
    report: Report,
    replay: Arc<Replay>,
    claim: Option<Run>,
    /// Set if the engine or the maths library is not the one that recorded, which explains a failure
    /// but is not one.
    other_engine: Option<String>,
    /// The names of what the project allows a file to impose.
    allowed: Vec<String>,
    race_seen: bool,
    other_revision: Option<i64>,
    /// The comparison with the lap that matched, or else with the latest.
    lap: Option<Option<Mismatch>>,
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
        let level = Level {
            id: document.label.level_id.clone(),
            revision: document.label.level_revision,
        };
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
            let reason = "the replay does not start with its scene, and a snapshot is not trusted";
            return refuse(report, Verdict::Unverifiable, reason.into());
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
        if let Some(Impossible { tick, name, value }) = first_impossible(&replay) {
            let reason = format!("{name} is {value} at tick {tick}, which no device gives");
            (report.tick, report.key) = (Some(tick.into()), Some(name));
            return refuse(report, Verdict::ImpossibleInput, reason);
        }
        let imposed = imposed_conditions(recorded, game, claim.is_some());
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
            race_seen: false,
            other_revision: None,
            lap: None,
        })
    }

    /// The replay to run.
    pub fn replay(&self) -> &Arc<Replay> {
        &self.replay
    }

    /// Whether the file claims a lap that the game has not produced yet.
    pub fn awaits_lap(&self) -> bool {
        self.claim.is_some() && self.lap != Some(None)
    }

    /// Notes that the game has a race on `level`.
    pub fn see_race(&mut self, level: &Level) {
        self.race_seen = true;
        if let Some(label) = self.claim.as_ref().map(|claim| &claim.document().label)
            && label.level_id == level.id
        {
            self.other_revision =
                Some(level.revision).filter(|&revision| revision != label.level_revision);
        }
    }

    /// Notes a valid lap that the game finished. Any one of a run's laps may be the claimed one.
    pub fn see_lap(&mut self, run: &Run) {
        if self.claim.is_some() && !self.awaits_lap() {
            return;
        }
        let label = &run.document().label;
        self.report.level_id = Some(label.level_id.clone());
        self.report.level_revision = Some(label.level_revision);
        self.report.time = Some(run.time());
        self.lap = self.claim.as_ref().map(|claim| compare(claim, run));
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
        // Sounds, notifiers and generators cannot be checked, but only a lap has a time to falsify.
        let matters = |what: &&Imposed| {
            use Imposed::{Generator, SoundFinished, Visibility};
            self.claim.is_some() || !matches!(what, SoundFinished | Visibility | Generator)
        };
        let imposed = playthrough.imposed.iter().filter(matters);
        let refusal = refusal_of(imposed.map(Imposed::name), &self.allowed);
        let (verdict, reason) = match (self.judge(playthrough), refusal) {
            ((Verdict::Verified, _), Some(reason)) => (Verdict::Unverifiable, reason),
            (judged, _) => judged,
        };
        let failed = matches!(verdict, Verdict::Desync | Verdict::WrongClaim);
        let other_revision = self
            .other_revision
            .map(|revision| format!("the level is now at revision {revision}"));
        match other_revision
            .or(self.other_engine.take())
            .filter(|_| failed)
        {
            Some(cause) => self.dismiss(Verdict::OtherVersion, format!("{cause}, and {reason}")),
            None => self.dismiss(verdict, reason),
        }
    }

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
        let (verdict, key, reason) = match (&self.claim, &self.lap) {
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
            (Some(_), Some(None)) => (
                Verdict::Verified,
                None,
                "the run produced the claimed level, time and path",
            ),
            (Some(_), Some(Some(wrong))) => {
                (Verdict::WrongClaim, Some(wrong.key), wrong.reason.as_str())
            }
            (Some(_), None) if self.race_seen => (
                Verdict::WrongClaim,
                Some("finish"),
                "the run finished no valid lap",
            ),
            (Some(_), None) => (
                Verdict::Unverifiable,
                None,
                "the run has no GhostRace to time the claimed lap",
            ),
        };
        self.report.key = key.map(String::from);
        (verdict, reason.into())
    }
}
