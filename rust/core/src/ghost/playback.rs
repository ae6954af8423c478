//! What a player and a crowd decide alike: when their playhead moves, and whether they show.

use super::{PlayedSpan, Playhead};

/// What moves the playhead. The discriminants are the public `CALLBACK_` constants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CallbackMode {
    /// Each physics tick.
    #[default]
    Physics = 0,
    /// Each frame.
    Idle = 1,
    /// Only the game.
    Manual = 2,
}

impl CallbackMode {
    /// The mode that a script means by `constant`.
    pub fn from_constant(constant: i32) -> Option<Self> {
        let all = [Self::Physics, Self::Idle, Self::Manual];
        all.into_iter().find(|mode| *mode as i32 == constant)
    }
}

/// What a ghost does after its end. The discriminants are the public `END_` constants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum EndBehavior {
    /// It is hidden.
    #[default]
    Hide = 0,
    /// It stays in its last pose.
    Hold = 1,
}

impl EndBehavior {
    /// The behaviour that a script means by `constant`.
    pub fn from_constant(constant: i32) -> Option<Self> {
        let all = [Self::Hide, Self::Hold];
        all.into_iter().find(|end| *end as i32 == constant)
    }
}

/// A [`Playhead`] in a game's main loop.
#[derive(Debug, Clone, Default)]
pub struct Playback {
    /// The position, speed and looping. Jump through the methods below, which keep the rest in step.
    pub playhead: Playhead,
    /// What happens after the end.
    pub end_behavior: EndBehavior,
    mode: CallbackMode,
    is_started: bool,
    jumps: u32,
    /// The physics frame in which playback started, which the next tick may have to make up.
    owed_frame: Option<u64>,
}

impl Playback {
    /// What moves the playhead.
    pub fn mode(&self) -> CallbackMode {
        self.mode
    }

    /// Sets [`Self::mode`].
    pub fn set_mode(&mut self, mode: CallbackMode) {
        (self.mode, self.owed_frame) = (mode, None);
    }

    /// True from `play` or `seek` until `stop`.
    pub fn is_started(&self) -> bool {
        self.is_started
    }

    /// Whether there is a pose to show.
    #[inline]
    pub fn shows(&self) -> bool {
        self.is_started && !(self.playhead.has_ended() && self.end_behavior == EndBehavior::Hide)
    }

    /// Changes with each jump. The signals of a step are void once it has.
    pub fn jumps(&self) -> u32 {
        self.jumps
    }

    /// Goes on with a run of another length.
    pub fn set_duration(&mut self, duration: f64) {
        self.playhead.set_duration(duration);
        self.jumps = self.jumps.wrapping_add(1);
    }

    /// Plays from `from`. `open_frame` is the physics frame under way, if a recording that started
    /// now would count it. So that the two stay level, a playhead whose turn in that tick has
    /// passed makes it up in the next.
    pub fn play(&mut self, from: f64, open_frame: Option<u64>) {
        self.playhead.play(from);
        self.is_started = true;
        self.note_jump();
        self.owed_frame = open_frame;
    }

    /// Jumps to `time`, playing or not.
    pub fn seek(&mut self, time: f64) {
        self.playhead.seek(time);
        self.is_started = true;
        self.note_jump();
    }

    /// Goes back to the start and shows nothing.
    pub fn stop(&mut self) {
        self.playhead.stop();
        self.is_started = false;
        self.note_jump();
    }

    /// The seconds to play in a physics tick, or `None` in another mode. `was_counted` says whether
    /// a physics frame is over and was a tick of game time.
    #[inline]
    pub fn seconds_for_tick(
        &mut self,
        delta: f64,
        was_counted: impl FnOnce(u64) -> bool,
    ) -> Option<f64> {
        (self.mode == CallbackMode::Physics).then(|| {
            let is_late = self.owed_frame.take().is_some_and(was_counted);
            if is_late { 2.0 * delta } else { delta }
        })
    }

    /// The seconds to play in a frame, or `None` in another mode.
    pub fn seconds_for_frame(&self, delta: f64) -> Option<f64> {
        (self.mode == CallbackMode::Idle).then_some(delta)
    }

    /// Plays `seconds` times the speed. Gives `None` unless playing.
    #[inline]
    pub fn advance(&mut self, seconds: f64) -> Option<PlayedSpan> {
        let is_playing = self.playhead.is_playing();
        is_playing.then(|| self.playhead.advance(seconds))
    }

    /// A jump cancels a tick that was owed.
    fn note_jump(&mut self) {
        self.owed_frame = None;
        self.jumps = self.jumps.wrapping_add(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn playing_since(frame: u64) -> Playback {
        let mut playback = Playback::default();
        playback.set_duration(1.0);
        playback.play(0.0, Some(frame));
        playback
    }

    #[test]
    fn a_missed_tick_is_made_up_once_and_only_if_it_counted() {
        let mut late = playing_since(7);
        assert_eq!(late.seconds_for_tick(0.1, |frame| frame == 7), Some(0.2));
        assert_eq!(late.seconds_for_tick(0.1, |_| true), Some(0.1));
        assert_eq!(playing_since(7).seconds_for_tick(0.1, |_| false), Some(0.1));
        let mut sought = playing_since(7);
        sought.seek(0.5);
        assert_eq!(sought.seconds_for_tick(0.1, |_| true), Some(0.1));
    }

    #[test]
    fn each_mode_hears_its_own_callback() {
        let mut playback = playing_since(0);
        let heard = [0, 1, 2].map(|constant| {
            playback.set_mode(CallbackMode::from_constant(constant).unwrap());
            let tick = playback.seconds_for_tick(1.0, |_| true);
            (tick, playback.seconds_for_frame(1.0))
        });
        assert_eq!(heard, [(Some(1.0), None), (None, Some(1.0)), (None, None)]);
        assert_eq!(CallbackMode::from_constant(3), None);
    }

    #[test]
    fn it_shows_from_a_start_until_the_end_or_a_stop() {
        let mut playback = playing_since(0);
        assert!(playback.shows());
        assert!(playback.advance(2.0).is_some_and(|played| played.finished));
        assert!(!playback.shows());
        playback.end_behavior = EndBehavior::Hold;
        assert!(playback.shows());
        playback.stop();
        assert!(!playback.shows() && playback.advance(1.0).is_none());
    }
}
