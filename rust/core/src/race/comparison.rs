//! The player against one ghost: gap, splits and distance.

use glam::DVec3;

use super::{GapTracker, Gate, GateRole, GhostPath, LapMemory, LapTimer, Level, Run, Travel};
use crate::ghost::{CurveCursor, Ghost, Space};

/// Measures a running lap against one ghost.
#[derive(Debug)]
pub struct GhostComparison {
    run: Run,
    path: GhostPath,
    /// Finds the gap by position. Without one, that gap is NaN.
    tracker: Option<GapTracker>,
    /// Set until the tracker has been told where the player is.
    lost: bool,
    /// Whether the ghost's splits were taken at the gates that the player has to pass.
    has_true_splits: bool,
    /// The gap by position at the last update, without penalties.
    gap: f64,
}

impl GhostComparison {
    /// Prepares the ghost's path, more coarsely with fixed memory.
    pub fn new(run: Run, path: GhostPath, memory: LapMemory) -> Self {
        let most_points = match memory {
            LapMemory::Fixed => 1000,
            LapMemory::Recorder => 16_000,
        };
        let tracker = track(run.ghost(), &path, most_points);
        Self {
            run,
            path,
            tracker,
            lost: true,
            has_true_splits: true,
            gap: f64::NAN,
        }
    }

    /// The distance past which none is shown, for a game that names no limit.
    pub fn default_max_distance(space: Space) -> f64 {
        match space {
            Space::TwoD => f64::INFINITY,
            Space::ThreeD => 250.0,
        }
    }

    /// The ghost.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The node path of the ghost's part that is followed, or `None` for its root.
    pub fn part_name(&self) -> Option<&str> {
        self.path.part_name(self.run.ghost())
    }

    /// The time in the ghost that is level with the lap. Each run began a little before its first
    /// pose, so this is negative while the ghost's is still to come.
    pub fn ghost_time(&self, lap: &LapTimer) -> f64 {
        lap.driven() - self.run.start_early()
    }

    /// Forgets where the player was, for a new lap on `level`. `gates` are its gate nodes, in the
    /// space of the run.
    ///
    /// A checkpoint may have been moved since the ghost was driven. Its splits are then set aside, and
    /// the gap at a gate is that by position, which is true wherever the gate is.
    pub fn restart(&mut self, level: &Level, gates: &[Gate]) {
        (self.lost, self.gap) = (true, f64::NAN);
        let checkpoints = gates
            .iter()
            .filter(|gate| matches!(gate.role, GateRole::Checkpoint(_)));
        // A split includes the penalties so far, so only without any does it say where the ghost was.
        self.has_true_splits = if checkpoints.clone().next().is_some() && self.run.penalty() == 0.0
        {
            let mut splits = self.run.splits().iter().zip(checkpoints.cycle());
            splits.all(|(&split, gate)| self.was_at(gate, split))
        } else {
            !level.outdates(&self.run.document().label)
        };
    }

    /// Whether the ghost passed `gate` within a tick of the lap time `split`.
    fn was_at(&self, gate: &Gate, split: f64) -> bool {
        let ghost = self.run.ghost();
        let tick = 1.0 / f64::from(ghost.tick_rate());
        let [before, after] = [-tick, tick].map(|offset| {
            let time = split - self.run.start_early() + offset;
            let position = self.path.position(ghost, &mut CurveCursor::default(), time);
            gate.to_local.transform_point3(position)
        });
        let scale = gate.to_local.matrix3.x_axis.length();
        let slack = 2.0 * self.path.curve(ghost).tolerance() * scale;
        let aside = before.abs().min(after.abs()) - before.distance(after) - slack;
        before.x <= slack
            && after.x >= -slack
            && aside.y <= gate.size.x / 2.0
            && aside.z <= gate.size.y / 2.0
    }

    /// Follows the player, who is at `position` or nowhere.
    pub fn update(&mut self, lap: &LapTimer, position: Option<DVec3>) {
        // A ghost that is chosen in mid-lap has only the time and the gates to go by.
        let travel = if self.lost && lap.elapsed() > 0.0 {
            Travel::Jumped
        } else {
            lap.travel()
        };
        if std::mem::take(&mut self.lost) {
            let passed = lap
                .passed_gates()
                .checked_sub(1)
                .and_then(|gate| self.split(lap, gate));
            let next = self.split(lap, lap.passed_gates());
            let earliest = passed.map_or(0.0, |split| split - self.run.penalty());
            self.align(
                lap.driven().max(earliest).min(next.unwrap_or(f64::MAX)),
                next,
            );
        }
        let now = self.ghost_time(lap);
        // A player who has missed a gate gets no further than that gate, however far they drive on.
        let next_gate = self.split(lap, lap.passed_gates());
        let least = next_gate.map_or(f64::MIN, |split| lap.driven() - split);
        self.gap = match (&mut self.tracker, position) {
            (Some(tracker), Some(position)) => {
                let gap = tracker.update(now, position.as_vec3(), travel);
                if gap < least { least } else { gap }
            }
            _ => f64::NAN,
        };
    }

    /// Notes that the lap has just passed a gate at `time`, and returns the gap there.
    pub fn pass_gate(&mut self, lap: &LapTimer, time: f64) -> f64 {
        let gate = lap.passed_gates().saturating_sub(1);
        let Some(split) = self.split(lap, gate) else {
            return self.gap(lap);
        };
        let next = self.split(lap, gate + 1);
        // A split includes the penalties so far, so only without any does it say where the ghost was.
        if self.run.penalty() == 0.0 {
            self.align(split, next);
        } else if let Some(tracker) = &mut self.tracker {
            tracker.expect_gate(next.map(|next| next - self.run.start_early()));
        }
        time - split
    }

    /// Seconds behind the ghost, with the lap's penalties so far and all of the ghost's. NaN if the
    /// lap is not running or the player is nowhere.
    pub fn gap(&self, lap: &LapTimer) -> f64 {
        if !lap.is_running() {
            return f64::NAN;
        }
        self.gap + (lap.time() - lap.driven()) - self.run.penalty()
    }

    /// The distance from `position` to the ghost at the same moment of the lap. NaN if the lap is
    /// not running, the ghost has finished, the position is bad or the distance is past `limit`.
    pub fn distance(&self, lap: &LapTimer, position: DVec3, limit: f64) -> f64 {
        let ghost = self.run.ghost();
        let now = self.ghost_time(lap);
        let there = self.path.position(ghost, &mut CurveCursor::default(), now);
        let distance = position.distance(there);
        let racing = lap.is_running() && now <= ghost.duration();
        if racing && distance.is_finite() && distance <= limit {
            distance
        } else {
            f64::NAN
        }
    }

    /// The ghost's time at a gate, unless it raced through a different set of gates.
    fn split(&self, lap: &LapTimer, gate: usize) -> Option<f64> {
        let splits = self.run.splits();
        let rules = lap.rules()?;
        if !self.has_true_splits || rules.gate_count * rules.laps() != splits.len() {
            return None;
        }
        splits.get(gate).copied()
    }

    /// Takes lap times, which the ghost's own clock is a little behind.
    fn align(&mut self, time: f64, next_gate: Option<f64>) {
        let early = self.run.start_early();
        if let Some(tracker) = &mut self.tracker {
            tracker.align(time - early);
            tracker.expect_gate(next_gate.map(|time| time - early));
        }
    }
}

/// Samples the path at every tick, or evenly at about `max_points` of them.
fn track(ghost: &Ghost, path: &GhostPath, max_points: u32) -> Option<GapTracker> {
    let (curve, end) = (path.curve(ghost), ghost.last_tick());
    let stride = end.div_ceil(max_points).max(1);
    let mut cursor = CurveCursor::default();
    let mut cuts = curve.cuts().peekable();
    let points = (0..=end.div_ceil(stride)).map(|index| {
        let tick = (index * stride).min(end);
        let position = path.position(ghost, &mut cursor, ghost.time_of(tick));
        let teleported = std::iter::from_fn(|| cuts.next_if(|&cut| cut <= tick)).count() > 0;
        (ghost.time_of(tick) as f32, position.as_vec3(), teleported)
    });
    GapTracker::new(points, (4.0 * curve.tolerance() as f32).max(1e-4))
}
