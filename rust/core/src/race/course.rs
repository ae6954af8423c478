//! What crossing a gate does to the run.

use super::{GateRole, LapTimer};

/// What the race does at a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateAction {
    /// Starts a run, dropping any that is under way.
    Start,
    /// Passes the checkpoint with this number.
    Pass(usize),
    /// Ends the lap.
    Finish,
    /// Ends the lap, and starts a flying one.
    FinishAndStart,
}

/// What a gate has to know of a run besides its timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CourseProgress {
    /// No run is under way, and a gate may start one.
    #[default]
    Waiting,
    /// The game started the run, perhaps on a grid behind the lap line.
    LeavingGrid,
    /// The run is under way.
    Driving,
    /// The character was made anew in this run, perhaps behind the start.
    Respawned,
    /// A race of a set number of laps has ended, and the player may be driving on over its line.
    RaceOver,
}

impl CourseProgress {
    /// Decides what crossing a gate does. With `is_endless`, laps are not counted.
    pub fn cross(
        &mut self,
        role: GateRole,
        lap: &LapTimer,
        is_endless: bool,
    ) -> Option<GateAction> {
        let Some(rules) = lap.rules() else {
            let starts =
                role == GateRole::Start || (role == GateRole::LapLine && *self != Self::RaceOver);
            return starts.then_some(GateAction::Start);
        };
        let lacks_gates = lap.next_gate() < rules.gate_count;
        let goes_on_past_start = *self == Self::Respawned || lap.finished_laps() > 0;
        match role {
            GateRole::Checkpoint(index) => Some(GateAction::Pass(index)),
            GateRole::Start if goes_on_past_start && lap.void().is_none() => None,
            GateRole::Start => Some(GateAction::Start),
            // One missed gate would otherwise cost every lap of the race. The lap just goes on.
            _ if lacks_gates && rules.lap_count > 1 => None,
            GateRole::Finish => Some(GateAction::Finish),
            GateRole::LapLine
                if lacks_gates
                    && lap.next_gate() == 0
                    && matches!(self, Self::LeavingGrid | Self::Respawned) =>
            {
                *self = Self::Driving;
                None
            }
            GateRole::LapLine if is_endless => Some(GateAction::FinishAndStart),
            GateRole::LapLine => Some(GateAction::Finish),
        }
    }
}
