//! One run at a time, of one lap or of several: its clock, its gates, and whether it counts.

use glam::DVec3;

use super::rules::CharacterStep;
use super::{FixedBuffer, LapRules, RunKind, VoidReason};
use crate::ghost::Pose;
use crate::header::Lap;

/// A physics body takes up to this many ticks to show that it was moved.
const TELEPORT_GRACE_TICKS: u8 = 2;
/// How far a recording's clock may be from the lap's, in ticks.
const CLOCK_SLACK_TICKS: f64 = 1.5;
/// The most times that room is made for in advance.
const MOST_RESERVED: usize = 1 << 16;

/// The target as it is at one moment.
#[derive(Clone, Copy, Debug)]
pub struct TargetPose {
    /// Tells one target from another.
    pub target: u64,
    /// Its pose.
    pub pose: Pose,
    /// Whether the game has marked a teleport since it was last observed.
    pub teleported: bool,
    /// Whether its processing is off.
    pub is_frozen: bool,
    /// How much longer than a tick it may have taken to get here, as when frames move it.
    pub spare_seconds: f64,
}

impl TargetPose {
    /// A target that has come to `pose` in the usual way.
    pub fn new(target: u64, pose: Pose) -> Self {
        Self {
            target,
            pose,
            teleported: false,
            is_frozen: false,
            spare_seconds: 0.0,
        }
    }
}

/// How the target came to where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Travel {
    /// Through every place on the way.
    #[default]
    Driven,
    /// By a teleport, marked or not.
    Jumped,
}

/// Where a lap's poses are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LapMemory {
    /// With the recorder.
    #[default]
    Recorder,
    /// In the timer's own [`FixedBuffer`].
    Fixed,
}

/// How a run began.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LapStart {
    /// How many seconds before its first pose.
    pub early: f64,
    /// Whether it began where the lap before it ended.
    pub flying: bool,
}

impl LapStart {
    /// A start that follows no lap.
    pub fn standing(early: f64) -> Self {
        Self {
            early,
            flying: false,
        }
    }

    /// A start where the lap before ended.
    pub fn flying(early: f64) -> Self {
        Self {
            early,
            flying: true,
        }
    }
}

/// The state of the current or the last lap. Between `start` and `finish`, only a penalty allocates.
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
    /// For each penalty, the clock when it was given and the sum before it.
    penalty_marks: Vec<(f64, f64)>,
    start: LapStart,
    /// How many seconds before its last pose the run ended. It is 0 until then.
    finish_early: f64,
    /// The time at each gate, through all the laps.
    splits: Vec<f64>,
    /// The time at the end of each lap that another has followed.
    lap_ends: Vec<f64>,
    /// How many of `splits` belong to earlier laps.
    gates_before_lap: usize,
    /// Set from when the target is replaced until the new one is observed.
    expects_new_target: bool,
    /// The target that was last observed, and its position.
    last: Option<(u64, DVec3)>,
    /// The ticks that are left of [`TELEPORT_GRACE_TICKS`].
    teleport_grace: u8,
    travel: Travel,
    /// Whether this tick's pose is in the buffer. A finish in mid-tick looks again, but adds none.
    stored: bool,
    void: Option<VoidReason>,
    /// The clock when it became void.
    void_clock: f64,
    /// Set until [`take_unreported_void`](Self::take_unreported_void) has given the reason.
    void_is_unreported: bool,
    /// `Some` with [`LapMemory::Fixed`]. The next such lap uses it again.
    buffer: Option<FixedBuffer>,
}

impl LapTimer {
    /// Starts a lap, dropping any that runs. The first [`observe`](Self::observe) has to come before
    /// the first tick.
    pub fn start(&mut self, rules: LapRules, tick_rate: u32, memory: LapMemory) {
        let mut buffer =
            (memory == LapMemory::Fixed).then(|| self.buffer.take().unwrap_or_default());
        if let Some(buffer) = &mut buffer {
            buffer.clear(tick_rate);
        }
        *self = Self {
            rules: Some(rules),
            tick_rate: f64::from(tick_rate.max(1)),
            splits: Vec::with_capacity((rules.gate_count * rules.laps()).min(MOST_RESERVED)),
            lap_ends: Vec::with_capacity(rules.lap_count.saturating_sub(1).min(MOST_RESERVED)),
            buffer,
            ..Self::default()
        };
    }

    /// Says how the run that has just started began.
    pub fn set_start(&mut self, start: LapStart) {
        self.start = start;
    }

    /// Whether the run began where the lap before it ended.
    pub fn is_flying(&self) -> bool {
        self.start.flying
    }

    /// The kind of the run that is under way.
    pub fn kind(&self) -> RunKind {
        let lap_count = self.rules.map_or(1, |rules| rules.lap_count);
        RunKind::new(lap_count, self.start)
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

    /// Seconds from the first pose to the latest: the length of the ghost.
    pub fn elapsed(&self) -> f64 {
        match self.recorded {
            Some(seconds) if !self.is_running() && self.void.is_none() => seconds,
            _ => self.clock / self.tick_rate.max(1.0),
        }
    }

    /// Seconds driven, from the very moment of the start.
    pub fn driven(&self) -> f64 {
        self.elapsed() + self.start.early - self.finish_early
    }

    /// Seconds driven in all the laps, with penalties.
    pub fn time(&self) -> f64 {
        self.driven() + self.penalty
    }

    /// The share of [`time`](Self::time) that belongs to the present lap.
    pub fn lap_time(&self) -> f64 {
        self.time() - self.lap_ends.last().unwrap_or(&0.0)
    }

    /// The time at the end of each lap that another has followed.
    pub fn lap_ends(&self) -> &[f64] {
        &self.lap_ends
    }

    /// How many laps came before the present one.
    pub fn finished_laps(&self) -> usize {
        self.lap_ends.len()
    }

    /// How many gates have been passed in all the laps.
    pub fn passed_gates(&self) -> usize {
        self.splits.len()
    }

    /// The gate that comes next. It equals the gate count once all are passed.
    pub fn next_gate(&self) -> usize {
        self.splits.len() - self.gates_before_lap
    }

    /// Why the lap is void: the first reason, if there were several.
    pub fn void(&self) -> Option<&VoidReason> {
        self.void.as_ref()
    }

    /// The same, but only once for each lap.
    pub fn take_unreported_void(&mut self) -> Option<VoidReason> {
        std::mem::take(&mut self.void_is_unreported).then(|| self.void.clone())?
    }

    /// How the target came to the pose that was last observed.
    pub fn travel(&self) -> Travel {
        self.travel
    }

    /// The poses of a lap with fixed memory.
    pub fn buffer(&self) -> Option<&FixedBuffer> {
        self.buffer.as_ref()
    }

    /// Voids the running lap, if its rules say that `reason` does. Returns whether this did it.
    pub fn report(&mut self, reason: VoidReason) -> bool {
        let voids = self.void.is_none() && self.rules.is_some_and(|rules| rules.voids(&reason));
        if voids {
            self.void_clock = self.clock;
            (self.void, self.void_is_unreported) = (Some(reason), true);
        }
        voids
    }

    /// Voids a run that has just finished, and has turned out not to count.
    pub fn void_finished(&mut self, reason: VoidReason) {
        if self.void.is_none() {
            (self.void, self.void_is_unreported) = (Some(reason), true);
        }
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
        self.clock += self.to_ticks(delta);
        (self.step, self.stored) = (delta, false);
        self.teleport_grace = self.teleport_grace.saturating_sub(1);
    }

    /// Takes the running lap back by `seconds`, to where its target is `now`. All that came since is
    /// forgotten. Returns false, and does nothing, if that would be before its start.
    pub fn rewind(&mut self, seconds: f64, now: Option<TargetPose>) -> bool {
        let clock = self.clock - self.to_ticks(seconds);
        let (Some(rules), true) = (self.rules, (0.0..=self.clock).contains(&clock)) else {
            return false;
        };
        self.clock = clock;
        // What a script does in a tick is dated to the end of the one before, and so is undone with it.
        let kept = self
            .penalty_marks
            .partition_point(|&(given, _)| given < clock);
        if let Some((_, before)) = self.penalty_marks.drain(kept..).next() {
            self.penalty = before;
        }
        let time = self.time() + 1e-9;
        self.splits.retain(|&split| split <= time);
        self.lap_ends.retain(|&end| end <= time);
        self.gates_before_lap = self.lap_ends.len() * rules.gate_count;
        if self.void_clock >= clock {
            self.void.take_if(|reason| reason.is_undone_by_rewind());
        }
        self.report(VoidReason::Rewound);
        (self.recorded, self.expects_new_target) = (None, now.is_none());
        if let Some(now) = now {
            self.last = Some((now.target, now.pose.position));
            let seconds = self.elapsed();
            if let Some(buffer) = &mut self.buffer {
                buffer.cut_back(seconds, &now.pose);
            }
        }
        true
    }

    /// A time scale of a half or a quarter, too, must add up with no error.
    fn to_ticks(&self, seconds: f64) -> f64 {
        let ticks = seconds * self.tick_rate;
        let dyadic = (ticks * 64.0).round() / 64.0;
        if (ticks - dyadic).abs() < 1e-6 {
            dyadic
        } else {
            ticks
        }
    }

    /// Notes that the target has left the tree. The next one observed takes its place, anywhere.
    pub fn expect_new_target(&mut self) {
        self.expects_new_target = true;
        self.report(VoidReason::Respawn);
    }

    /// Checks where the target is now. `None` means that it is gone.
    pub fn observe(&mut self, target_pose: Option<TargetPose>) {
        let Some(rules) = self.rules else { return };
        let Some(TargetPose {
            target,
            pose,
            teleported,
            is_frozen,
            spare_seconds,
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
        let is_expected = std::mem::take(&mut self.expects_new_target);
        let is_teleport = teleported || (is_expected && target != last_target);
        if is_teleport {
            self.teleport_grace = TELEPORT_GRACE_TICKS;
        }
        let seconds = self.step.max(1.0 / self.tick_rate) + spare_seconds;
        let step = CharacterStep {
            speed: pose.position.distance(last_position) / seconds,
            is_swapped: target != last_target && !is_expected,
            is_teleport,
            follows_teleport: self.teleport_grace > 0,
            is_frozen,
        };
        for reason in rules.broken_by(step) {
            self.report(reason);
        }
        self.travel = if is_teleport || step.speed > rules.max_speed {
            Travel::Jumped
        } else {
            Travel::Driven
        };
        if std::mem::replace(&mut self.stored, true) {
            return;
        }
        let seconds = self.elapsed();
        if self
            .buffer
            .as_mut()
            .is_some_and(|buffer| !buffer.push(seconds, &pose, self.travel))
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

    /// Passes gate `index`, `early` seconds ago, and returns the time there. Any gate but the next
    /// is ignored.
    pub fn pass_gate(&mut self, index: usize, early: f64) -> Option<f64> {
        let is_next = index == self.next_gate() && index < self.rules?.gate_count;
        is_next.then(|| {
            let time = self.time_before(early);
            self.splits.push(time);
            time
        })
    }

    /// Whether `seconds` could be added as a penalty: it is finite and not negative.
    pub fn is_penalty(&self, seconds: f64) -> bool {
        seconds >= 0.0 && (self.penalty + seconds).is_finite()
    }

    /// Adds a penalty, and returns whether `seconds` [is one](Self::is_penalty).
    pub fn add_penalty(&mut self, seconds: f64) -> bool {
        let valid = self.is_penalty(seconds);
        if valid && seconds > 0.0 && self.is_running() {
            self.penalty_marks.push((self.clock, self.penalty));
            self.penalty += seconds;
            self.report(VoidReason::Penalty);
        }
        valid
    }

    /// Ends a lap `early` seconds ago, if the run goes on into another, and returns its time.
    pub fn begin_next_lap(&mut self, early: f64) -> Option<f64> {
        let rules = self.rules?;
        if self.finished_laps() + 1 >= rules.laps() || self.next_gate() < rules.gate_count {
            return None;
        }
        let end = self.time_before(early);
        let time = end - self.lap_ends.last().unwrap_or(&0.0);
        if time <= 0.0 {
            self.report(VoidReason::NoTime);
        }
        self.lap_ends.push(end);
        self.gates_before_lap = self.splits.len();
        Some(time)
    }

    /// Ends the run `early` seconds ago, and returns its timing if it counts.
    pub fn finish(&mut self, early: f64) -> Option<Lap> {
        if self.next_gate() < self.rules?.gate_count {
            self.report(VoidReason::MissedGate);
        }
        // A finish cannot come before a gate that was passed on the way to it.
        self.finish_early = early.min(
            (self.time() - self.time_before(f64::INFINITY))
                .min(self.driven())
                .max(0.0),
        );
        if self.driven() <= 0.0 || self.lap_time() <= 0.0 {
            self.report(VoidReason::NoTime);
        }
        self.rules = None;
        self.void.is_none().then(|| Lap {
            penalty: self.penalty,
            splits: self.splits.clone(),
            start_early: self.start.early,
            finish_early: self.finish_early,
            flying: self.start.flying && self.lap_ends.is_empty(),
            lap_ends: self.lap_ends.clone(),
        })
    }

    /// The time `early` seconds ago, but not before the last gate or lap.
    fn time_before(&self, early: f64) -> f64 {
        let marks = self.splits.last().into_iter().chain(self.lap_ends.last());
        marks.fold((self.time() - early).max(0.0), |time, &mark| time.max(mark))
    }
}
