//! Turns an animation's position into a line that is straight while it plays, and so costs next to
//! nothing in a file.

/// What an animation player reports on one tick. Times are seconds.
#[derive(Debug, Clone, Copy)]
pub struct AnimationReading {
    /// Where it is in its animation.
    pub position: f64,
    /// Seconds of animation for each second of game time; 0 when it is not playing.
    pub speed: f64,
    /// The animation's length.
    pub length: f64,
    /// Whether it starts over at its end.
    pub loops: bool,
    /// How old the position may be: a frame, if the animation does not move in ticks.
    pub staleness: f64,
}

/// Follows one animation player. A looping animation's time goes on past its length.
#[derive(Debug, Clone, Default)]
pub struct AnimationClock {
    time: f64,
}

impl AnimationClock {
    /// The most that a stale position is smoothed by, in seconds of game time.
    const MOST_STALENESS: f64 = 1.0 / 30.0;

    /// Starts over at `position`, for another animation.
    pub fn restart(&mut self, position: f64) -> f64 {
        self.time = position;
        position
    }

    /// The time `delta` seconds after the last one, and whether the animation jumped to get there.
    pub fn follow(&mut self, delta: f64, reading: AnimationReading) -> (f64, bool) {
        let AnimationReading {
            position,
            speed,
            length,
            loops,
            staleness,
        } = reading;
        let mut expected = self.time + delta * speed;
        let mut seen = position;
        if loops && length > 0.0 {
            seen += ((expected - position) / length).round() * length;
        } else {
            expected = expected.min(length).max(0.0);
        }
        let slack = 0.99 * staleness.min(Self::MOST_STALENESS) * speed.abs();
        let surprise = (seen - expected).abs();
        let jumped = surprise > slack + 1e-4 && (seen - self.time) * speed < 0.0 || surprise > 0.1;
        self.time = if surprise <= slack { expected } else { seen };
        (self.time, jumped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: f64 = 1.0 / 120.0;

    fn reading(position: f64, loops: bool) -> AnimationReading {
        AnimationReading {
            position,
            speed: 1.0,
            length: 0.6,
            loops,
            staleness: 1.0 / 60.0,
        }
    }

    #[test]
    fn a_loop_that_moves_once_a_frame_becomes_a_straight_line() {
        let mut clock = AnimationClock::default();
        for tick in 1..2000 {
            let position = (f64::from(tick / 2) / 60.0) % 0.6;
            let (time, jumped) = clock.follow(TICK, reading(position, true));
            assert!(!jumped && (time - f64::from(tick) * TICK).abs() < 1e-9);
        }
    }

    #[test]
    fn playing_the_same_animation_again_is_a_jump() {
        let mut clock = AnimationClock::default();
        clock.restart(0.05);
        assert_eq!(clock.follow(TICK, reading(0.0, false)), (0.0, true));
    }

    #[test]
    fn time_stops_at_the_end_of_an_animation_that_does_not_loop() {
        let mut clock = AnimationClock::default();
        clock.restart(0.595);
        assert_eq!(clock.follow(TICK, reading(0.6, false)), (0.6, false));
    }
}
