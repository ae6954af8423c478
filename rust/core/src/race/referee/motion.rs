//! When the character moves: in ticks, in frames, or while the game is paused.
//!
//! One that moves in `_process` stands still through all the ticks of a slow frame, and then makes
//! the whole frame's way at once. Timed as one tick's, that step would look like a teleport.

use glam::DVec3;

use super::RaceView;

/// Follows the character from one counted tick to the next.
#[derive(Debug, Default)]
pub(super) struct MotionWatch {
    /// Where it was when the last tick was counted.
    counted: Option<DVec3>,
    /// Where it was when the present frame began.
    frame_start: Option<DVec3>,
    /// Whether a frame has begun since that tick.
    has_had_frame: bool,
    /// Whether it had moved before the game's scripts got the present tick, as a tween moves it.
    moved_before_tick: bool,
    /// The length of the ticks in which it has stood still with no frame to move it.
    unseen_seconds: f64,
    /// Whether its last step was made by a frame.
    is_moved_by_frames: bool,
}

impl MotionWatch {
    /// Starts over from where the character is now.
    pub fn restart(&mut self, view: &dyn RaceView) {
        *self = Self {
            counted: view.position(None),
            ..Self::default()
        };
    }

    /// Whether the character is no longer where the last counted tick left it.
    pub fn has_moved(&self, view: &dyn RaceView) -> bool {
        view.position(None) != self.counted
    }

    /// Notes whether a frame has moved the character since the last counted tick.
    pub fn begin_tick(&mut self, view: &dyn RaceView) {
        self.moved_before_tick = self.has_had_frame && self.has_moved(view);
    }

    /// Notes where the character is before the frame's nodes run.
    pub fn begin_frame(&mut self, view: &dyn RaceView) {
        self.has_had_frame = true;
        self.frame_start = view.position(None);
    }

    /// Returns whether the frame's nodes moved the character.
    pub fn end_frame(&mut self, view: &dyn RaceView) -> bool {
        let ends = self.frame_start.take().zip(view.position(None));
        ends.is_some_and(|(start, end)| start != end)
    }

    /// How much longer than a tick the way since the last counted one may have taken.
    pub fn spare_seconds(&self, view: &dyn RaceView) -> f64 {
        let is_frames_step = self.moved_before_tick || !view.is_in_tick();
        if self.unseen_seconds > 0.0 && is_frames_step && !view.is_moved_by_physics() {
            self.unseen_seconds
        } else {
            0.0
        }
    }

    /// Counts a tick, and returns how long its step took. `None` means that it has no step, because
    /// the frame that will move the character is still to come.
    pub fn count_tick(&mut self, delta: f64, view: &dyn RaceView) -> Option<f64> {
        let spare = self.spare_seconds(view);
        let position = view.position(None);
        let has_moved = std::mem::replace(&mut self.counted, position) != position;
        let had_frame = std::mem::take(&mut self.has_had_frame);
        let moved_before_tick = std::mem::take(&mut self.moved_before_tick);
        if !has_moved && !had_frame {
            self.unseen_seconds += delta;
            return (!self.is_moved_by_frames).then_some(delta);
        }
        let skipped = if self.is_moved_by_frames {
            self.unseen_seconds
        } else {
            0.0
        };
        self.unseen_seconds = 0.0;
        self.is_moved_by_frames = moved_before_tick && !view.is_moved_by_physics();
        Some(delta + spare.max(skipped))
    }
}
