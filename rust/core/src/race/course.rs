//! What crossing a gate does to the run.

use glam::DVec3;

use super::{Direction, Gate, GateCrossing, GateRole, LapTimer};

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
    /// The player has backed over the lap line before any checkpoint, or has started behind one that
    /// has no checkpoints. Crossing it is no lap.
    BehindLine,
    /// They have gone on the wrong way through the first checkpoint. Turning round there would cut
    /// the course, so no checkpoint counts until they are back over the line.
    WrongWay,
    /// A race of a set number of laps has ended, and the player may be driving on over its line.
    RaceOver,
}

impl CourseProgress {
    /// Notes that the character was put somewhere, perhaps in front of the lap line.
    pub fn note_teleport(&mut self) {
        if self.is_behind_line() {
            *self = Self::Driving;
        }
    }

    /// Notes where the character's step begins. On a circuit with no checkpoint, only the place of the
    /// grid tells whether the first crossing of the lap line ends a lap.
    pub fn leave_grid(&mut self, place: DVec3, gates: &[Gate], lap: &LapTimer) {
        if *self != Self::LeavingGrid || lap.rules().is_none_or(|rules| rules.gate_count > 0) {
            return;
        }
        let mut lines = gates.iter().filter(|gate| gate.role == GateRole::LapLine);
        *self = if lines.any(|line| line.to_local.transform_point3(place).x <= 0.0) {
            Self::BehindLine
        } else {
            Self::Driving
        };
    }

    /// Decides what crossing a gate does.
    pub fn cross(&mut self, crossing: GateCrossing, lap: &LapTimer) -> Option<GateAction> {
        let role = crossing.role;
        if crossing.direction == Direction::Backwards {
            self.cross_backwards(role, lap);
            return None;
        }
        let Some(rules) = lap.rules() else {
            let starts =
                role == GateRole::Start || (role == GateRole::LapLine && *self != Self::RaceOver);
            return starts.then_some(GateAction::Start);
        };
        let lacks_gates = lap.next_gate() < rules.gate_count;
        let goes_on_past_start = *self == Self::Respawned || lap.finished_laps() > 0;
        match role {
            GateRole::Checkpoint(_) if *self == Self::WrongWay => None,
            GateRole::Checkpoint(index) => {
                // A wide lap line can reach over a part of the course that runs the other way.
                if *self == Self::BehindLine && index == 0 {
                    *self = Self::Driving;
                }
                Some(GateAction::Pass(index))
            }
            GateRole::LapLine if self.is_behind_line() => {
                *self = Self::Driving;
                None
            }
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
            GateRole::LapLine if rules.is_endless() => Some(GateAction::FinishAndStart),
            GateRole::LapLine => Some(GateAction::Finish),
        }
    }

    fn cross_backwards(&mut self, role: GateRole, lap: &LapTimer) {
        match (*self, role) {
            (Self::BehindLine, GateRole::Checkpoint(0)) => *self = Self::WrongWay,
            (Self::WrongWay, _) => {}
            (_, GateRole::LapLine) if lap.is_running() && lap.next_gate() == 0 => {
                *self = Self::BehindLine;
            }
            _ => {}
        }
    }

    fn is_behind_line(self) -> bool {
        matches!(self, Self::BehindLine | Self::WrongWay)
    }
}
