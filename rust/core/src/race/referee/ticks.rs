//! A referee's tick: whether it counts, and the gates that the character crosses in it.

use super::request::GateWork;
use super::tick_ledger::TickStart;
use super::{RaceView, Referee};
use crate::race::GateTracker;

impl Referee {
    /// Notes where the character is, so that its first step can cross a gate.
    pub(super) fn find_character(&mut self, view: &mut dyn RaceView) {
        if !self.run.timer.is_running() {
            view.observe_character();
            view.take_step();
            self.motion.restart(view);
        }
    }

    /// Closes the last tick, and opens this one before any of the game's nodes has it.
    pub(super) fn begin_tick(&mut self, delta: f64, view: &mut dyn RaceView) {
        let is_paused = view.is_paused();
        if is_paused {
            self.look_for_paused_motion(view);
        }
        self.settle_last_tick(view);
        self.ledger.open(TickStart {
            delta,
            is_paused,
            engine_tick: view.engine_ticks(),
            replay_tick: view.replay().tick,
        });
    }

    /// The race's own turn, after the game's nodes. A pause may keep it from coming.
    pub(super) fn end_tick(&mut self, delta: f64, view: &mut dyn RaceView) {
        if !self.run.timer.is_running() {
            self.opponents.prepare_ahead(view, &mut self.requests);
        }
        // A race that runs through pauses still keeps its recorder's time.
        if view.is_paused() && !view.is_recorder_processing() {
            return self.run.apply_interruptions(view, &mut self.requests);
        }
        self.ledger.note_counted();
        self.count_tick(delta, view);
    }

    /// False between ticks, and in one whose beginning the race has not been told of.
    pub(super) fn is_in_open_tick(&self, view: &dyn RaceView) -> bool {
        view.is_in_tick() && self.ledger.is_open(view.engine_ticks())
    }

    /// It must not be called as a tick begins to run, when physics has just moved its bodies.
    pub(super) fn look_for_paused_motion(&mut self, view: &dyn RaceView) {
        if self.run.timer.is_running() && self.motion.has_moved(view) {
            self.ledger.note_motion();
        }
    }

    /// Makes up for what the race missed of a tick that is over.
    pub(super) fn settle_last_tick(&mut self, view: &mut dyn RaceView) {
        let Some(tick) = self.ledger.close(view.replay().tick) else {
            return;
        };
        if tick.had_pause && self.run.timer.is_running() {
            self.run.conduct.paused += tick.delta;
            self.run.interruptions.report_replayed_pause(view);
        }
        if tick.is_owed {
            self.count_tick(tick.delta, view);
            // The ghosts' nodes may have missed the tick too.
            for opponent in self.opponents.iter_mut() {
                opponent.level_again();
                opponent.start_node(&self.run.timer, self.flow, &mut self.requests);
            }
        }
    }

    /// Moves the clock on, measures the gaps, and queues the gates that the character has crossed.
    fn count_tick(&mut self, delta: f64, view: &mut dyn RaceView) {
        if !(view.has_gates() || self.run.timer.is_running()) {
            return;
        }
        let spare_seconds = self.motion.spare_seconds(view);
        (self.run).tick(delta, spare_seconds, view, &mut self.requests);
        let step = view.take_step();
        self.opponents.follow(&self.run.timer, view);
        // A teleport always reaches the tracker, which would otherwise wait for the next step.
        let seconds = self.motion.count_tick(delta, view);
        let seconds = seconds.or(step.is_none().then_some(delta));
        if view.has_gates()
            && let Some((seconds, space)) = seconds.zip(view.space())
        {
            view.read_gates(&mut self.gates);
            if let Some((from, _)) = step {
                (self.run.progress).leave_grid(from, &self.gates, &self.run.timer);
            }
            let tracker = (self.gate_tracker).get_or_insert_with(|| GateTracker::new(space));
            let crossings = tracker.advance(&self.gates, step, seconds);
            (self.requests.gate_work).extend(crossings.into_iter().map(GateWork::Cross));
        }
    }
}
