//! The engine's side of a run that is under way: its recording, and the ghost that comes of it.

use std::sync::Arc;

use ghost_core::ghost::Space;
use ghost_core::ghost::capture::CaptureSettings;
use ghost_core::header::{Label, Lap};
use ghost_core::race::{LapTimer, LazyGhost, LazyRun, Level, VoidReason};
use ghost_core::verify::LapConduct;
use glam::DVec3;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::interruptions::Interruptions;
use super::proof::replay_so_far;
use super::requests::{RaceRequest, RaceRequests};
use super::settings::RaceSettings;
use crate::engine::files;
use crate::engine::variant::to_pairs;
use crate::ghost::recorder::{GhostRecorder, GhostRecording, StopReason};

pub(super) struct RunningLap {
    pub interruptions: Interruptions,
    pub conduct: LapConduct,
    /// Where the character was when the clock last counted a tick, and when this frame began.
    pub tick_position: Option<DVec3>,
    pub frame_position: Option<DVec3>,
    /// There is none with fixed memory, nor until the recorder has been started.
    pub recording: Option<GhostRecording>,
    /// Whether finishing and saving the ghost would take longer than a frame. It is so with bones,
    /// which are hundreds of curves. Other laps are saved at once, where any script finds the file.
    pub is_long_to_save: bool,
    /// The recorder's settings at the start, if there was one with a target.
    capture_settings: Option<CaptureSettings>,
}

/// A run's ghost, with its duration and space.
pub(super) struct TakenGhost((f64, Space), LazyGhost);

impl RunningLap {
    pub fn new(
        recorder: Option<(&Gd<GhostRecorder>, Space)>,
        interruptions: Interruptions,
    ) -> Self {
        Self {
            interruptions,
            conduct: LapConduct::default(),
            tick_position: None,
            frame_position: None,
            recording: None,
            is_long_to_save: recorder.is_some_and(|it| it.0.get("record_skeletons").booleanize()),
            capture_settings: recorder.map(|(recorder, space)| recorder.bind().settings(space)),
        }
    }

    /// Has the recording keep up with a tick of `delta` seconds that no recorder sampled, because
    /// the character was gone or entered the tree during it. Returns whether it had to.
    pub fn catch_up(
        &self,
        recorder: Option<Gd<GhostRecorder>>,
        (timer, delta): (&LapTimer, f64),
        requests: &mut RaceRequests,
    ) -> bool {
        let Some(recording) = self.recording.clone().filter(|it| !it.is_closed()) else {
            return false;
        };
        let has_failed = matches!(
            recording.stop_reason(),
            Some(StopReason::Limit | StopReason::BadPose)
        );
        // A recorder that the game has switched off is not to be sampled behind its back.
        let is_off = |it: &Gd<GhostRecorder>| it.get_process_mode() == ProcessMode::DISABLED;
        let is_behind = timer.elapsed() - recording.elapsed() > delta / 2.0;
        let is_due = is_behind && !has_failed && !recorder.as_ref().is_some_and(is_off);
        if is_due {
            requests.call(RaceRequest::CatchUp(recorder, recording, timer.elapsed()));
        }
        is_due
    }

    /// Voids the lap if its recording has failed or is out of step.
    pub fn check_recording(&self, timer: &mut LapTimer) {
        let Some(recording) = &self.recording else {
            return;
        };
        match recording.stop_reason() {
            None | Some(StopReason::TargetGone) => timer.check_recording(recording.elapsed()),
            Some(StopReason::Limit) => _ = timer.report(VoidReason::BufferFull),
            Some(StopReason::BadPose) => _ = timer.report(VoidReason::BadPose),
        }
    }

    /// Ends the recording and drops it.
    pub fn cancel(&mut self) {
        let _ = self.recording.take().map(|it| it.take_capture());
    }

    /// Ends the recording. A ghost that is long to finish is left for a thread.
    pub fn take_ghost(&mut self, timer: &LapTimer) -> Option<TakenGhost> {
        let settings = self.capture_settings.as_ref()?;
        let ghost = if let Some(buffer) = timer.buffer() {
            let tolerances = [settings.position_tolerance, settings.rotation_tolerance];
            buffer.to_ghost(
                settings.space,
                tolerances,
                timer.elapsed(),
                &settings.limits,
            )
        } else {
            let capture = self.recording.take()?.take_capture()?;
            if self.is_long_to_save {
                let size = (capture.elapsed(), settings.space);
                return Some(TakenGhost(size, LazyGhost::new(|| capture.finish())));
            }
            capture.finish()
        };
        let ghost = Arc::new(ghost.ok()?);
        Some(TakenGhost(
            (ghost.duration(), ghost.space()),
            LazyGhost::ready(ghost),
        ))
    }
}

impl TakenGhost {
    /// The run, as a finished lap or else as an attempt that ended for this reason.
    pub fn into_run(
        self,
        outcome: Result<Lap, &str>,
        level: &Level,
        settings: &RaceSettings,
        may_attach_replay: bool,
    ) -> LazyRun {
        let mut metadata = to_pairs(&settings.metadata).unwrap_or_else(|error| {
            settings.misuse(&format!(
                "metadata was left out: {error}. Keep to plain values."
            ));
            Vec::new()
        });
        if let Err(reason) = outcome {
            let key = "void_reason".into();
            metadata.retain(|entry| entry.0 != key);
            metadata.push((key, reason.into()));
        }
        let replay = (settings.attach_replay && may_attach_replay).then(|| replay_so_far(settings));
        let label = Label {
            level_id: level.id.clone(),
            level_revision: level.revision,
            metadata,
            lap: outcome.ok(),
        };
        LazyRun::new(label, self.0, self.1, replay.flatten(), files::limits())
    }
}
