//! Where a playback is among the recording's moments.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Value;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{
    Event, InputReading, InputSource, Moment, MomentKind, Replay, ReplayView, ReservedKey, ViewKind,
};

/// What lies between here and the next tick.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct BeforeNextTick {
    /// Whether it has any event.
    pub has_events: bool,
    /// Whether it has an event that is not a motion.
    pub has_presses: bool,
    /// Whether it has a tick that the game sat out live.
    pub has_skip: bool,
}

/// How far the recording has been played.
#[derive(Debug)]
pub(super) struct ReplayPosition {
    pub view: ReplayView,
    /// The tick under way, or between ticks the next one.
    pub tick: u32,
    pub phase: TickPhase,
    /// What is left to use of the tick that was entered.
    pub moment: Moment,
    /// Events that a tick came before, to be delivered before its nodes run.
    pub late_events: VecDeque<Event>,
    /// How many ticks the recording has.
    pub ticks: u32,
}

impl ReplayPosition {
    pub fn new(replay: Arc<Replay>) -> Self {
        Self {
            ticks: replay.ticks(),
            view: ReplayView::new(replay),
            tick: 0,
            phase: TickPhase::Between,
            moment: Moment::default(),
            late_events: VecDeque::new(),
        }
    }

    /// Whether every tick has run.
    pub fn is_at_end(&self) -> bool {
        self.tick >= self.ticks
    }

    /// Whether no tick follows the one under way.
    pub fn is_last_tick(&self) -> bool {
        self.tick + 1 >= self.ticks
    }

    /// Recording may have begun after the first tick's contacts, and ended within the last.
    pub fn is_partial_tick(&self) -> bool {
        self.is_last_tick() || (self.tick == 0 && self.phase == TickPhase::Entered)
    }

    /// Looks ahead, and passes nothing. Within a tick it finds nothing.
    pub fn before_next_tick(&mut self) -> BeforeNextTick {
        let mut found = BeforeNextTick::default();
        if self.phase == TickPhase::Between {
            self.view.look_ahead(|moment| {
                let is_event = moment.kind == MomentKind::Event;
                found.has_events |= is_event;
                found.has_presses |= is_event && !moment.events.iter().all(Event::is_motion);
                found.has_skip |= moment.kind == MomentKind::Skip;
            });
        }
        found
    }

    /// What a source that only changes on ticks reads on the next one that will run.
    pub fn upcoming(&mut self, source: &InputSource) -> InputReading {
        match self.phase {
            TickPhase::Between => self.view.upcoming(source),
            _ => self.view.latest(source),
        }
    }

    /// What the addon captured for itself in the tick under way, or between ticks in the next one.
    pub fn reserved_for_tick(&mut self, key: ReservedKey) -> Option<Arc<Value>> {
        match self.phase {
            TickPhase::Between => self.view.upcoming_reserved(key),
            _ => self.view.reserved(ViewKind::Tick, key),
        }
    }

    /// The `delta` of the next tick that will run.
    pub fn next_delta(&mut self) -> f64 {
        const LONGEST_SECONDS: f64 = 60.0;
        let delta = self.upcoming(&InputSource::Delta).as_f64();
        // A file may hold any number here, and the engine's clock is set from it.
        let usual = 1.0 / f64::from(self.view.replay().environment.tick_rate);
        delta
            .filter(|delta| (0.0..=LONGEST_SECONDS).contains(delta))
            .unwrap_or(usual)
    }

    /// Passes every moment up to the next tick's, and that one. Returns whether there was one.
    pub fn enter_next_tick(&mut self) -> bool {
        while let Some(moment) = self.view.advance() {
            if moment.kind == MomentKind::Tick {
                (self.moment, self.phase) = (moment, TickPhase::Entered);
                return true;
            }
            let stretch = self.view.stretch();
            let events = moment.events.into_iter();
            (self.late_events).extend(events.map(|event| event.stretched(stretch)));
        }
        false
    }

    /// Goes to just before `tick`, or to an earlier snapshot if the way is long. Returns the tick.
    pub fn jump(&mut self, tick: u32) -> u32 {
        (self.tick, self.phase) = (self.view.jump(tick), TickPhase::Between);
        self.late_events.clear();
        self.tick
    }
}
