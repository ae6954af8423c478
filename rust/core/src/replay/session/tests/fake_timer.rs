//! How Godot turns the wall clock into a frame's ticks and its idle step, for the two ways in which
//! lockstep sets it up: with no jitter fix, and with a huge one and the pattern "at most one tick".

/// The engine's frame timer.
#[derive(Debug, Default)]
pub struct FakeTimer {
    /// Seconds that frames have had and no tick has used.
    pub unused: f64,
    /// Seconds of the wall clock that no frame has had.
    spare: f64,
}

impl FakeTimer {
    /// The ticks and the idle step of a frame that begins `elapsed` seconds after the last one.
    pub fn advance(&mut self, elapsed: f64, rate: f64, jitter_fix: f64) -> (u32, f64) {
        let (tick, due) = (1.0 / rate, self.spare + elapsed);
        let (mut ticks, mut step) = (((self.unused + due) * rate).floor(), due);
        if jitter_fix > 1.0 {
            (ticks, step) = (ticks.clamp(0.0, 1.0), due.clamp(tick * 11.0 / 12.0, tick));
        }
        let least = ticks * tick - self.unused;
        step = step.clamp(least, least + tick).max(elapsed / 8.0);
        self.unused = step - least;
        if self.unused > tick {
            let extra = (self.unused * rate).floor();
            (self.unused, ticks) = (self.unused - extra * tick, ticks + extra);
        }
        self.spare = due - step;
        (ticks as u32, step)
    }
}
