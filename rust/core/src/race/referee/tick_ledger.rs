//! Which ticks count on a lap's clock, when a pause begins or ends inside one.
//!
//! A race has its turn after the game's nodes. If one of them pauses the tree, or moves the race in
//! it, the engine skips that turn although the character has had its own. If the pause ends after the
//! turn, physics takes a step all the same. So each tick is opened before the game's nodes, and when
//! it is over, it is owed to the clock if the game ran in any part of it.

/// A tick, before any of the game's nodes has had it.
#[derive(Clone, Copy, Debug)]
pub(super) struct TickStart {
    /// Its length in seconds of game time.
    pub delta: f64,
    /// Whether the game stands still at this point.
    pub is_paused: bool,
    /// The engine's count of it.
    pub engine_tick: u64,
    /// Its number in the recording or the playback, if there is one.
    pub replay_tick: Option<u32>,
}

/// What is left to do about a tick that is over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct EndedTick {
    /// Its length in seconds of game time.
    pub delta: f64,
    /// Whether the game ran in it, and the clock has not counted it.
    pub is_owed: bool,
    /// Whether the game was paused in any part of it.
    pub had_pause: bool,
}

/// Follows one tick at a time.
#[derive(Debug, Default)]
pub(super) struct TickLedger {
    open: Option<OpenTick>,
}

/// What is known so far of the tick that is under way.
#[derive(Debug)]
struct OpenTick {
    start: TickStart,
    /// Whether the game has run in any part of it.
    has_run: bool,
    had_pause: bool,
    /// Whether the lap's clock has it already.
    is_counted: bool,
}

impl TickLedger {
    /// Begins a tick. The last one must have been [closed](Self::close).
    pub fn open(&mut self, start: TickStart) {
        self.open = Some(OpenTick {
            start,
            has_run: !start.is_paused,
            had_pause: start.is_paused,
            is_counted: false,
        });
    }

    /// Whether the engine's tick with this count is the open one.
    pub fn is_open(&self, engine_tick: u64) -> bool {
        (self.open.as_ref()).is_some_and(|tick| tick.start.engine_tick == engine_tick)
    }

    /// Notes that a pause has begun or ended within the tick.
    pub fn note_pause_change(&mut self) {
        if let Some(tick) = &mut self.open {
            (tick.has_run, tick.had_pause) = (true, true);
        }
    }

    /// Notes that the character has moved, although the game is paused.
    pub fn note_motion(&mut self) {
        if let Some(tick) = &mut self.open {
            tick.has_run = true;
        }
    }

    /// Notes that the clock has counted the tick.
    pub fn note_counted(&mut self) {
        if let Some(tick) = &mut self.open {
            tick.is_counted = true;
        }
    }

    /// Notes that a lap starts within the tick. A pause before that is none of the lap's.
    pub fn note_lap_start(&mut self) {
        if let Some(tick) = &mut self.open {
            tick.had_pause = false;
        }
    }

    /// Ends the open tick. `replay_tick` is the number that the replay has got to since.
    ///
    /// `SReplay` pauses the tree to keep some of the engine's ticks from the game. Those are no part
    /// of the replay, whose number they leave as it was, and so they give `None`.
    pub fn close(&mut self, replay_tick: Option<u32>) -> Option<EndedTick> {
        let tick = self.open.take()?;
        let was_withheld =
            tick.start.replay_tick.is_some() && tick.start.replay_tick == replay_tick;
        (!was_withheld).then_some(EndedTick {
            delta: tick.start.delta,
            is_owed: tick.has_run && !tick.is_counted,
            had_pause: tick.had_pause,
        })
    }
}
