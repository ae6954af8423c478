//! What a race does: it ties the run to the gates, the level's ghosts and the opponents.

use ghost_core::race::{
    CourseProgress, EndedTick, GateAction, GateCrossing, GateRole, GhostComparison, GhostSource,
    LapStart, LazyRun, RunKind, TickLedger, VoidReason,
};
use godot::global::Error;
use godot::prelude::*;

use super::course::Course;
use super::handover;
use super::level_ghosts::LevelGhosts;
use super::medals::Medals;
use super::opponent::Opponent;
use super::opponents::{Opponents, RivalOrigin};
use super::proof::{self, ProofWarnings};
use super::requests::{RaceRequest, RaceRequests, RaceSignal};
use super::run::{CurrentRun, EndedRun};
use super::settings::RaceSettings;
use crate::engine::files::{self, Failure};
use crate::engine::variant::to_pairs;

/// Made at a race's first use: a scene that is still being built has its properties in no useful
/// state. Each use is [`begin_call`](Self::begin_call), the work, and [`end_call`](Self::end_call).
pub(super) struct RaceSession {
    pub run: CurrentRun,
    pub ghosts: LevelGhosts,
    pub opponents: Opponents,
    pub medals: Medals,
    pub course: Course,
    pub requests: RaceRequests,
    /// Set from when the race begins to leave the tree until it is back.
    pub is_leaving: bool,
    /// When the lap line was crossed, while the lap that it starts waits for the last one's signals.
    flying_start: Option<f64>,
    /// The latest best that this race timed.
    driven_best: Option<LazyRun>,
    pub ledger: TickLedger,
    proof_warnings: ProofWarnings,
}

impl RaceSession {
    pub fn new(settings: &RaceSettings) -> Self {
        Self {
            run: CurrentRun::default(),
            ghosts: LevelGhosts::open(settings),
            opponents: Opponents::default(),
            medals: Medals::default(),
            course: Course::default(),
            requests: RaceRequests::default(),
            is_leaving: false,
            flying_start: None,
            driven_best: None,
            ledger: TickLedger::default(),
            proof_warnings: ProofWarnings::default(),
        }
    }

    /// Catches up with whatever has changed since the last call.
    pub fn begin_call(&mut self, settings: &RaceSettings) {
        if self.ghosts.update(settings, &mut self.requests) {
            self.run.timer.report(VoidReason::LevelChanged);
        }
        let level = self.ghosts.level();
        if self.medals.update(settings, level) {
            self.opponents
                .clear_rivals(RivalOrigin::Medal, &mut self.requests);
            for medal in self.medals.all() {
                if let Some(run) = medal.run.clone() {
                    let request = RaceRequest::AddMedalRival(medal.name.clone(), run);
                    self.requests.call(request);
                }
            }
        }
        if self.run.timer.is_running() {
            return;
        }
        let may_take_over =
            settings.continue_across_scenes && !self.is_leaving && settings.node.is_inside_tree();
        if let Some(run) = may_take_over
            .then(|| handover::take(&settings.node, level))
            .flatten()
        {
            self.run = run;
            self.ghosts.library.set_kind(self.run.timer.kind());
        } else if self.ghosts.library.kind().lap_count() != settings.lap_count.max(1) {
            let kind = RunKind::new(settings.lap_count, false);
            self.ghosts.library.set_kind(kind);
        }
    }

    /// Brings the ghosts up to date, and queues the signals for what has changed.
    pub fn end_call(&mut self, settings: &RaceSettings) {
        self.run.announce_void(&mut self.requests);
        let run = (&self.run.timer, &mut self.run.target);
        self.opponents
            .update(settings, run, &mut self.ghosts, &mut self.requests);
        self.ghosts.announce(&mut self.requests);
    }

    /// Does in advance what the first lap would have to do as it starts.
    pub fn prepare(&mut self, settings: &RaceSettings) {
        self.ghosts.announce(&mut self.requests);
        self.requests.emit_once_ghosts_changed();
        let chosen = self.ghosts.chosen(settings).map(|chosen| chosen.1.clone());
        self.ghosts.decode_ahead(chosen);
        if !self.run.timer.is_running() {
            self.run.target.observe(settings);
            self.run.target.take_step();
        }
    }

    /// The end of a physics tick, after the game's nodes and the recorder.
    pub fn tick(&mut self, delta: f64, settings: &RaceSettings) {
        if !self.run.timer.is_running() {
            self.opponents
                .prepare_a_rival(settings, &mut self.run.target, &mut self.requests);
        }
        // A race that runs through pauses still keeps its recorder's time.
        let recorder = self.run.target.recorder(settings);
        let is_recorded = recorder.is_some_and(|it| it.is_inside_tree() && it.can_process());
        if settings.is_paused() && !is_recorded {
            return self.run.note_interruptions(settings);
        }
        self.ledger.note_counted();
        self.count_tick(delta, settings);
    }

    /// Makes up for what the race missed of a tick that is over.
    pub fn settle(&mut self, tick: EndedTick, settings: &RaceSettings) {
        if let Some(running) = &mut self.run.running
            && tick.had_pause
        {
            running.conduct.paused += tick.delta;
            if crate::replay::verify::is_running() {
                let timer = &mut self.run.timer;
                running
                    .interruptions
                    .report_games_own(timer, VoidReason::Pause);
            }
        }
        if tick.is_owed {
            self.count_tick(tick.delta, settings);
            // Their players may have missed the tick too.
            self.opponents.all().for_each(Opponent::level_again);
        }
    }

    fn count_tick(&mut self, delta: f64, settings: &RaceSettings) {
        let has_gates = !settings.gates.is_empty();
        if !(has_gates || self.run.timer.is_running()) {
            return;
        }
        self.run.tick(delta, settings, &mut self.requests);
        let step = self.run.target.take_step();
        self.follow();
        if let Some(space) = self.run.target.space().filter(|_| has_gates) {
            let crossings = self.course.advance(&settings.gates, space, step, delta);
            self.requests.crossings.extend(crossings);
        }
    }

    /// `start_lap()`.
    pub fn start_by_script(&mut self, early: f64, settings: &RaceSettings) {
        let flying = settings.separate_flying_laps && self.run.has_just_finished();
        self.forget_crossings();
        self.start(LapStart { early, flying }, settings);
        self.run.progress = CourseProgress::LeavingGrid;
        // The game may just have put the character on the grid, which crosses no gate.
        self.run.target.take_step();
    }

    /// Does what a gate that was crossed does.
    pub fn cross(&mut self, crossing: GateCrossing, settings: &RaceSettings) {
        let GateCrossing { role, early } = crossing;
        if let Some(early) = self.flying_start.take() {
            return self.start(
                LapStart {
                    early,
                    flying: true,
                },
                settings,
            );
        }
        let is_endless = settings.lap_count == 0;
        match self.run.progress.cross(role, &self.run.timer, is_endless) {
            None => {}
            Some(GateAction::Start) => self.start(
                LapStart {
                    early,
                    flying: false,
                },
                settings,
            ),
            Some(GateAction::Pass(index)) => _ = self.pass_gate(index, early),
            Some(GateAction::Finish) => _ = self.finish(early, settings),
            Some(GateAction::FinishAndStart) => {
                self.finish(early, settings);
                self.flying_start = Some(early);
                let role = GateRole::Start;
                self.requests
                    .crossings
                    .push_front(GateCrossing { role, early });
            }
        }
    }

    pub fn pass_gate(&mut self, index: usize, early: f64) -> bool {
        let Some(time) = self.run.timer.pass_gate(index, early) else {
            return false;
        };
        self.follow();
        let timer = &self.run.timer;
        self.opponents
            .rivals()
            .for_each(|it| _ = it.pass_gate(timer, time));
        let chosen = self.opponents.chosen.as_mut();
        let gap = chosen.map_or(f64::NAN, |it| it.pass_gate(timer, time));
        self.requests
            .emit(RaceSignal::GatePassed(index as i64, time, gap));
        true
    }

    /// Ends the lap, and with the last lap the run. Returns whether it counts.
    pub fn finish(&mut self, early: f64, settings: &RaceSettings) -> bool {
        if !self.run.timer.is_running() {
            return false;
        }
        self.run.check(settings);
        if let Some(time) = self.run.timer.begin_next_lap(early) {
            self.run.progress = CourseProgress::Driving;
            self.run.announce_void(&mut self.requests);
            let is_valid = self.run.timer.void().is_none();
            if is_valid {
                self.requests.emit(RaceSignal::LapFinished(time, false));
            }
            self.requests.emit(RaceSignal::LapStarted);
            return is_valid;
        }
        let ended = self.run.finish(early, self.ghosts.level(), settings);
        self.run.announce_void(&mut self.requests);
        self.run.progress = match settings.lap_count {
            0 => CourseProgress::Waiting,
            _ => CourseProgress::RaceOver,
        };
        match ended {
            Some(ended) if ended.run.label().lap.is_some() => self.keep_finished(ended, settings),
            attempt => {
                self.keep_attempt(attempt, settings);
                return false;
            }
        }
        true
    }

    /// Ends the run with no result, and forgets the gates that it had yet to act on.
    pub fn abandon(&mut self, settings: &RaceSettings) {
        self.forget_crossings();
        self.drop_run(settings);
        self.run.progress = CourseProgress::Waiting;
    }

    pub fn reset(&mut self, settings: &RaceSettings) {
        self.abandon(settings);
        self.run.timer = Default::default();
        let has_best =
            |ghosts: &LevelGhosts| ghosts.run(GhostSource::PersonalBest, settings).is_some();
        let had_best = has_best(&self.ghosts);
        self.ghosts.reset();
        self.ghosts
            .library
            .set_kind(RunKind::new(settings.lap_count, false));
        self.ghosts.announce(&mut self.requests);
        if had_best && !has_best(&self.ghosts) {
            self.requests.emit(RaceSignal::BestChanged(None));
        }
    }

    /// The race is about to leave the tree, perhaps because the game quits. Returns whether a save
    /// has failed.
    pub fn exit_tree(&mut self, settings: &RaceSettings) -> bool {
        self.is_leaving = true;
        self.ghosts.finish_save(&mut self.requests);
        // Loading the next scene takes as long as it takes.
        if let Some(running) = &mut self.run.running {
            running.interruptions.excuse_wait();
            if settings.continue_across_scenes {
                let run = std::mem::take(&mut self.run);
                handover::leave(&settings.node, self.ghosts.level(), run);
            }
        }
        self.requests.has_failed_save()
    }

    /// Saves the best with the changes that a script made to its `GhostData`. A lap that this race
    /// timed also gets the entries of `metadata` that it was finished without.
    pub fn export_best(&self, path: &GString, settings: &RaceSettings) -> Result<(), Failure> {
        let best = self.ghosts.run(GhostSource::PersonalBest, settings);
        let best = best
            .ok_or_else(|| Failure::new(Error::ERR_DOES_NOT_EXIST, "this level has no best yet"))?;
        let mut document = self.ghosts.edited_document(best)?;
        if self.driven_best.as_ref() == Some(best) {
            let metadata = &mut document.label.metadata;
            for entry in to_pairs(&settings.metadata).unwrap_or_default() {
                if metadata.iter().all(|own| own.0 != entry.0) {
                    metadata.push(entry);
                }
            }
        }
        files::write(path, &document.write(&files::limits())?)
    }

    /// The distance to the chosen ghost, without regard to whether it is shown.
    pub fn distance(&self, settings: &RaceSettings) -> Option<f64> {
        let limit = if settings.max_distance > 0.0 {
            settings.max_distance
        } else {
            GhostComparison::default_max_distance(self.run.target.space()?)
        };
        let chosen = self.opponents.chosen.as_ref()?;
        chosen.distance(&self.run.timer, &self.run.target, limit)
    }

    fn start(&mut self, start: LapStart, settings: &RaceSettings) {
        self.drop_run(settings);
        if !settings.player_path.is_empty() && settings.player().is_none() {
            settings
                .misuse("player_path does not lead to a GhostPlayer. Set it to one, or clear it.");
        }
        self.run.start(start, settings, &mut self.requests);
        self.ledger.note_lap_start();
        if settings.attach_replay && !start.flying {
            proof::note_start();
        }
        self.run.progress = CourseProgress::Driving;
        if let Some(space) = self.run.target.space()
            && settings
                .gates
                .iter()
                .any(|gate| gate.spatial().space() != space)
        {
            settings.misuse("of the player and a gate, one is 2D and the other 3D. Use the other class of gate.");
        }
        self.ghosts.library.set_kind(self.run.timer.kind());
        self.ghosts.refresh_if_idle();
        self.requests.emit(RaceSignal::LapStarted);
    }

    fn drop_run(&mut self, settings: &RaceSettings) {
        self.run.announce_void(&mut self.requests);
        let attempt = self.run.abandon(self.ghosts.level(), settings);
        self.keep_attempt(attempt, settings);
        self.opponents.restart(&mut self.requests);
    }

    fn forget_crossings(&mut self) {
        self.flying_start = None;
        self.requests.crossings.clear();
        self.course.restart();
    }

    fn follow(&mut self) {
        let CurrentRun { timer, target, .. } = &self.run;
        self.opponents.all().for_each(|it| it.follow(timer, target));
    }

    fn keep_finished(&mut self, ended: EndedRun, settings: &RaceSettings) {
        let run = &ended.run;
        let mut is_best = false;
        if ended.was_replayed {
            if crate::replay::verify::is_running()
                && let Ok(run) = run.to_run()
            {
                crate::replay::verify::see_lap(&run, ended.conduct);
            }
            self.ghosts.library.set_last_run(run);
        } else {
            if let Ok(Some(replay)) = run.replay() {
                (self.proof_warnings).check(&replay, ended.conduct, &settings.node);
            }
            // Another race or another process may have set a best since this lap began.
            self.ghosts.refresh();
            let job;
            (is_best, job) = self.ghosts.library.add_finished(run, settings.kept);
            self.ghosts
                .save(job, ended.is_long_to_save, &mut self.requests);
        }
        if is_best {
            self.driven_best = Some(run.clone());
            let data = self.ghosts.data(run);
            self.requests.emit(RaceSignal::BestChanged(data));
        }
        self.ghosts.announce(&mut self.requests);
        let lap_time = run.time() - self.run.timer.lap_ends().last().unwrap_or(&0.0);
        self.requests
            .emit(RaceSignal::LapFinished(lap_time, is_best));
        if settings.lap_count > 0 {
            self.requests
                .emit(RaceSignal::RaceFinished(run.time(), is_best));
        }
    }

    fn keep_attempt(&mut self, attempt: Option<EndedRun>, settings: &RaceSettings) {
        if let Some(attempt) = attempt.filter(|attempt| !attempt.was_replayed) {
            let job = self.ghosts.library.add_attempt(&attempt.run, settings.kept);
            self.ghosts
                .save(job, attempt.is_long_to_save, &mut self.requests);
        }
    }
}
