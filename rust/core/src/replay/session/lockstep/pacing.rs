//! Keeping frames of one tick each up with the wall clock.
//!
//! In lockstep the engine cannot catch up by running several ticks in a frame. So a game that is
//! behind runs frames that are not drawn, with no limiter, until it is on time again.

use crate::replay::pace::LONGEST_UNDRAWN_SECONDS;

/// What to do about the frame that is ending.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct FramePace {
    /// If not, the frame is only run.
    pub draws: bool,
    /// For the engine's own limiter, which sleeps after drawing and before it collects input.
    pub max_fps: u32,
}

impl FramePace {
    pub const HURRY: Self = Self {
        draws: false,
        max_fps: 0,
    };
}

/// Compares the frames so far with the wall clock. All times are seconds on that clock.
#[derive(Debug, Default)]
pub(super) struct Pacing {
    /// When the next frame should begin.
    due: f64,
    /// When the game's code first ran again after the last drawing.
    undrawn_since: Option<f64>,
    /// When the last drawing began, and about how long it took.
    drawn_at: f64,
    drawing_seconds: f64,
}

impl Pacing {
    /// More lost time than this is given up, so that the game does not race after a stall.
    const MOST_LAG_SECONDS: f64 = 0.25;
    /// A game that cannot catch up is still drawn this often.
    const LONGEST_LAGGING_SECONDS: f64 = 0.05;
    /// A game that is asked for more frames a second than this is hurrying, and not just behind.
    const MOST_WATCHED_RATE: f64 = 1000.0;
    /// A game that hurries runs this many times as long as it draws, however slow drawing is, but
    /// never longer than the second figure.
    const HURRYING_TO_DRAWING: f64 = 4.0;
    const LONGEST_HURRYING_SECONDS: f64 = 2.0;

    /// A frame ends `now`. A game that is behind is not drawn until it has caught up.
    pub fn end_frame(&mut self, now: f64, frames_a_second: f64) -> FramePace {
        let period = 1.0 / frames_a_second;
        self.due = (self.due + period).clamp(now - Self::MOST_LAG_SECONDS, now + period);
        let lag = now - self.due;
        if self.undrawn_since.is_none() && self.drawn_at > 0.0 {
            self.drawing_seconds = now - self.drawn_at;
        }
        let undrawn_seconds = now - *self.undrawn_since.get_or_insert(now);
        let longest = match frames_a_second > Self::MOST_WATCHED_RATE {
            true => (Self::HURRYING_TO_DRAWING * self.drawing_seconds)
                .clamp(LONGEST_UNDRAWN_SECONDS, Self::LONGEST_HURRYING_SECONDS),
            false => Self::LONGEST_LAGGING_SECONDS,
        };
        let draws = lag < period || undrawn_seconds > longest;
        if draws {
            (self.undrawn_since, self.drawn_at) = (None, now);
        }
        FramePace {
            draws,
            max_fps: if lag > 0.0 {
                0
            } else {
                frames_a_second.round() as u32
            },
        }
    }

    /// Forgets any lost time.
    pub fn restart(&mut self, now: f64) {
        self.due = now;
    }
}

#[cfg(test)]
mod tests {
    use super::Pacing;

    /// How many frames run and how many are drawn in ten seconds, at 60 a second.
    fn run(code_seconds: f64, draw_seconds: f64) -> (u32, u32) {
        let (mut pacing, mut now, mut frames, mut drawn) = (Pacing::default(), 0.0, 0, 0);
        while now < 10.0 {
            let began = now;
            now += code_seconds;
            let pace = pacing.end_frame(now, 60.0);
            now += f64::from(pace.draws) * draw_seconds;
            if pace.max_fps > 0 {
                now = f64::max(now, began + 1.0 / f64::from(pace.max_fps));
            }
            (frames, drawn) = (frames + 1, drawn + u32::from(pace.draws));
        }
        (frames, drawn)
    }

    #[test]
    fn a_fast_machine_draws_every_frame() {
        let (frames, drawn) = run(0.002, 0.005);
        assert!(
            frames.abs_diff(600) <= 1 && drawn == frames,
            "{frames}, {drawn}"
        );
    }

    #[test]
    fn slow_drawing_is_skipped_and_the_game_keeps_its_speed() {
        let (frames, drawn) = run(0.002, 0.1);
        assert!(
            frames.abs_diff(600) <= 8 && (80..100).contains(&drawn),
            "{frames}, {drawn}"
        );
    }

    #[test]
    fn a_seek_is_drawn_forty_times_a_second() {
        let mut pacing = Pacing::default();
        let draws = |tick: &u32| pacing.end_frame(f64::from(*tick) * 0.001, 60_000.0).draws;
        assert!((40..60).contains(&(0..1000).filter(draws).count()));
    }

    #[test]
    fn a_seek_spends_little_of_its_time_on_slow_drawing() {
        let (mut pacing, mut now) = (Pacing::default(), 0.0);
        for _ in 0..10_000 {
            now += 0.001;
            now += f64::from(pacing.end_frame(now, 60_000.0).draws) * 0.2;
        }
        assert!((11.0..13.5).contains(&now), "{now}");
    }

    #[test]
    fn a_game_that_is_too_slow_by_itself_is_still_drawn() {
        let (frames, drawn) = run(0.03, 0.001);
        assert!(drawn * 4 > frames, "{frames}, {drawn}");
    }
}
