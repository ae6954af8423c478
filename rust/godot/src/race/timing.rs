//! One lap from its start to its ghost: what feeds the core's timer, and what follows the finish.

use std::sync::Arc;

use ghost_core::Document;
use ghost_core::ghost::{Ghost, Space};
use ghost_core::header::{Label, Lap};
use ghost_core::race::{LapRules, Run, TargetPose, VoidReason};
use ghost_core::replay::Replay;
use godot::prelude::*;

use super::interruptions::Interruptions;
use super::target::RaceTarget;
use super::{GhostRace, GhostSource, PendingSignal};
use crate::engine::clock;
use crate::engine::variant::{to_gstring, to_pairs};
use crate::ghost::recorder::{GhostRecorder, StopReason};
use crate::replay;

/// The engine's side of a running lap.
pub(super) struct RunningLap {
    pub space: Space,
    /// The source whose ghost was found not to fit, so that this is said once.
    pub refused: Option<GhostSource>,
    /// The recorder that this lap started. There is none with fixed memory.
    recording: Option<InstanceId>,
    teleports: u32,
    /// A 2D target's last rotation, which tells a flip from half a turn.
    angle: crate::engine::spatial::PoseReader,
    interruptions: Interruptions,
}

impl RunningLap {
    fn recorder(&self) -> Option<Gd<GhostRecorder>> {
        Gd::try_from_instance_id(self.recording?).ok()
    }
}

impl GhostRace {
    pub(super) fn begin_attempt(&mut self) {
        self.end_attempt();
        let target = self.target();
        if self.recorder().is_none() {
            self.misuse("recorder_path does not lead to a GhostRecorder, so the lap is void. Set it to one.");
        } else if target.is_none() {
            self.misuse("the recorder has no target in the tree, so the lap is void. Start the lap once it has.");
        }
        if !self.player_path.is_empty() && self.player().is_none() {
            self.misuse("player_path does not lead to a GhostPlayer. Set it to one, or clear it.");
        }
        let space = target.as_ref().map_or(Space::ThreeD, |target| target.space);
        let rules = LapRules {
            gate_count: self.gate_count.into(),
            checks: if self.rules == Self::RULES_STRICT {
                self.strict_checks
            } else {
                0
            },
            max_hitch: self.max_hitch,
            max_speed: if self.max_speed > 0.0 {
                self.max_speed
            } else {
                LapRules::default_max_speed(space)
            },
        };
        let recorder = self
            .recorder()
            .filter(|_| target.is_some() && !self.fixed_memory);
        let recording = recorder.as_ref().map(Gd::instance_id);
        if let Some(recorder) = recorder {
            let _reentrant = self.base_mut();
            GhostRecorder::start(recorder);
        }
        self.lap
            .start(rules, clock::game_tick_rate(), self.fixed_memory);
        let (teleports, interruptions) = (self.teleports(), Interruptions::start());
        self.attempt = Some(RunningLap {
            space,
            refused: None,
            recording,
            teleports,
            angle: Default::default(),
            interruptions,
        });
        self.display.restart = true;
        self.news.push_back(PendingSignal::LapStarted);
        self.observe();
    }

    /// Ends the lap with no result.
    pub(super) fn end_attempt(&mut self) {
        self.collect_void();
        self.lap.abandon();
        if let Some(mut recorder) = self.attempt.take().and_then(|attempt| attempt.recorder()) {
            recorder.bind_mut().cancel();
        }
    }

    /// The end of a physics tick, after the recorder's sample.
    pub(super) fn tick(&mut self, delta: f64) {
        if !self.lap.is_running() {
            return;
        }
        // A race that runs through pauses still keeps its recorder's time.
        let paused = self.base().get_tree().is_paused();
        if paused || self.menu_open {
            self.note_interruption(VoidReason::Pause, false);
        }
        if let Some(attempt) = &mut self.attempt {
            attempt.interruptions.apply(&mut self.lap);
        }
        if paused
            && self
                .recorder()
                .is_some_and(|recorder| !(recorder.is_inside_tree() && recorder.can_process()))
        {
            return;
        }
        self.lap.advance(delta);
        self.observe();
        self.follow();
    }

    /// Takes a pause or a loss of focus as it happens.
    pub(super) fn interrupt(&mut self, reason: VoidReason) {
        if self.lap.is_running() {
            let stops_ticks = reason == VoidReason::Pause && !self.base().can_process();
            self.note_interruption(reason, stops_ticks);
            self.settle_from_within();
        }
    }

    fn note_interruption(&mut self, reason: VoidReason, stops_ticks: bool) {
        if let Some(attempt) = &mut self.attempt {
            attempt.interruptions.report(&mut self.lap, reason);
            if stops_ticks {
                attempt.interruptions.excuse_wait();
            }
        }
    }

    pub(super) fn collect_void(&mut self) {
        let news = self
            .lap
            .take_news()
            .map(|reason| PendingSignal::LapInvalidated(to_gstring(reason.id())));
        self.news.extend(news);
    }

    pub(super) fn finish_attempt(&mut self) -> bool {
        let Some(attempt) = &mut self.attempt else {
            return false;
        };
        attempt.interruptions.apply(&mut self.lap);
        let replayed = attempt.interruptions.was_replayed();
        self.observe();
        let ghost = self
            .lap
            .void()
            .is_none()
            .then(|| self.take_ghost())
            .flatten();
        if ghost.is_none() {
            self.lap.report(VoidReason::BadPose);
        }
        let run = self
            .lap
            .finish()
            .zip(ghost)
            .and_then(|(lap, ghost)| self.label(ghost, lap, replayed));
        self.end_attempt();
        let Some(run) = run else { return false };

        let (best_count, keep_last) = (self.best_count.into(), self.keep_last_run);
        let (is_best, saved) = if replayed {
            crate::replay::verify::see_lap(&run);
            self.library().show(&run);
            (false, Ok(()))
        } else {
            self.library().submit(&run, best_count, keep_last)
        };
        self.news.extend(
            saved
                .err()
                .map(|reason| PendingSignal::SaveFailed(to_gstring(&reason))),
        );
        if is_best {
            let data = self.display.data(&run);
            self.news.extend([
                PendingSignal::BestChanged(Some(data)),
                PendingSignal::GhostsChanged,
            ]);
        }
        self.news
            .push_back(PendingSignal::LapFinished(run.time(), is_best));
        true
    }

    pub(super) fn target(&self) -> Option<RaceTarget> {
        let last_angle = self
            .attempt
            .as_ref()
            .map(|attempt| attempt.angle)
            .unwrap_or_default();
        RaceTarget::read(&self.recorder()?.bind().target()?, last_angle)
    }

    fn teleports(&self) -> u32 {
        self.recorder()
            .map_or(0, |recorder| recorder.bind().marked_teleports())
    }

    fn observe(&mut self) {
        let (target, teleports) = (self.target(), self.teleports());
        let Some(attempt) = &mut self.attempt else {
            return;
        };
        let teleported = std::mem::replace(&mut attempt.teleports, teleports) != teleports;
        attempt.angle = target
            .as_ref()
            .map(|target| target.angle)
            .unwrap_or_default();
        self.lap.observe(target.map(|target| TargetPose {
            target: target.id,
            pose: target.pose,
            teleported,
        }));
        if attempt.recording.is_none() {
            return;
        }
        let Some(recorder) = attempt.recorder() else {
            self.lap.report(VoidReason::TargetReplaced);
            return;
        };
        let recorder = recorder.bind();
        match recorder.stop_reason() {
            None => self.lap.check_recording(recorder.elapsed()),
            Some(StopReason::Limit) => _ = self.lap.report(VoidReason::BufferFull),
            Some(StopReason::BadPose) => _ = self.lap.report(VoidReason::BadPose),
            Some(StopReason::TargetGone) => _ = self.lap.report(VoidReason::TargetReplaced),
        }
    }

    fn take_ghost(&mut self) -> Option<Ghost> {
        let attempt = self.attempt.as_ref()?;
        if let Some(buffer) = self.lap.buffer() {
            let settings = self.recorder()?.bind().settings(attempt.space);
            let tolerances = [settings.position_tolerance, settings.rotation_tolerance];
            return buffer
                .to_ghost(
                    attempt.space,
                    tolerances,
                    self.lap.elapsed(),
                    &settings.limits,
                )
                .ok();
        }
        attempt.recorder()?.bind_mut().finish()
    }

    fn label(&mut self, ghost: Ghost, lap: Lap, replayed: bool) -> Option<Run> {
        let metadata = to_pairs(&self.metadata).unwrap_or_else(|error| {
            self.misuse(&format!(
                "metadata was left out: {error}. Keep to plain values."
            ));
            Vec::new()
        });
        let replay = (self.attach_replay && !replayed)
            .then(|| self.replay_so_far())
            .flatten();
        let level = self.library().level();
        let label = Label {
            level_id: level.id.clone(),
            level_revision: level.revision,
            metadata,
            lap: Some(lap),
        };
        level
            .admit(Document {
                label,
                replay,
                ..Document::of_ghost(ghost)
            })
            .ok()
    }

    fn replay_so_far(&self) -> Option<Arc<Replay>> {
        let replay = replay::recording_so_far().map(|recording| recording.bind().input());
        if replay.is_none() {
            self.misuse("attach_replay is on, but SReplay is not recording. Open the level with SReplay.record_scene().");
        }
        replay
    }
}
