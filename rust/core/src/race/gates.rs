//! Finding the gates that the player's path cuts, and the moment at which it does.

use glam::{DAffine3, DVec2, DVec3, DVec4};

use crate::ghost::Space;
use crate::ghost::capture::JumpDetector;

/// What crossing a gate does. Of gates in one place, the one that comes first here counts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GateRole {
    /// Takes a split. It has its number among the checkpoints.
    Checkpoint(usize),
    /// Ends a lap.
    Finish,
    /// Ends a lap and begins the next.
    LapLine,
    /// Begins a lap.
    Start,
}

/// A gate as it stands on one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// Tells it from the others from one tick to the next.
    pub id: u64,
    /// What crossing it does.
    pub role: GateRole,
    /// From the world to a space in which the gate lies in the yz plane and is crossed towards +x.
    pub to_local: DAffine3,
    /// Its whole extent along that space's y and z.
    pub size: DVec2,
}

/// Which way a gate was crossed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// As its arrow points.
    Forwards,
    /// Against it.
    Backwards,
}

/// A gate that was crossed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GateCrossing {
    /// The gate's role.
    pub role: GateRole,
    /// Which way.
    pub direction: Direction,
    /// How many seconds before the end of the present tick it happened.
    pub early: f64,
}

/// Cuts each tick's step with the gates.
///
/// A teleport that the game did not mark shows only as a long step that neither the one before nor
/// the one after continues. So the crossings of a long step out of nowhere wait for one tick.
#[derive(Debug)]
pub struct GateTracker {
    jumps: JumpDetector,
    /// The last tick's step and how long it took, which `jumps` judges once it has the next.
    last_step: Option<(DVec4, f64)>,
    /// The crossings of that step, if it may have been a teleport.
    doubtful: Vec<GateCrossing>,
    /// Where the gates stood, so that one which moves is crossed too.
    last_gates: Vec<Gate>,
    /// The gates on whose very line a crossing has ended. Going on from there is not another.
    reached: Vec<u64>,
}

impl GateTracker {
    /// A tracker that has seen no step.
    pub fn new(space: Space) -> Self {
        Self {
            // The length from which a ghost, too, takes a step for a teleport.
            jumps: JumpDetector::new(64.0 * space.position_tolerance()),
            last_step: None,
            doubtful: Vec::new(),
            last_gates: Vec::new(),
            reached: Vec::new(),
        }
    }

    /// Takes `delta` seconds in which the player went from the first position to the
    /// second, or, with `None`, was teleported or was nowhere. Returns the crossings in their order.
    pub fn advance(
        &mut self,
        gates: &[Gate],
        step: Option<(DVec3, DVec3)>,
        delta: f64,
    ) -> Vec<GateCrossing> {
        if delta <= 0.0 {
            return Vec::new();
        }
        let moved = step.map_or(DVec4::ZERO, |(from, to)| (to - from).extend(0.0));
        let mut crossings = std::mem::take(&mut self.doubtful);
        if let Some((last, time)) = self.last_step.replace((moved, delta))
            && self.jumps.is_jump(last, time, moved / delta)
        {
            crossings.clear();
        }
        crossings.iter_mut().for_each(|it| it.early += delta);

        let mut found = step.map_or_else(Vec::new, |step| self.cut(gates, step, delta));
        if self.jumps.clone().is_jump(moved, delta, DVec4::ZERO) {
            self.doubtful = found;
        } else {
            crossings.append(&mut found);
        }
        gates.clone_into(&mut self.last_gates);
        crossings
    }

    /// The gates that `step`, of `delta` seconds, goes through, earliest first.
    fn cut(&mut self, gates: &[Gate], step: (DVec3, DVec3), delta: f64) -> Vec<GateCrossing> {
        let mut found = Vec::new();
        for (index, gate) in gates.iter().enumerate() {
            // Each end of the step is seen from where the gate stood then, so that a moving gate is
            // crossed too.
            let before = self.last_gates.get(index).filter(|it| it.id == gate.id);
            let from = before.unwrap_or(gate).to_local.transform_point3(step.0);
            let to = gate.to_local.transform_point3(step.1);
            let leaves_line = from.x == 0.0 && to.x > 0.0 && !self.reached.contains(&gate.id);
            if to.x != 0.0 {
                self.reached.retain(|&id| id != gate.id);
            }
            let direction = if leaves_line || (from.x < 0.0 && to.x >= 0.0) {
                Direction::Forwards
            } else if from.x >= 0.0 && to.x < 0.0 {
                Direction::Backwards
            } else {
                continue;
            };
            let fraction = from.x / (from.x - to.x);
            let point = from.lerp(to, fraction).abs();
            if point.y <= gate.size.x / 2.0 && point.z <= gate.size.y / 2.0 {
                self.reached.extend((to.x == 0.0).then_some(gate.id));
                found.push(GateCrossing {
                    role: gate.role,
                    direction,
                    early: (1.0 - fraction) * delta,
                });
            }
        }
        found.sort_by(|a, b| b.early.total_cmp(&a.early).then(a.role.cmp(&b.role)));
        found
    }
}
