//! Where playback is, and which stretch of the recording each step played through.

use crate::ghost::{Ghost, GhostEvent};

/// Times this close, in seconds, are the same moment. Sixty steps of 1/60 s must reach an event at
/// one second whichever way they were rounded.
const SAME_MOMENT: f64 = 1e-7;

/// A playback position in seconds, within `0..=duration`.
///
/// Steps are summed with their rounding error carried over, so hours of ticks do not drift.
/// Arguments that are not finite are ignored.
#[derive(Clone, Debug)]
pub struct Playhead {
    time: f64,
    rounding: f64,
    duration: f64,
    speed: f64,
    looping: bool,
    playing: bool,
    ended: bool,
    /// Whether events at exactly `time` are still to come.
    arrived_by_jump: bool,
}

/// What one [`Playhead::advance`] went through.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlayedSpan {
    /// Playback reached its end, or its start when going backwards, and stopped.
    pub finished: bool,
    /// Playback looped, so the new pose does not follow from the last one.
    pub wrapped: bool,
    spans: [Option<(f64, f64)>; 2],
}

impl PlayedSpan {
    /// The stretches played through, in order. An event is due when `after < time <= until`.
    ///
    /// Going backwards gives none. A step of several loops gives each moment once.
    pub fn spans(&self) -> impl Iterator<Item = (f64, f64)> + use<> {
        self.spans.into_iter().flatten()
    }

    /// The events of `ghost` that are due, in order.
    pub fn events<'a>(&self, ghost: &'a Ghost) -> impl Iterator<Item = &'a GhostEvent> + use<'a> {
        let events = ghost.events();
        let count_until =
            move |time| events.partition_point(|event| ghost.time_of(event.tick) <= time);
        self.spans().flat_map(move |(after, until)| {
            events
                .get(count_until(after)..count_until(until))
                .unwrap_or_default()
        })
    }
}

impl Default for Playhead {
    fn default() -> Self {
        Self {
            time: 0.0,
            rounding: 0.0,
            duration: 0.0,
            speed: 1.0,
            looping: false,
            playing: false,
            ended: false,
            arrived_by_jump: true,
        }
    }
}

impl Playhead {
    /// The position in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The length of what is played, in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// Whether [`Self::advance`] moves the position.
    pub fn is_playing(&self) -> bool {
        self.playing
    }

    /// Whether playback ran off an end, or was sent past the last moment. A seek back clears it.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Seconds of recording for each second played; negative plays backwards.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Whether playback starts over instead of finishing.
    pub fn is_looping(&self) -> bool {
        self.looping
    }

    /// Sets the length, and keeps the position where it fits.
    pub fn set_duration(&mut self, duration: f64) {
        if duration.is_finite() {
            self.duration = duration.max(0.0);
            self.seek(self.time);
        }
    }

    /// Sets [`Self::speed`].
    pub fn set_speed(&mut self, speed: f64) {
        if speed.is_finite() {
            self.speed = speed;
        }
    }

    /// Sets [`Self::is_looping`].
    pub fn set_looping(&mut self, looping: bool) {
        self.looping = looping;
    }

    /// Plays from `from`. At a negative speed, 0 stands for the end.
    pub fn play(&mut self, from: f64) {
        let from_the_end = self.speed < 0.0 && from == 0.0;
        self.seek(if from_the_end { self.duration } else { from });
        self.playing = true;
    }

    /// Stops where it is.
    pub fn pause(&mut self) {
        self.playing = false;
    }

    /// Stops and goes back to the start.
    pub fn stop(&mut self) {
        self.playing = false;
        self.seek(0.0);
        self.arrived_by_jump = true;
    }

    /// Jumps to `time`, passing no events. Those at `time` itself come with the next step, unless
    /// the clock was already there: resuming from the current position repeats nothing.
    pub fn seek(&mut self, time: f64) {
        if !time.is_finite() {
            return;
        }
        let beyond = time > self.duration + SAME_MOMENT;
        let time = if beyond && self.loops() {
            time % self.duration
        } else {
            time.clamp(0.0, self.duration)
        };
        self.arrived_by_jump |= time != self.time;
        self.ended = beyond && !self.loops();
        self.time = time;
        self.rounding = 0.0;
    }

    /// Moves on by `delta` seconds times the speed, if playing.
    #[inline]
    pub fn advance(&mut self, delta: f64) -> PlayedSpan {
        if self.playing {
            self.shift(delta * self.speed)
        } else {
            PlayedSpan::default()
        }
    }

    /// Moves by `step` seconds of recording, whatever the speed, and even while paused.
    #[inline]
    pub fn shift(&mut self, step: f64) -> PlayedSpan {
        let mut sweep = PlayedSpan::default();
        if step == 0.0 || !step.is_finite() {
            return sweep;
        }
        let after = match std::mem::take(&mut self.arrived_by_jump) {
            true if !self.ended => self.time - SAME_MOMENT,
            _ => self.time + SAME_MOMENT,
        };
        let corrected = step - self.rounding;
        let reached = self.time + corrected;
        self.rounding = (reached - self.time) - corrected;
        self.time = reached;

        let forwards = step > 0.0;
        let left = if forwards {
            self.duration - reached
        } else {
            reached
        };
        let was_over = std::mem::take(&mut self.ended) && !self.playing;
        if left <= SAME_MOMENT {
            self.rounding = 0.0;
            if self.loops() {
                sweep.wrapped = true;
                let over = (-left).max(0.0) % self.duration;
                self.time = if forwards { over } else { self.duration - over };
            } else {
                sweep.finished = !was_over;
                self.time = if forwards { self.duration } else { 0.0 };
                self.playing = false;
                self.ended = true;
            }
        }
        if forwards {
            let until = self.time + SAME_MOMENT;
            sweep.spans = if sweep.wrapped {
                let again = if -left >= self.duration {
                    after.max(until)
                } else {
                    until
                };
                [
                    Some((after, f64::INFINITY)),
                    Some((f64::NEG_INFINITY, again)),
                ]
            } else {
                [Some((after, until)), None]
            };
        }
        sweep
    }

    fn loops(&self) -> bool {
        self.looping && self.duration > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: f64 = 1.0 / 60.0;

    fn playing(duration: f64) -> Playhead {
        let mut clock = Playhead::default();
        clock.set_duration(duration);
        clock.play(0.0);
        clock
    }

    fn fired(sweep: PlayedSpan, event: f64) -> usize {
        let due = |&(after, until): &(f64, f64)| after < event && event <= until;
        sweep.spans().filter(due).count()
    }

    #[test]
    fn two_hours_of_ticks_do_not_drift() {
        let mut clock = playing(7200.0);
        for tick in 1..432_000 {
            assert!(!clock.advance(TICK).finished);
            assert!((clock.time() - f64::from(tick) / 60.0).abs() < 1e-11);
        }
        assert!(clock.advance(TICK).finished);
        assert!(clock.has_ended() && !clock.is_playing());
    }

    #[test]
    fn each_event_fires_once_on_its_own_tick() {
        for event in 0..=120 {
            let mut clock = playing(2.0);
            let time = f64::from(event) / 60.0;
            let ticks: Vec<_> = (1..200)
                .filter(|_| fired(clock.advance(TICK), time) > 0)
                .collect();
            assert_eq!(ticks, [event.max(1)]);
        }
    }

    #[test]
    fn resuming_repeats_no_event() {
        let mut clock = playing(2.0);
        assert_eq!(fired(clock.advance(1.0), 1.0), 1);
        clock.pause();
        clock.play(clock.time());
        assert_eq!(fired(clock.advance(TICK), 1.0), 0);
    }

    #[test]
    fn seeking_and_reversing_pass_no_event() {
        let mut clock = playing(2.0);
        clock.seek(1.5);
        assert_eq!(fired(clock.advance(TICK), 1.0), 0);
        clock.set_speed(-1.0);
        assert_eq!(clock.advance(1.0).spans().count(), 0);
        assert!(clock.advance(1.0).finished);
        assert_eq!(clock.time(), 0.0);
    }

    #[test]
    fn a_loop_fires_each_event_once_a_lap() {
        for event in [0.0, 0.5, 1.0] {
            let mut clock = playing(1.0);
            clock.set_looping(true);
            let count: usize = (0..179).map(|_| fired(clock.advance(TICK), event)).sum();
            assert_eq!(count, if event == 1.0 { 2 } else { 3 });
        }
    }

    #[test]
    fn a_huge_step_in_a_loop_is_bounded() {
        let mut clock = playing(1.0);
        clock.set_looping(true);
        clock.advance(0.75);
        assert_eq!(fired(clock.advance(1e9 + 0.5), 0.5), 1);
        assert_eq!(clock.time(), 0.25);
    }

    #[test]
    fn a_seek_past_the_end_ends_and_a_seek_back_returns() {
        let mut clock = playing(2.0);
        clock.seek(2.0);
        assert!(!clock.has_ended());
        clock.seek(3.0);
        assert!(clock.has_ended());
        let sweep = clock.advance(TICK);
        assert!(sweep.finished && fired(sweep, 2.0) == 0);
        assert!(!clock.shift(TICK).finished);
        clock.seek(1.0);
        assert!(!clock.has_ended());
    }

    #[test]
    fn playing_backwards_starts_at_the_end() {
        let mut clock = playing(2.0);
        clock.set_speed(-2.0);
        clock.play(0.0);
        clock.advance(0.25);
        assert_eq!(clock.time(), 1.5);
    }

    #[test]
    fn numbers_that_are_not_finite_change_nothing() {
        let mut clock = playing(2.0);
        clock.advance(1.0);
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            clock.seek(bad);
            clock.set_speed(bad);
            clock.set_duration(bad);
            clock.advance(bad);
        }
        assert_eq!(
            (clock.time(), clock.speed(), clock.duration()),
            (1.0, 1.0, 2.0)
        );
    }
}
