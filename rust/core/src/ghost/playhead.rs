//! Where playback is, and which stretch of the recording each step played through.

use std::ops::Range;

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
    /// The error of the last sum, which the next step corrects.
    rounding: f64,
    duration: f64,
    /// Seconds of the run for each second that passes. It may be negative.
    speed: f64,
    looping: bool,
    playing: bool,
    /// Whether it has stopped by reaching an end.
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
    /// The times that it went from and to, before a loop's end and after it.
    spans: [Option<(f64, f64)>; 2],
}

/// The events that one step passed: those before a loop's end, then those after it.
pub type EventIndices = std::iter::Chain<Range<usize>, Range<usize>>;

impl PlayedSpan {
    /// The stretches played through, in order. An event is due when `after < time <= until`.
    ///
    /// Going backwards gives none. A step of several loops gives each moment once.
    pub fn spans(&self) -> impl Iterator<Item = (f64, f64)> + use<> {
        self.spans.into_iter().flatten()
    }

    /// The events of `ghost` that are due, in order.
    pub fn events<'a>(&self, ghost: &'a Ghost) -> impl Iterator<Item = &'a GhostEvent> + use<'a> {
        self.event_indices(ghost)
            .map(|index| &ghost.events()[index])
    }

    /// The same, as indices into [`Ghost::events`].
    pub fn event_indices(&self, ghost: &Ghost) -> EventIndices {
        let count_until = |time| {
            let events = ghost.events();
            events.partition_point(|event| ghost.time_of(event.tick) <= time)
        };
        let [first, second] = self.spans.map(|span| {
            span.map_or(0..0, |(after, until)| {
                count_until(after)..count_until(until)
            })
        });
        first.chain(second)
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
    /// the playhead was already there: resuming from the current position repeats nothing.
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
        let mut played = PlayedSpan::default();
        if step == 0.0 || !step.is_finite() {
            return played;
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
                played.wrapped = true;
                let over = (-left).max(0.0) % self.duration;
                self.time = if forwards { over } else { self.duration - over };
            } else {
                played.finished = !was_over;
                self.time = if forwards { self.duration } else { 0.0 };
                self.playing = false;
                self.ended = true;
            }
        }
        if forwards {
            let until = self.time + SAME_MOMENT;
            played.spans = if played.wrapped {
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
        played
    }

    /// A run of no length cannot loop.
    fn loops(&self) -> bool {
        self.looping && self.duration > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: f64 = 1.0 / 60.0;

    fn playing(duration: f64) -> Playhead {
        let mut playhead = Playhead::default();
        playhead.set_duration(duration);
        playhead.play(0.0);
        playhead
    }

    fn fired(played: PlayedSpan, event: f64) -> usize {
        let due = |&(after, until): &(f64, f64)| after < event && event <= until;
        played.spans().filter(due).count()
    }

    #[test]
    fn two_hours_of_ticks_do_not_drift() {
        let mut playhead = playing(7200.0);
        for tick in 1..432_000 {
            assert!(!playhead.advance(TICK).finished);
            assert!((playhead.time() - f64::from(tick) / 60.0).abs() < 1e-11);
        }
        assert!(playhead.advance(TICK).finished);
        assert!(playhead.has_ended() && !playhead.is_playing());
    }

    #[test]
    fn each_event_fires_once_on_its_own_tick() {
        for event in 0..=120 {
            let mut playhead = playing(2.0);
            let time = f64::from(event) / 60.0;
            let mut ticks = Vec::new();
            for tick in 1..200 {
                if fired(playhead.advance(TICK), time) > 0 {
                    ticks.push(tick);
                }
            }
            assert_eq!(ticks, [event.max(1)]);
        }
    }

    #[test]
    fn resuming_repeats_no_event() {
        let mut playhead = playing(2.0);
        assert_eq!(fired(playhead.advance(1.0), 1.0), 1);
        playhead.pause();
        playhead.play(playhead.time());
        assert_eq!(fired(playhead.advance(TICK), 1.0), 0);
    }

    #[test]
    fn seeking_and_reversing_pass_no_event() {
        let mut playhead = playing(2.0);
        playhead.seek(1.5);
        assert_eq!(fired(playhead.advance(TICK), 1.0), 0);
        playhead.set_speed(-1.0);
        assert_eq!(playhead.advance(1.0).spans().count(), 0);
        assert!(playhead.advance(1.0).finished);
        assert_eq!(playhead.time(), 0.0);
    }

    #[test]
    fn a_loop_fires_each_event_once_a_lap() {
        for event in [0.0, 0.5, 1.0] {
            let mut playhead = playing(1.0);
            playhead.set_looping(true);
            let count: usize = (0..179).map(|_| fired(playhead.advance(TICK), event)).sum();
            assert_eq!(count, if event == 1.0 { 2 } else { 3 });
        }
    }

    #[test]
    fn a_huge_step_in_a_loop_is_bounded() {
        let mut playhead = playing(1.0);
        playhead.set_looping(true);
        playhead.advance(0.75);
        assert_eq!(fired(playhead.advance(1e9 + 0.5), 0.5), 1);
        assert_eq!(playhead.time(), 0.25);
    }

    #[test]
    fn a_seek_past_the_end_ends_and_a_seek_back_returns() {
        let mut playhead = playing(2.0);
        playhead.seek(2.0);
        assert!(!playhead.has_ended());
        playhead.seek(3.0);
        assert!(playhead.has_ended());
        let played = playhead.advance(TICK);
        assert!(played.finished && fired(played, 2.0) == 0);
        assert!(!playhead.shift(TICK).finished);
        playhead.seek(1.0);
        assert!(!playhead.has_ended());
    }

    #[test]
    fn playing_backwards_starts_at_the_end() {
        let mut playhead = playing(2.0);
        playhead.set_speed(-2.0);
        playhead.play(0.0);
        playhead.advance(0.25);
        assert_eq!(playhead.time(), 1.5);
    }

    #[test]
    fn numbers_that_are_not_finite_change_nothing() {
        let mut playhead = playing(2.0);
        playhead.advance(1.0);
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            playhead.seek(bad);
            playhead.set_speed(bad);
            playhead.set_duration(bad);
            playhead.advance(bad);
        }
        assert_eq!(
            (playhead.time(), playhead.speed(), playhead.duration()),
            (1.0, 1.0, 2.0)
        );
    }
}
