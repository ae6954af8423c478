//! One lap at a time: its clock, its gates, and whether it counts.

use glam::DVec3;

use super::{FixedBuffer, LapRules, VoidReason};
use crate::ghost::Pose;
use crate::header::Lap;

/// A physics body takes up to this many ticks to show that it was moved.
const TELEPORT_GRACE_TICKS: u8 = 2;
/// How far a recording's clock may be from the lap's, in ticks.
const CLOCK_SLACK_TICKS: f64 = 1.5;

/// The target as it is at one moment.
#[derive(Clone, Copy, Debug)]
pub struct TargetPose {
    /// Tells one target from another.
    pub target: u64,
    /// Its pose.
    pub pose: Pose,
    /// Whether the game has marked a teleport since the last sighting.
    pub teleported: bool,
}

/// The state of the current or the last lap. Between `start` and `finish` it allocates nothing.
///
/// A void lap keeps running, so that the game still has its time and its ghost.
#[derive(Debug, Default)]
pub struct LapTimer {
    /// `Some` while a lap runs.
    rules: Option<LapRules>,
    tick_rate: f64,
    /// Counted in ticks, so that whole ticks add up exactly.
    clock: f64,
    /// The length of the last tick, in seconds.
    step: f64,
    /// A recorder's clock, if one is keeping step. It has the last word on a valid lap's time.
    recorded: Option<f64>,
    penalty: f64,
    splits: Vec<f64>,
    last: Option<(u64, DVec3)>,
    teleport_grace: u8,
    jumped: bool,
    /// Whether this tick's pose is in the buffer. A finish in mid-tick looks again, but adds none.
    stored: bool,
    void: Option<VoidReason>,
    void_is_news: bool,
    buffer: Option<FixedBuffer>,
}

impl LapTimer {
    /// Starts a lap, dropping any that runs. With `fixed_memory` its poses go to a [`FixedBuffer`].
    /// The first [`observe`](Self::observe) has to come before the first tick.
    pub fn start(&mut self, rules: LapRules, tick_rate: u32, fixed_memory: bool) {
        let mut buffer = fixed_memory.then(|| self.buffer.take().unwrap_or_default());
        if let Some(buffer) = &mut buffer {
            buffer.clear(tick_rate);
        }
        *self = Self {
            rules: Some(rules),
            tick_rate: f64::from(tick_rate.max(1)),
            splits: Vec::with_capacity(rules.gate_count),
            buffer,
            ..Self::default()
        };
    }

    /// Ends the lap with no result.
    pub fn abandon(&mut self) {
        self.rules = None;
    }

    /// The running lap's rules.
    pub fn rules(&self) -> Option<&LapRules> {
        self.rules.as_ref()
    }

    /// Whether a lap runs, void or not.
    pub fn is_running(&self) -> bool {
        self.rules.is_some()
    }

    /// Seconds driven.
    pub fn elapsed(&self) -> f64 {
        let finished = self
            .recorded
            .filter(|_| !self.is_running() && self.void.is_none());
        finished.unwrap_or(self.clock / self.tick_rate.max(1.0))
    }

    /// Seconds driven, with penalties.
    pub fn time(&self) -> f64 {
        self.elapsed() + self.penalty
    }

    /// The gate that comes next. It equals the gate count once all are passed.
    pub fn next_gate(&self) -> usize {
        self.splits.len()
    }

    /// Why the lap is void: the first reason, if there were several.
    pub fn void(&self) -> Option<&VoidReason> {
        self.void.as_ref()
    }

    /// The same, but only once for each lap.
    pub fn take_news(&mut self) -> Option<VoidReason> {
        std::mem::take(&mut self.void_is_news).then(|| self.void.clone())?
    }

    /// Whether the last sighting followed a teleport, marked or not.
    pub fn jumped(&self) -> bool {
        self.jumped
    }

    /// The poses of a lap with fixed memory.
    pub fn buffer(&self) -> Option<&FixedBuffer> {
        self.buffer.as_ref()
    }

    /// Voids the running lap, if its rules say that `reason` does. Returns whether this did it.
    pub fn report(&mut self, reason: VoidReason) -> bool {
        let voids = self.void.is_none() && self.rules.is_some_and(|rules| rules.voids(&reason));
        if voids {
            (self.void, self.void_is_news) = (Some(reason), true);
        }
        voids
    }

    /// Adds a tick of `delta` seconds of game time.
    pub fn advance(&mut self, delta: f64) {
        if !self.is_running() {
            return;
        }
        if !(delta.is_finite() && delta >= 0.0) {
            self.report(VoidReason::ClockBackwards);
            return;
        }
        if self.last.is_none() {
            self.report(VoidReason::LateStart);
        }
        let ticks = delta * self.tick_rate;
        let dyadic = (ticks * 64.0).round() / 64.0;
        self.clock += if (ticks - dyadic).abs() < 1e-6 {
            dyadic
        } else {
            ticks
        };
        (self.step, self.stored) = (delta, false);
        self.teleport_grace = self.teleport_grace.saturating_sub(1);
    }

    /// Checks where the target is now. `None` means that it is gone.
    pub fn observe(&mut self, target_pose: Option<TargetPose>) {
        let Some(rules) = self.rules else { return };
        let Some(TargetPose {
            target,
            pose,
            teleported,
        }) = target_pose
        else {
            self.report(if self.last.is_some() {
                VoidReason::TargetReplaced
            } else {
                VoidReason::LateStart
            });
            return;
        };
        if !(pose.position.is_finite() && pose.rotation.is_finite() && pose.scale.is_finite()) {
            self.report(VoidReason::BadPose);
            return;
        }
        let (last_target, last_position) = self
            .last
            .replace((target, pose.position))
            .unwrap_or((target, pose.position));
        if target != last_target {
            self.report(VoidReason::TargetReplaced);
        }
        if teleported {
            self.teleport_grace = TELEPORT_GRACE_TICKS;
            self.report(VoidReason::Teleport);
        }
        let reach = rules.max_speed * self.step.max(1.0 / self.tick_rate);
        let too_far = pose.position.distance(last_position) > reach;
        if too_far && self.teleport_grace == 0 {
            self.report(VoidReason::ImpossibleJump);
        }
        self.jumped = teleported || too_far;
        if std::mem::replace(&mut self.stored, true) {
            return;
        }
        let seconds = self.elapsed();
        if self
            .buffer
            .as_mut()
            .is_some_and(|buffer| !buffer.push(seconds, &pose, self.jumped))
        {
            self.report(VoidReason::BufferFull);
        }
    }

    /// Checks that a recorder, which has `seconds` so far, is keeping step with the lap.
    pub fn check_recording(&mut self, seconds: f64) {
        let slack = CLOCK_SLACK_TICKS * self.step.max(1.0 / self.tick_rate);
        if seconds.is_nan() || seconds < self.recorded.unwrap_or(0.0) {
            self.report(VoidReason::ClockBackwards);
        } else if (seconds - self.elapsed()).abs() > slack {
            self.report(VoidReason::LateStart);
        }
        self.recorded = Some(seconds);
    }

    /// Passes gate `index`, and returns the lap time there. Any gate but the next is ignored.
    pub fn pass_gate(&mut self, index: usize) -> Option<f64> {
        let is_next = index == self.next_gate() && index < self.rules?.gate_count;
        is_next.then(|| {
            self.splits.push(self.time());
            self.time()
        })
    }

    /// Adds a penalty. Returns false, and adds none, unless `seconds` is finite and not negative.
    pub fn add_penalty(&mut self, seconds: f64) -> bool {
        let valid = seconds >= 0.0 && (self.penalty + seconds).is_finite();
        if valid && seconds > 0.0 && self.is_running() {
            self.penalty += seconds;
            self.report(VoidReason::Penalty);
        }
        valid
    }

    /// Ends the lap, and returns its timing if it counts.
    pub fn finish(&mut self) -> Option<Lap> {
        if self.next_gate() < self.rules?.gate_count {
            self.report(VoidReason::MissedGate);
        }
        if self.clock <= 0.0 {
            self.report(VoidReason::NoTime);
        }
        self.rules = None;
        self.void.is_none().then(|| Lap {
            penalty: self.penalty,
            splits: self.splits.clone(),
        })
    }
}
