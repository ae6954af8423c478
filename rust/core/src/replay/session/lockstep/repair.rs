//! What becomes of a frame that the engine has not timed as planned.
//!
//! The engine reads the wall clock a few microseconds after our last look at it. If the process loses
//! the processor just then, or the editor changes its speed, the frame is *uneven*: a `delta` is wrong.
//! That shows before any node runs. The frame is then kept from the game, or it runs with the right
//! `delta` put in the wrong one's place. Either way the tree's timers and tweens are steered, as they
//! may run on in a pause. A tween that the session does not know cannot be, so one that has moved
//! *spoils* the frame.

use super::FramePart;
use crate::replay::session::agenda::Agenda;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::request::{Request, TimerSteps};

/// What a session wants done with an uneven frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay::session) enum IfUneven {
    /// A recording stores a frame that it has kept from the game, so its replay keeps one too.
    Keep,
    /// In a playback such a frame is one more than there was live, which code that ignores a pause
    /// would notice.
    RunIfRepairable,
    /// The game has begun the tick already.
    Run,
}

/// What the game gets of the frame under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay::session) enum FrameFate {
    AsPlanned,
    /// The session must keep the rest of it from the game.
    Kept,
}

/// How the frame under way has turned out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameOutcome {
    /// It was even, or has been repaired.
    Right,
    /// It was uneven, and the game got none of it.
    Kept,
    /// Something in the game has had a wrong `delta`.
    Spoiled,
}

/// A frame as it was planned.
#[derive(Debug, Clone, Copy)]
pub(super) struct PlannedFrame {
    /// `None` for one that is kept from the game anyway, and has a time scale of 0.
    pub delta: Option<f64>,
    /// The game's own ticks a second, and those of the engine.
    pub game_rate: u32,
    pub engine_rate: u32,
}

/// What has been decided about the frame under way.
#[derive(Debug, Clone, Copy)]
struct UnevenFrame {
    /// What nodes and timers get in place of the engine's `delta`. `None` if the frame is kept.
    delta: Option<f64>,
    /// [`EngineView::tween_seconds`] before the frame.
    tween_seconds: Option<f64>,
}

/// Follows one frame from its plan to its end.
#[derive(Debug, Default)]
pub(super) struct FrameRepair {
    /// `None` for a frame that the engine times by itself.
    pub plan: Option<PlannedFrame>,
    uneven: Option<UnevenFrame>,
    /// How many frames have been kept since the game last ran one.
    kept_in_a_row: u32,
}

impl FrameRepair {
    /// An engine that never gives the planned `delta` must not keep the game still for ever.
    const MOST_KEPT: u32 = 4;

    /// Whether an uneven frame could run now and be exact. With a debugger it may have more than one
    /// tick.
    pub fn is_possible(engine: &dyn EngineView) -> bool {
        engine.can_set_deltas() && !engine.has_debugger() && engine.tween_seconds().is_none()
    }

    /// Judges a tick that begins with `delta`. `idle` is what the timer says of the part that follows.
    pub fn check_tick<Stage>(
        &mut self,
        delta: f64,
        idle: IdleDelta,
        if_uneven: IfUneven,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> FrameFate {
        let Some(planned) = self.plan.and_then(|plan| plan.delta) else {
            return FrameFate::AsPlanned;
        };
        if self.uneven.is_none() && (delta != planned || idle == IdleDelta::Off) {
            let runs = match if_uneven {
                _ if self.kept_in_a_row >= Self::MOST_KEPT => true,
                IfUneven::Keep => false,
                IfUneven::RunIfRepairable => delta == planned && Self::is_possible(engine),
                IfUneven::Run => true,
            };
            self.note_uneven(runs.then_some(delta), engine);
        }
        self.correct(FramePart::Tick, agenda)
    }

    /// Judges the idle part of a frame that has had so many `ticks`.
    pub fn check_idle<Stage>(
        &mut self,
        ticks: u32,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> FrameFate {
        let Some(planned) = self.plan.and_then(|plan| plan.delta) else {
            return FrameFate::AsPlanned;
        };
        if self.uneven.is_none() && (ticks == 0 || engine.idle_delta() != planned) {
            self.note_uneven((ticks > 0).then_some(planned), engine);
        }
        self.correct(FramePart::Idle, agenda)
    }

    /// What the tree's timers are to count in this frame, if the engine would count anything else.
    pub fn timer_steps(&self) -> Option<TimerSteps> {
        let plan = self.plan?;
        let delta = self.uneven.map_or(plan.delta, |uneven| uneven.delta);
        if self.uneven.is_none() && delta.is_some() && plan.engine_rate == plan.game_rate {
            return None;
        }
        Some(TimerSteps {
            scaled: self.uneven.map(|_| delta.unwrap_or(0.0)),
            unscaled: delta.map_or(0.0, |_| 1.0 / f64::from(plan.game_rate)),
        })
    }

    /// Whether the frame under way has turned out uneven, and is kept from the game.
    pub fn is_keeping(&self) -> bool {
        self.uneven.is_some_and(|it| it.delta.is_none())
    }

    /// Forgets the frame, which has had so many `ticks`, and says how it went.
    pub fn end_frame(&mut self, ticks: u32, engine: &dyn EngineView) -> FrameOutcome {
        let was_to_run = self.plan.take().is_some_and(|plan| plan.delta.is_some());
        let Some(uneven) = self.uneven.take() else {
            if was_to_run {
                self.kept_in_a_row = 0;
            }
            return FrameOutcome::Right;
        };
        let has_tween_moved =
            engine.tween_seconds().unwrap_or(0.0) != uneven.tween_seconds.unwrap_or(0.0);
        let has_given_up = self.kept_in_a_row >= Self::MOST_KEPT;
        self.kept_in_a_row += u32::from(uneven.delta.is_none());
        match uneven.delta {
            _ if has_tween_moved || has_given_up || !engine.can_set_deltas() => {
                FrameOutcome::Spoiled
            }
            Some(_) if ticks > 1 => FrameOutcome::Spoiled,
            Some(_) => FrameOutcome::Right,
            None => FrameOutcome::Kept,
        }
    }

    fn note_uneven(&mut self, delta: Option<f64>, engine: &dyn EngineView) {
        self.uneven = Some(UnevenFrame {
            delta,
            tween_seconds: engine.tween_seconds(),
        });
    }

    /// Asks for the right `delta` in `part`, if the frame is uneven.
    fn correct<Stage>(&self, part: FramePart, agenda: &mut Agenda<Stage>) -> FrameFate {
        let Some(uneven) = self.uneven else {
            return FrameFate::AsPlanned;
        };
        // Nodes that ignore a pause run in a kept frame too, and no time must pass for them.
        agenda.request(Request::SetDelta(part, uneven.delta.unwrap_or(0.0)));
        uneven
            .delta
            .map_or(FrameFate::Kept, |_| FrameFate::AsPlanned)
    }
}

/// Whether the idle part of the frame under way will have the length of its tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum IdleDelta {
    Exact,
    Off,
}
