//! A running lap's recording, and the run that comes of it.
//!
//! The race holds the recording itself, and not only its recorder. So a lap goes on when the character
//! is freed with its recorder, or the scene changes, and the next recorder takes the recording up.

use std::sync::Arc;

use ghost_core::ghost::{Ghost, Space};
use ghost_core::race::LazyGhost;
use ghost_core::race::referee::RecordingStatus;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use crate::ghost::recorder::{GhostRecorder, GhostRecording, StopReason};

/// The race's hold on a lap's recording. It is empty between laps, with fixed memory, and until the
/// recorder has been started.
#[derive(Default)]
pub(super) struct LapRecording(Option<OpenRecording>);

/// A recording, with what was true of its recorder when it began.
struct OpenRecording {
    /// A handle that the recorder shares.
    recording: GhostRecording,
    space: Space,
}

/// A run's ghost, with what its file's header says of it.
pub(super) struct TakenGhost {
    /// In seconds. It is known before a ghost that a thread finishes is.
    pub duration: f64,
    pub space: Space,
    /// It may be unfinished, and then whoever first asks for it does that work.
    pub ghost: LazyGhost,
}

impl From<Ghost> for TakenGhost {
    fn from(ghost: Ghost) -> Self {
        Self {
            duration: ghost.duration(),
            space: ghost.space(),
            ghost: LazyGhost::ready(Arc::new(ghost)),
        }
    }
}

impl LapRecording {
    /// The recording that `recorder` has just started. It is empty if the recorder refused.
    pub fn of(recorder: &Gd<GhostRecorder>) -> Self {
        let recorder = recorder.bind();
        let started = recorder.recording().zip(recorder.target());
        Self(started.map(|(recording, target)| OpenRecording {
            recording,
            space: target.space(),
        }))
    }

    /// A handle on the same recording, for use with no borrow of the race held.
    pub fn get(&self) -> Option<GhostRecording> {
        Some(self.0.as_ref()?.recording.clone())
    }

    /// How the recording stands. `recorder` is the one that the race has at present, which need not
    /// be the one that began it.
    pub fn status(&self, recorder: Option<&Gd<GhostRecorder>>) -> RecordingStatus {
        let Some(OpenRecording { recording, .. }) = &self.0 else {
            return RecordingStatus::None;
        };
        // A recorder that the game has switched off is not to be sampled behind its back.
        let is_off = recorder.is_some_and(|it| it.get_process_mode() == ProcessMode::DISABLED);
        match recording.stop_reason() {
            Some(StopReason::Limit) => RecordingStatus::Full,
            Some(StopReason::BadPose) => RecordingStatus::BadPose,
            _ if is_off || recording.is_closed() => RecordingStatus::Halted(recording.elapsed()),
            // A recording whose target is gone stays open, as the next character may take it up.
            None | Some(StopReason::TargetGone) => RecordingStatus::Open(recording.elapsed()),
        }
    }

    /// Ends the recording and drops it.
    pub fn cancel(&mut self) {
        if let Some(open) = self.0.take() {
            open.recording.take_capture();
        }
    }

    /// Ends the recording. A ghost of many curves, such as bones, is left for the thread that saves it
    /// to finish. `None` if there was none, or it cannot be made into a ghost.
    pub fn take_ghost(&mut self) -> Option<TakenGhost> {
        /// Fitting the open ends of more can take milliseconds.
        const MOST_CURVES_AT_ONCE: usize = 8;
        let open = self.0.take()?;
        let capture = open.recording.take_capture()?;
        if capture.curve_count() <= MOST_CURVES_AT_ONCE {
            return capture.finish().ok().map(TakenGhost::from);
        }
        Some(TakenGhost {
            duration: capture.elapsed(),
            space: open.space,
            ghost: LazyGhost::new(|| capture.finish()),
        })
    }
}
