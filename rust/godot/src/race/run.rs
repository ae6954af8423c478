//! The present or the last run: its clock, its character and its recording.

use ghost_core::ghost::Space;
use ghost_core::race::{CourseProgress, LapStart, LapTimer, LazyRun, Level, VoidReason};
use ghost_core::verify::LapConduct;
use godot::classes::Engine;
use godot::prelude::*;

use super::interruptions::Interruptions;
use super::requests::{RaceRequest, RaceRequests, RaceSignal};
use super::running_lap::RunningLap;
use super::settings::RaceSettings;
use super::target::{RaceTarget, TargetReading};
use crate::engine::clock;
use crate::engine::variant::to_gstring;

/// All that has to go over to another race for a run to go on there.
#[derive(Default)]
pub(super) struct CurrentRun {
    pub timer: LapTimer,
    pub target: RaceTarget,
    pub progress: CourseProgress,
    /// `Some` while the timer runs.
    pub running: Option<RunningLap>,
    /// The physics frame in which the last run was finished.
    finished_frame: Option<u64>,
}

/// A run that has ended and has a ghost.
pub(super) struct EndedRun {
    pub run: LazyRun,
    /// Whether a replay drove any part of it.
    pub was_replayed: bool,
    pub is_long_to_save: bool,
    pub conduct: LapConduct,
}

impl CurrentRun {
    /// Whether a run that starts now follows straight on from a finish.
    pub fn has_just_finished(&self) -> bool {
        self.finished_frame == Some(Engine::singleton().get_physics_frames())
    }

    /// Starts the clock and the recorder. No run may be under way.
    pub fn start(&mut self, start: LapStart, settings: &RaceSettings, requests: &mut RaceRequests) {
        // Whatever happened to the character before now is no part of this run.
        self.target.observe(settings);
        let (recorder, root) = (self.target.recorder(settings), self.target.root(settings));
        if recorder.is_none() {
            settings.misuse("recorder_path does not lead to a GhostRecorder, so the lap is void. Set it to one.");
        } else if root.is_none() {
            settings.misuse("the recorder has no target in the tree, so the lap is void. Start the lap once it has.");
        }
        let space = root.map(|root| root.space());
        let rules = settings.lap_rules(space.unwrap_or(Space::ThreeD));
        self.timer
            .start(rules, clock::game_tick_rate(), settings.fixed_memory);
        self.timer.set_start(start);
        let grace = if start.flying {
            0.0
        } else {
            settings.hitch_grace
        };
        let recorder = recorder.zip(space);
        self.running = Some(RunningLap::new(
            recorder
                .as_ref()
                .map(|(recorder, space)| (recorder, *space)),
            Interruptions::start(grace),
        ));
        if let Some((recorder, _)) = recorder.filter(|_| !settings.fixed_memory) {
            requests.call(RaceRequest::StartRecording(recorder));
        }
        self.observe(settings, false);
        if let Some(running) = &mut self.running {
            running.tick_position = self.target.position(None);
        }
    }

    /// Counts a tick that the game has had.
    pub fn tick(&mut self, delta: f64, settings: &RaceSettings, requests: &mut RaceRequests) {
        let is_paused = settings.is_paused();
        self.note_interruptions(settings);
        self.timer.advance(delta);
        self.observe(settings, true);
        let recorder = self.target.recorder(settings);
        let Some(running) = &mut self.running else {
            return;
        };
        running.tick_position = self.target.position(None);
        let root = self.target.root(settings);
        if !is_paused && root.is_some_and(|it| !it.node().can_process()) {
            self.timer.report(VoidReason::Frozen);
        }
        if !running.catch_up(recorder, (&self.timer, delta), requests) {
            running.check_recording(&mut self.timer);
        }
    }

    /// Applies the hitches and pauses up to now.
    pub fn note_interruptions(&mut self, settings: &RaceSettings) {
        let Some(RunningLap { interruptions, .. }) = &mut self.running else {
            return;
        };
        if settings.is_paused() {
            interruptions.report(&mut self.timer, VoidReason::Pause);
        }
        if settings.menu_open {
            interruptions.report_games_own(&mut self.timer, VoidReason::Pause);
        }
        interruptions.apply(&mut self.timer);
        if settings.is_paused() {
            interruptions.excuse_wait();
        }
    }

    /// Takes a pause or a loss of focus as it happens.
    pub fn interrupt(&mut self, reason: VoidReason, stops_ticks: bool) {
        if let Some(running) = &mut self.running {
            running.interruptions.report(&mut self.timer, reason);
            if stops_ticks {
                running.interruptions.excuse_wait();
            }
        }
    }

    /// Checks the run as a finish does, for one in mid-tick has not been seen by [`Self::tick`].
    pub fn check(&mut self, settings: &RaceSettings) {
        if let Some(running) = &mut self.running {
            running.interruptions.apply(&mut self.timer);
        }
        self.observe(settings, false);
        if let Some(running) = &self.running {
            running.check_recording(&mut self.timer);
        }
    }

    /// Ends a run that has been [checked](Self::check), `early` seconds ago. A valid one is returned,
    /// and a void one if attempts are kept.
    pub fn finish(
        &mut self,
        early: f64,
        level: &Level,
        settings: &RaceSettings,
    ) -> Option<EndedRun> {
        let mut running = self.running.take()?;
        let is_wanted = self.timer.void().is_none() || settings.kept.attempt_count > 0;
        let ghost = is_wanted.then(|| running.take_ghost(&self.timer)).flatten();
        running.cancel();
        if ghost.is_none() {
            self.timer.report(VoidReason::BadPose);
        }
        let lap = self.timer.finish(early);
        self.finished_frame = Some(Engine::singleton().get_physics_frames());
        let was_replayed = running.interruptions.was_replayed();
        let may_attach_replay = lap.is_some() && !was_replayed;
        let outcome = lap.ok_or(self.timer.void().map_or("", VoidReason::id));
        let ghost = ghost.filter(|_| outcome.is_ok() || self.is_kept_as_attempt(settings))?;
        Some(EndedRun {
            run: ghost.into_run(outcome, level, settings, may_attach_replay),
            was_replayed,
            is_long_to_save: running.is_long_to_save,
            conduct: running.conduct,
        })
    }

    /// Ends the run with no result. It is returned if attempts are kept.
    pub fn abandon(&mut self, level: &Level, settings: &RaceSettings) -> Option<EndedRun> {
        let mut running = self.running.take()?;
        let is_kept = self.is_kept_as_attempt(settings);
        let ghost = is_kept.then(|| running.take_ghost(&self.timer)).flatten();
        running.cancel();
        self.timer.abandon();
        let reason = self.timer.void().map_or("abandoned", VoidReason::id);
        Some(EndedRun {
            run: ghost?.into_run(Err(reason), level, settings, false),
            was_replayed: running.interruptions.was_replayed(),
            is_long_to_save: running.is_long_to_save,
            conduct: running.conduct,
        })
    }

    /// Emits `lap_invalidated` if the run has become void since the last call.
    pub fn announce_void(&mut self, requests: &mut RaceRequests) {
        if let Some(reason) = self.timer.take_unreported_void() {
            requests.emit(RaceSignal::LapInvalidated(to_gstring(reason.id())));
        }
    }

    fn is_kept_as_attempt(&self, settings: &RaceSettings) -> bool {
        settings.kept.attempt_count > 0 && self.timer.elapsed() > 0.0
    }

    /// Shows the timer where the character is. One that is gone may come back, if `may_be_absent`.
    fn observe(&mut self, settings: &RaceSettings, may_be_absent: bool) {
        let space = self.target.space();
        let reading = self.target.observe(settings);
        if !self.timer.is_running() {
            return;
        }
        let pose = match reading {
            TargetReading::Present(pose) => Some(pose),
            TargetReading::Reparented(pose) => {
                self.timer.expect_new_target();
                Some(pose)
            }
            // A ghost cannot go from 2D to 3D.
            TargetReading::Replaced(_) if self.target.space() != space => None,
            TargetReading::Replaced(pose) => {
                self.timer.expect_new_target();
                self.progress = CourseProgress::Respawned;
                Some(pose)
            }
            TargetReading::Absent if may_be_absent => return self.timer.expect_new_target(),
            TargetReading::Absent => None,
        };
        self.timer.observe(pose);
    }
}
