//! One recording. It is shared, so that it can outlive its recorder and go on in another.

use std::cell::RefCell;
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::capture::{CaptureSettings, GhostCapture};
use godot::classes::Engine;
use godot::prelude::*;

use super::character_sampler::{CharacterSampler, RecordedParts, read_pose};
use super::pose::identity;
use crate::engine::spatial::{PoseReader, Spatial};

/// Why a recording ended by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopReason {
    Limit,
    BadPose,
    TargetGone,
}

/// The same, with the words for `recording_failed`.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum RecordingError {
    #[error("the target was freed")]
    TargetFreed,
    #[error("the target left the tree")]
    TargetLeft,
    #[error("the target's pose is not a finite number")]
    BadPose,
    #[error(transparent)]
    Capture(#[from] ghost_core::Error),
}

/// A handle on a recording. Its methods hold no borrow while a script can run.
#[derive(Clone)]
pub(crate) struct GhostRecording(Rc<RefCell<RecordingState>>);

struct RecordingState {
    /// `None` once the recording has been taken or dropped.
    capture: Option<GhostCapture>,
    /// `None` while it reads the target, whose script may call back.
    sampler: Option<CharacterSampler>,
    error: Option<RecordingError>,
    /// The one recorder that may sample it.
    recorder: InstanceId,
    /// The physics frame of the last sample.
    sampled_frame: Option<u64>,
}

impl GhostRecording {
    /// Reads time 0. It may run the game's scripts.
    pub(super) fn start(
        recorder: &Gd<Node>,
        target: Spatial,
        settings: CaptureSettings,
        parts: RecordedParts,
    ) -> Result<Self, RecordingError> {
        let id = recorder.instance_id();
        let pose = read_pose(&mut PoseReader::default(), &target).ok_or(RecordingError::BadPose)?;
        let mut capture = GhostCapture::new(settings, pose, identity(settings.space))?;
        let sampler = CharacterSampler::start(recorder, target, &mut capture, parts)?;
        Ok(Self(Rc::new(RefCell::new(RecordingState {
            capture: Some(capture),
            sampler: Some(sampler),
            error: None,
            recorder: id,
            sampled_frame: None,
        }))))
    }

    /// Goes on under `recorder` with another target, which the ghost jumps to.
    pub(super) fn retarget(
        &self,
        recorder: &Gd<Node>,
        target: Spatial,
        parts: RecordedParts,
    ) -> Result<(), RecordingError> {
        let id = recorder.instance_id();
        let Some(mut capture) = self.0.borrow_mut().capture.take() else {
            return Ok(());
        };
        capture.mark_teleport();
        let sampler = CharacterSampler::start(recorder, target, &mut capture, parts);
        let mut state = self.0.borrow_mut();
        (state.capture, state.recorder, state.error) = (Some(capture), id, None);
        state.sampler = Some(sampler?);
        Ok(())
    }

    /// Whether it has neither been taken nor ended by itself.
    pub(crate) fn is_running(&self) -> bool {
        let state = self.0.borrow();
        state.capture.is_some() && state.error.is_none()
    }

    /// Whether a script or another lap has stopped, cancelled or replaced it.
    pub(crate) fn is_closed(&self) -> bool {
        self.0.borrow().capture.is_none()
    }

    /// Whether its recorder and its target are both still in the tree.
    pub(crate) fn is_attached(&self) -> bool {
        let recorder = Gd::<Node>::try_from_instance_id(self.0.borrow().recorder);
        self.is_running()
            && recorder.is_ok_and(|recorder| recorder.is_inside_tree())
            && self.check_target().is_ok()
    }

    pub(super) fn belongs_to(&self, recorder: InstanceId) -> bool {
        self.0.borrow().recorder == recorder
    }

    /// What the ghost's duration would be if it were finished now.
    pub(crate) fn elapsed(&self) -> f64 {
        self.0
            .borrow()
            .capture
            .as_ref()
            .map_or(0.0, GhostCapture::elapsed)
    }

    /// Why it ended by itself. After [`StopReason::TargetGone`] it can be held and resumed.
    pub(crate) fn stop_reason(&self) -> Option<StopReason> {
        Some(match self.0.borrow().error.as_ref()? {
            RecordingError::TargetFreed | RecordingError::TargetLeft => StopReason::TargetGone,
            RecordingError::Capture(ghost_core::Error::Limit { .. }) => StopReason::Limit,
            RecordingError::BadPose | RecordingError::Capture(_) => StopReason::BadPose,
        })
    }

    /// Brings it up to `seconds`, for a tick that no recorder sampled: Godot skips a node that was
    /// added or reparented during the tick. With no character the ghost stays where it was. It may
    /// run the game's scripts.
    pub(crate) fn catch_up(&self, seconds: f64) {
        /// Two sums of the same deltas differ by less than this.
        const ROUNDING: f64 = 1e-6;
        let delta = seconds - self.elapsed();
        if delta < ROUNDING {
            return;
        }
        let result = match self.stop_reason() {
            None if self.is_attached() => self.read(delta),
            None | Some(StopReason::TargetGone) => self.hold(delta),
            Some(StopReason::Limit | StopReason::BadPose) => Ok(()),
        };
        if let Err(error) = result {
            self.fail(error);
        }
    }

    /// Ends it at once. The capture is `Send`, so another thread can do the work of `finish`.
    pub(crate) fn take_capture(&self) -> Option<GhostCapture> {
        let mut state = self.0.borrow_mut();
        state.sampler = None;
        state.capture.take()
    }

    pub(super) fn mark_teleport(&self) {
        if let Some(capture) = &mut self.0.borrow_mut().capture {
            capture.mark_teleport();
        }
    }

    pub(super) fn add_event(&self, name: &str, value: Value) -> Result<(), RecordingError> {
        match &mut self.0.borrow_mut().capture {
            Some(capture) => Ok(capture.add_event(name, value)?),
            None => Ok(()),
        }
    }

    pub(super) fn fail(&self, error: RecordingError) {
        self.0.borrow_mut().error = Some(error);
    }

    pub(super) fn check_target(&self) -> Result<(), RecordingError> {
        match self
            .0
            .borrow()
            .sampler
            .as_ref()
            .map(|sampler| &sampler.target)
        {
            Some(target) if !target.is_alive() => Err(RecordingError::TargetFreed),
            Some(target) if !target.is_inside_tree() => Err(RecordingError::TargetLeft),
            _ => Ok(()),
        }
    }

    /// Takes this tick's sample, unless it has been taken. It may run the game's scripts.
    pub(super) fn sample(&self, delta: f64) -> Result<(), RecordingError> {
        if self.0.borrow().sampled_frame == Some(Engine::singleton().get_physics_frames()) {
            return Ok(());
        }
        self.check_target()?;
        self.read(delta)
    }

    fn read(&self, delta: f64) -> Result<(), RecordingError> {
        let Some(mut sampler) = self.0.borrow_mut().sampler.take() else {
            return Ok(());
        };
        let read = sampler.read(delta);
        {
            let state = &mut *self.0.borrow_mut();
            let Some(capture) = &mut state.capture else {
                return Ok(());
            };
            state.sampler.insert(sampler).hand_over(capture);
        }
        read.ok_or(RecordingError::BadPose)?;
        self.hold(delta)
    }

    fn hold(&self, delta: f64) -> Result<(), RecordingError> {
        let mut state = self.0.borrow_mut();
        state.sampled_frame = Some(Engine::singleton().get_physics_frames());
        match &mut state.capture {
            Some(capture) => Ok(capture.sample(delta)?),
            None => Ok(()),
        }
    }
}
