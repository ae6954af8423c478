//! One recording. It is shared, so that it can outlive its recorder and go on in another.
//!
//! The recorder counts each tick's time into it, and later asks for a sample. That has the
//! [`TargetSampler`] read the game, and hands what has changed to the core's capture. A race holds
//! the same recording, so that a lap survives a respawn.
//!
//! A recording is running, has failed, or is closed. One that has failed keeps its capture, so what
//! it had until then can be taken, and one that only lost its target can go on with another. Taking
//! the capture closes it for good.

use std::cell::RefCell;
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::{CaptureChange, CaptureSettings, CaptureWorker, GhostCapture};
use godot::classes::Engine;
use godot::prelude::*;

use super::target_sampler::{Reading, RecordedParts, TargetSampler};
use crate::engine::background::MAY_START_THREADS;
use crate::engine::spatial::PoseReader;
use crate::kinds::pose::identity;
use crate::scene::ClassInfo;
use crate::scene::resources::{KEPT_ENTRY, SPAWNED_ENTRY};

/// Why a recording ended by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopReason {
    /// It has reached `max_duration`, or as much as a file can hold.
    Limit,
    /// The target's pose, or another value, cannot be stored.
    BadPose,
    /// The target has been freed or has left the tree.
    TargetGone,
}

/// Why a recording ended by itself, in the words that `recording_failed` gives. [`StopReason`]
/// groups these by what can be done about them.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum RecordingError {
    #[error("the target was freed")]
    TargetFreed,
    #[error("the target left the tree")]
    TargetLeft,
    #[error("the target's pose is not a finite number")]
    BadPose,
    /// The core has refused a sample.
    #[error(transparent)]
    Capture(#[from] ghost_core::Error),
}

/// A handle on a recording, which its clones share. Its methods hold no borrow while a script can
/// run.
#[derive(Clone)]
pub(crate) struct GhostRecording(Rc<RefCell<RecordingProgress>>);

/// What all handles on one recording share.
struct RecordingProgress {
    /// Turns the samples into a ghost. `None` once the recording has been taken or dropped.
    capture: Option<CaptureWorker>,
    /// `None` while it reads the target, whose script may call back, and once the recording is
    /// closed.
    sampler: Option<Box<TargetSampler>>,
    /// Why it has ended by itself. What was recorded until then can still be taken.
    error: Option<RecordingError>,
    /// The one recorder that may sample it.
    recorder: InstanceId,
    /// The last physics frame whose time is in it.
    counted_frame: Option<u64>,
    /// The seconds of the ticks that have been counted and not yet sampled.
    unsampled: f64,
    /// Whether it is of a whole level. It is kept here, as the sampler may be away.
    is_clip: bool,
    /// The resources that its ghost names by number. It is the very array that the sampler adds to.
    kept: VarArray,
    /// The names of what it could not hold, saved from the sampler when the capture is taken.
    unrecorded: Vec<String>,
}

impl GhostRecording {
    /// Begins a recording that belongs to `recorder`, and reads its time 0. It may run the game's
    /// scripts. Fails if the target's pose is not finite, or if the core refuses the settings or a
    /// first value.
    pub(super) fn start(
        recorder: &Gd<Node>,
        settings: CaptureSettings,
        parts: RecordedParts,
    ) -> Result<Self, RecordingError> {
        let id = recorder.instance_id();
        let (_, pose) = parts
            .pose(&mut PoseReader::default(), settings.space)
            .ok_or(RecordingError::BadPose)?;
        let capture = GhostCapture::new(settings, pose, identity(settings.space))?;
        let mut capture = CaptureWorker::new(capture);
        // Fitting a level's curves costs more than reading the level, so a thread does that.
        if settings.is_clip && MAY_START_THREADS {
            capture.start_thread();
        }
        let mut sampler = Box::new(TargetSampler::start(recorder, parts, &settings));
        capture.push(sampler.out.writer.take())?;
        Ok(Self(Rc::new(RefCell::new(RecordingProgress {
            capture: Some(capture),
            kept: sampler.out.resources.kept.clone(),
            sampler: Some(sampler),
            error: None,
            unrecorded: Vec::new(),
            recorder: id,
            counted_frame: None,
            unsampled: 0.0,
            is_clip: settings.is_clip,
        }))))
    }

    /// Goes on under `recorder` with another target, which the ghost jumps to. It forgets an
    /// earlier failure, and may run the game's scripts.
    pub(super) fn retarget(
        &self,
        recorder: &Gd<Node>,
        parts: RecordedParts,
    ) -> Result<(), RecordingError> {
        {
            let mut state = self.0.borrow_mut();
            (state.recorder, state.error) = (recorder.instance_id(), None);
        }
        self.with_sampler(|sampler| sampler.retarget(recorder, parts))?;
        self.push(CaptureChange::Teleport)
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

    /// Whether it is running, and its recorder and its target are both still in the tree.
    pub(crate) fn is_attached(&self) -> bool {
        let recorder = Gd::<Node>::try_from_instance_id(self.0.borrow().recorder);
        self.is_running()
            && recorder.is_ok_and(|recorder| recorder.is_inside_tree())
            && self.check_target().is_ok()
    }

    /// Whether it is of a whole level.
    pub(super) fn is_clip(&self) -> bool {
        self.0.borrow().is_clip
    }

    /// Whether `recorder` began it, or was the last to go on with it.
    pub(super) fn belongs_to(&self, recorder: InstanceId) -> bool {
        self.0.borrow().recorder == recorder
    }

    /// The seconds of game time that it has counted, sampled or not. 0 once it is closed.
    pub(crate) fn elapsed(&self) -> f64 {
        let state = self.0.borrow();
        state
            .capture
            .as_ref()
            .map_or(0.0, |capture| capture.elapsed() + state.unsampled)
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
    /// added or reparented during the tick. With no character the ghost is hidden. It may
    /// run the game's scripts.
    pub(crate) fn catch_up(&self, seconds: f64) {
        /// Two sums of the same deltas differ by less than this.
        const ROUNDING: f64 = 1e-6;
        let delta = seconds - self.elapsed();
        if delta < ROUNDING {
            return;
        }
        if matches!(
            self.stop_reason(),
            Some(StopReason::Limit | StopReason::BadPose)
        ) {
            return;
        }
        // This frame may have been counted already, and the missed time comes on top.
        self.0.borrow_mut().counted_frame = None;
        self.count_tick(delta);
        let result = if self.is_attached() {
            self.sample(Reading::Ordinary)
        } else {
            self.hold()
        };
        if let Err(error) = result {
            self.fail(error);
        }
    }

    /// Closes it at once, without the ticks that have not been sampled. `None` if it is closed
    /// already. The capture is `Send`, so another thread can do the work of `finish`.
    pub(crate) fn take_capture(&self) -> Option<GhostCapture> {
        let mut state = self.0.borrow_mut();
        if let Some(sampler) = state.sampler.take() {
            state.unrecorded = sampler.unrecorded_names();
        }
        state.kept = VarArray::new();
        state.capture.take()?.into_capture()
    }

    /// The last `seconds` of what has been sampled, while the recording goes on. `None` if it is
    /// closed, or if the core cannot make a ghost of them.
    pub(super) fn clip(&self, seconds: f64) -> Option<Ghost> {
        self.0.borrow_mut().capture.as_mut()?.clip(seconds)?.ok()
    }

    /// The object metadata that a `GhostData` of it needs besides its ghost. Call it before
    /// [`Self::take_capture`], which drops both values.
    pub(super) fn entries(&self) -> [(&'static str, Variant); 2] {
        let state = self.0.borrow();
        let spawned = match &state.sampler {
            Some(sampler) if state.is_clip => sampler.spawned_names(),
            _ => VarDictionary::new(),
        };
        [
            (KEPT_ENTRY, state.kept.to_variant()),
            (SPAWNED_ENTRY, spawned.to_variant()),
        ]
    }

    /// [`NodeTree::nodes_of`](super::node_tree::NodeTree::nodes_of). `None` if the recording has
    /// ended, is in the middle of a reading, or follows no nodes.
    pub(crate) fn nodes_of(
        &self,
        is_wanted: impl Fn(&ClassInfo) -> bool,
    ) -> Option<Vec<InstanceId>> {
        let state = self.0.borrow();
        let nodes = state.sampler.as_ref()?.nodes()?;
        state.error.is_none().then(|| nodes.nodes_of(is_wanted))
    }

    /// The names of what it has met and cannot hold. They outlast the closing of the recording.
    pub(super) fn unrecorded_names(&self) -> Vec<String> {
        let state = self.0.borrow();
        (state.sampler.as_ref())
            .map_or_else(|| state.unrecorded.clone(), |it| it.unrecorded_names())
    }

    /// Forgets the last `seconds`, which the game has been rewound over.
    pub(super) fn cut_back(&self, seconds: f64) {
        if let Some(sampler) = &mut self.0.borrow_mut().sampler {
            sampler.out.time -= seconds;
        }
        // An error that this uncovers comes up again with the next sample.
        _ = self.push(CaptureChange::CutBack(seconds));
    }

    /// Makes the next sample a cut, so that the ghost jumps there.
    pub(super) fn mark_teleport(&self) {
        // An error that this uncovers comes up again with the next sample.
        _ = self.push(CaptureChange::Teleport);
    }

    /// Adds an event to the tick that is under way. Fails if a file could not hold it.
    pub(super) fn add_event(&self, name: &str, value: Value) -> Result<(), RecordingError> {
        self.push(CaptureChange::Event(Box::new((name.to_owned(), value))))
    }

    /// Marks it as ended by itself. The ticks that were counted and not sampled are dropped.
    /// Emitting `recording_failed` is left to the caller.
    pub(super) fn fail(&self, error: RecordingError) {
        let mut state = self.0.borrow_mut();
        (state.error, state.unsampled) = (Some(error), 0.0);
    }

    /// Fails if the target is gone. It passes while a reading has the sampler.
    pub(super) fn check_target(&self) -> Result<(), RecordingError> {
        match self
            .0
            .borrow()
            .sampler
            .as_ref()
            .map(|sampler| &sampler.parts.target)
        {
            Some(target) if !target.is_instance_valid() => Err(RecordingError::TargetFreed),
            Some(target) if !target.is_inside_tree() => Err(RecordingError::TargetLeft),
            _ => Ok(()),
        }
    }

    /// Adds `delta` seconds, unless this physics frame has been counted already. Returns whether no
    /// time was waiting for a sample before, so that the caller has to arrange one.
    pub(super) fn count_tick(&self, delta: f64) -> bool {
        let (mut state, frame) = (
            self.0.borrow_mut(),
            Engine::singleton().get_physics_frames(),
        );
        let is_first = state.unsampled == 0.0;
        if state.counted_frame.replace(frame) != Some(frame) {
            state.unsampled += delta;
            if let Some(sampler) = &mut state.sampler {
                sampler.see_tick();
            }
        }
        is_first
    }

    /// Notes what has moved in a frame. It runs no script.
    pub(super) fn see_frame(&self, delta: f64) {
        if let Some(sampler) = &mut self.0.borrow_mut().sampler {
            sampler.see_frame(delta);
        }
    }

    /// Takes one sample for all the ticks that have been counted. If there are none, an ordinary
    /// reading does nothing, and a clip's last one reads the tick that is under way. It may run the
    /// game's scripts.
    pub(super) fn sample(&self, reading: Reading) -> Result<(), RecordingError> {
        self.check_target()?;
        let delta = std::mem::take(&mut self.0.borrow_mut().unsampled);
        if delta == 0.0 && reading == Reading::Ordinary {
            return Ok(());
        }
        // The outer `None` is a call from within another reading, and the inner one a broken pose.
        if self.with_sampler(|sampler| sampler.read(delta, reading))? == Some(None) {
            return Err(RecordingError::BadPose);
        }
        // The changes are in the capture, but no time has passed to make a sample of.
        if delta == 0.0 {
            return Ok(());
        }
        self.push(CaptureChange::Sample(delta))?;
        // The frame in which a clip is taken gets no work on a copy on top.
        if reading == Reading::Ordinary && self.is_clip() {
            self.with_sampler(TargetSampler::let_player_stand_by)?;
        }
        Ok(())
    }

    /// Takes a sample with the ghost hidden, for time in which there is no character.
    fn hold(&self) -> Result<(), RecordingError> {
        self.with_sampler(TargetSampler::hide)?;
        let delta = std::mem::take(&mut self.0.borrow_mut().unsampled);
        self.push(CaptureChange::Sample(delta))
    }

    /// Runs `work` with no borrow held, and hands what it found to the capture. Gives `None`, and
    /// does not run it, if the recording is closed or the call comes from a script within another.
    fn with_sampler<T>(
        &self,
        work: impl FnOnce(&mut TargetSampler) -> T,
    ) -> Result<Option<T>, RecordingError> {
        let Some(mut sampler) = self.0.borrow_mut().sampler.take() else {
            return Ok(None);
        };
        let result = work(&mut sampler);
        let state = &mut *self.0.borrow_mut();
        // If a script has closed the recording meanwhile, the sampler is dropped here.
        if let Some(capture) = &mut state.capture {
            capture.push(state.sampler.insert(sampler).out.writer.take())?;
        }
        Ok(Some(result))
    }

    /// Hands a change to the capture. Once that has been taken, it does nothing.
    fn push(&self, change: CaptureChange) -> Result<(), RecordingError> {
        let mut state = self.0.borrow_mut();
        Ok(state
            .capture
            .as_mut()
            .map_or(Ok(()), |capture| capture.push([change]))?)
    }
}
