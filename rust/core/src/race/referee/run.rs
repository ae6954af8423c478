//! The present or the last run: its clock, its character and its recording.

use super::interruptions::Interruptions;
use super::{
    CharacterReading, Chore, EndedRun, RaceRequest, RaceRequests, RaceSignal, RaceView,
    RecordingStatus, ReplayMode,
};
use crate::Value;
use crate::ghost::Space;
use crate::ghost::capture::CaptureSettings;
use crate::header::Lap;
use crate::race::{CourseProgress, LapMemory, LapStart, LapTimer, TargetPose, VoidReason};
use crate::verify::{LapConduct, START_NOTE};

/// All that has to go over to another referee for a run to go on there.
#[derive(Debug, Default)]
pub struct CurrentRun {
    pub(super) timer: LapTimer,
    pub(super) progress: CourseProgress,
    /// Each value that `progress` has had in this run, with the seconds from which it had it.
    progress_marks: Vec<(f64, CourseProgress)>,
    pub(super) interruptions: Interruptions,
    pub(super) conduct: LapConduct,
    /// The recorder's settings at the start, if there was one with a target.
    capture: Option<CaptureSettings>,
    /// The engine's tick in which the last run was finished.
    finished_tick: Option<u64>,
}

/// When the character is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    /// At the end of a tick. It may be away between a death and a respawn.
    EachTick,
    /// At the start or the finish, where it has to be there.
    AtLine,
}

impl CurrentRun {
    /// Whether a run that starts now follows straight on from a finish.
    pub(super) fn has_just_finished(&self, view: &dyn RaceView) -> bool {
        self.finished_tick == Some(view.engine_ticks())
    }

    /// Starts the clock and the recorder. No run may be under way.
    pub(super) fn start(
        &mut self,
        start: LapStart,
        view: &mut dyn RaceView,
        requests: &mut RaceRequests,
    ) {
        // Whatever happened to the character before now is no part of this run.
        view.observe_character();
        self.capture = view.capture_settings();
        let space = self.capture.map_or(Space::ThreeD, |capture| capture.space);
        let settings = view.settings();
        (self.timer).start(view.rules(space), view.tick_rate(), settings.memory);
        self.timer.set_start(start);
        self.progress = CourseProgress::Driving;
        self.progress_marks.clear();
        self.interruptions = Interruptions::start(view);
        self.conduct = LapConduct::default();
        requests.chore(Chore::BeginRun(self.timer.kind()));
        let replay = view.replay();
        if settings.attach_replay && !start.flying && replay.mode == ReplayMode::Recording {
            let tick = Value::Int(replay.tick.unwrap_or(0).into());
            requests.chore(Chore::Note(START_NOTE, tick));
        }
        if self.capture.is_some() && settings.memory == LapMemory::Recorder {
            requests.call(RaceRequest::StartRecording);
        }
        self.observe(Look::AtLine, 0.0, view);
    }

    /// Counts a tick that the game has had. The character's step took `spare_seconds` longer.
    pub(super) fn tick(
        &mut self,
        delta: f64,
        spare_seconds: f64,
        view: &mut dyn RaceView,
        requests: &mut RaceRequests,
    ) {
        self.apply_interruptions(view, requests);
        self.timer.advance(delta);
        self.observe(Look::EachTick, spare_seconds, view);
        if !self.timer.is_running() {
            return;
        }
        let seconds = self.timer.elapsed();
        match view.recording() {
            // The character was gone, entered the tree during the tick, or was paused in it.
            RecordingStatus::Open(recorded) if seconds - recorded > delta / 2.0 => {
                requests.call(RaceRequest::CatchUpRecording { seconds });
            }
            status => self.check_recording(status),
        }
    }

    /// Applies the hitches, pauses and menus up to now.
    pub(super) fn apply_interruptions(&mut self, view: &dyn RaceView, requests: &mut RaceRequests) {
        if !self.timer.is_running() {
            return;
        }
        let (is_paused, is_in_menu) = (view.is_paused(), view.settings().menu_open);
        if is_paused || is_in_menu {
            (self.interruptions).report(VoidReason::Pause, &mut self.timer, view);
        }
        // Only the game's own script opens a menu, so this is no pause of the playback's.
        if is_in_menu {
            self.interruptions.report_replayed_pause(view);
        }
        self.interruptions.apply(&mut self.timer, view, requests);
        if is_paused {
            self.interruptions.excuse_wait();
        }
    }

    /// Checks the run at the end of a lap, which may come before [`Self::tick`] has seen its tick.
    pub(super) fn check(
        &mut self,
        spare_seconds: f64,
        view: &mut dyn RaceView,
        requests: &mut RaceRequests,
    ) {
        self.interruptions.apply(&mut self.timer, view, requests);
        self.observe(Look::AtLine, spare_seconds, view);
        self.check_recording(view.recording());
    }

    /// Ends a run that has been [checked](Self::check), `early` seconds ago.
    pub(super) fn finish(&mut self, early: f64, view: &dyn RaceView, requests: &mut RaceRequests) {
        let is_endless = self.timer.rules().is_some_and(|rules| rules.is_endless());
        self.progress = if is_endless {
            CourseProgress::Waiting
        } else {
            CourseProgress::RaceOver
        };
        self.finished_tick = Some(view.engine_ticks());
        let lap = self.timer.finish(early);
        self.hand_in(lap, view, requests);
    }

    /// Ends the run, if one is under way, with no result.
    pub(super) fn abandon(&mut self, view: &dyn RaceView, requests: &mut RaceRequests) {
        self.announce_void(requests);
        if self.timer.is_running() {
            self.timer.abandon();
            self.hand_in(None, view, requests);
        }
    }

    /// Remembers `progress` for a rewind. Call it after anything that may have changed that.
    pub(super) fn mark_progress(&mut self) {
        let last = self.progress_marks.last().map(|&(_, progress)| progress);
        if self.timer.is_running() && last != Some(self.progress) {
            (self.progress_marks).push((self.timer.elapsed(), self.progress));
        }
    }

    /// Takes the run back by `seconds`. Returns false if it began since.
    pub(super) fn rewind(&mut self, seconds: f64, view: &mut dyn RaceView) -> bool {
        use CharacterReading::{Absent, Present, Reparented, Replaced};
        let pose = match view.observe_character() {
            Present(pose) | Reparented(pose) | Replaced(pose) => Some(pose),
            Absent => None,
        };
        if !self.timer.rewind(seconds, pose) {
            return false;
        }
        self.conduct.is_rewound = true;
        let elapsed = self.timer.elapsed();
        self.progress_marks.retain(|&(since, _)| since <= elapsed);
        if let Some(&(_, progress)) = self.progress_marks.last() {
            self.progress = progress;
        }
        true
    }

    /// Emits `lap_invalidated` if the run has become void since the last call.
    pub(super) fn announce_void(&mut self, requests: &mut RaceRequests) {
        if let Some(reason) = self.timer.take_unreported_void() {
            requests.emit(RaceSignal::LapInvalidated(reason));
        }
    }

    /// Has a run that has just ended kept, if it is a `lap` or if attempts are kept.
    fn hand_in(&self, lap: Option<Lap>, view: &dyn RaceView, requests: &mut RaceRequests) {
        let is_attempt_kept = view.settings().keeps_attempts && self.timer.elapsed() > 0.0;
        let (Some(capture), true) = (self.capture, lap.is_some() || is_attempt_kept) else {
            return requests.chore(Chore::DropRecording);
        };
        // The buffer is about to be used again, so its ghost cannot wait for the chore.
        let fixed_ghost = self.timer.buffer().and_then(|buffer| {
            let tolerances = [capture.position_tolerance, capture.rotation_tolerance];
            let duration = self.timer.elapsed();
            (buffer.to_ghost(capture.space, tolerances, duration, &capture.limits)).ok()
        });
        let reason = self.timer.void().map_or("abandoned", VoidReason::id);
        requests.chore(Chore::KeepRun(Box::new(EndedRun {
            outcome: lap.ok_or_else(|| reason.into()),
            fixed_ghost,
            driver: self.interruptions.driver,
            conduct: self.conduct,
        })));
    }

    /// Voids the run if its recording has failed, or is out of step with the clock.
    fn check_recording(&mut self, status: RecordingStatus) {
        match status {
            RecordingStatus::None => {}
            RecordingStatus::Open(seconds) | RecordingStatus::Halted(seconds) => {
                self.timer.check_recording(seconds);
            }
            RecordingStatus::Full => _ = self.timer.report(VoidReason::BufferFull),
            RecordingStatus::BadPose => _ = self.timer.report(VoidReason::BadPose),
        }
    }

    /// Shows the timer where the character is.
    fn observe(&mut self, look: Look, spare_seconds: f64, view: &mut dyn RaceView) {
        let space = view.space();
        let reading = view.observe_character();
        if !self.timer.is_running() {
            return;
        }
        let pose = match reading {
            CharacterReading::Present(pose) => Some(pose),
            CharacterReading::Reparented(pose) => {
                self.timer.expect_new_target();
                Some(pose)
            }
            // A ghost cannot go from 2D to 3D.
            CharacterReading::Replaced(_) if view.space() != space => None,
            CharacterReading::Replaced(pose) => {
                self.timer.expect_new_target();
                self.progress = CourseProgress::Respawned;
                Some(pose)
            }
            CharacterReading::Absent if look == Look::EachTick => {
                return self.timer.expect_new_target();
            }
            CharacterReading::Absent => None,
        };
        // A game may freeze its character on the grid and at the finish, and a pause freezes all.
        let may_be_frozen = look == Look::AtLine || view.is_paused();
        self.timer.observe(pose.map(|pose| TargetPose {
            is_frozen: pose.is_frozen && !may_be_frozen,
            spare_seconds,
            ..pose
        }));
        if pose.is_some_and(|pose| pose.teleported) {
            self.progress.note_teleport();
        }
    }
}
