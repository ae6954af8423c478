//! Lockstep: one idle frame for each tick, with the same `delta`.
//!
//! `_process`, `await`, timers, tweens and animations then replay as physics does.
//!
//! A session holds a [`Lockstep`], which plans each frame before the engine reads its clock.
//! `frame_timer` finds the settings that give that frame one tick, `pacing` decides whether it is
//! drawn, and `game_clock` keeps the game's own settings apart from those.

mod frame_timer;
mod game_clock;
mod pacing;

use super::agenda::Agenda;
use super::engine_view::{EngineClock, EngineView};
use super::request::Request;
use super::scene::SceneStart;
use crate::replay::clock_for;
use frame_timer::FrameTimer;
pub(super) use game_clock::GameClock;
use pacing::{FramePace, Pacing};

/// How fast frames should follow each other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct FrameSpeed {
    /// Ticks a second at normal speed.
    pub tick_rate: u32,
    /// Times normal speed.
    pub speed: f64,
}

/// What follows a session in lockstep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionEnd {
    /// Nothing, so the engine's timer may be left behind `--fixed-fps`.
    WithProcess,
    /// The game goes on under the engine's own timing.
    GameRunsOn,
}

/// One of the two parts of an engine's frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FramePart {
    Tick,
    Idle,
}

/// Plans each of the engine's frames so that it has one tick, and decides which are drawn.
#[derive(Debug)]
pub(super) struct Lockstep {
    timer: FrameTimer,
    pacing: Pacing,
    /// What was decided at the end of the last frame.
    pace: FramePace,
    /// The ticks of the frame under way; `None` from its end until the next one begins.
    ticks: Option<u32>,
    /// How many frames in a row have not been drawn.
    missed_frames: u32,
    /// That count, if the frame that has ended is to be drawn.
    owed_drawing: Option<u32>,
    /// What the last [`Request::SetDrawing`] said.
    engine_draws: bool,
}

impl Lockstep {
    pub fn new<Stage>(
        start: SceneStart,
        end: SessionEnd,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> Self {
        agenda.request(Request::SetLockstep(true));
        Self {
            timer: FrameTimer::new(start, end, engine),
            pacing: Pacing::default(),
            pace: FramePace::HURRY,
            ticks: (start != SceneStart::Boot).then_some(0),
            missed_frames: 0,
            owed_drawing: None,
            engine_draws: true,
        }
    }

    /// Whether the coming frame will have exactly one tick and the planned `delta`. If not, it must
    /// be kept from the game.
    pub fn is_locked(&self) -> bool {
        self.timer.is_locked()
    }

    pub fn had_uneven_frame(&self) -> bool {
        self.timer.had_uneven_frame
    }

    /// Whether one frame has ended and the engine has yet to work out the next.
    pub fn is_between_frames(&self) -> bool {
        self.ticks.is_none()
    }

    /// Starts over, after the game has run by itself.
    pub fn resume<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        self.timer.unlock();
        self.engine_draws = true;
        agenda.request(Request::SetLockstep(true));
    }

    /// Starts over, after frames that it has not heard of.
    pub fn unlock(&mut self) {
        self.timer.unlock();
    }

    /// Asks for the drawing of the frame that has ended, if one is due. Call it between two frames.
    pub fn finish_drawing<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        if let Some(missed_frames) = self.owed_drawing.take() {
            agenda.request(Request::FinishDrawing { missed_frames });
        }
    }

    /// Notes that a part of a frame is beginning.
    pub fn note_work(&mut self, part: FramePart, engine: &dyn EngineView) {
        if self.is_between_frames() {
            self.timer.begin_frame(engine.now());
        }
        self.ticks = Some(self.ticks.unwrap_or(0) + u32::from(part == FramePart::Tick));
    }

    /// Notes the end of a frame that the engine timed by itself.
    pub fn leave_frame(&mut self) {
        self.ticks = None;
    }

    /// Decides whether the frame that is ending is drawn, and returns that.
    pub fn end_frame<Stage>(
        &mut self,
        speed: FrameSpeed,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> bool {
        let now = engine.now();
        self.timer.end_frame(self.ticks.take().unwrap_or(0), engine);
        self.timer.check_lock(speed.tick_rate, now);

        self.pace = if self.timer.is_fixed() {
            // Such frames may be those of a movie, and no limiter applies to them.
            FramePace {
                draws: true,
                max_fps: 0,
            }
        } else if self.is_locked() {
            self.pacing
                .end_frame(now, f64::from(speed.tick_rate) * speed.speed)
        } else {
            self.pacing.restart(now);
            FramePace::HURRY
        };
        // A script that awaits the drawing may want the picture.
        self.pace.draws = self.pace.draws || engine.awaits_draw();
        let is_drawn = self.pace.draws && !engine.is_headless();
        self.owed_drawing = is_drawn.then_some(self.missed_frames);
        // The engine advances shaders and particles by one frame for each drawing. After frames that
        // were not drawn, the session draws in its place, with all of their time.
        let engine_draws = self.pace.draws && self.missed_frames == 0;
        if std::mem::replace(&mut self.engine_draws, engine_draws) != engine_draws {
            agenda.request(Request::SetDrawing(engine_draws));
        }
        self.missed_frames = if self.pace.draws {
            0
        } else {
            self.missed_frames.saturating_add(1)
        };
        is_drawn
    }

    /// Looks at the wall clock just before a frame, and sleeps if that frame would be early.
    pub fn wait_for_frame<Stage>(
        &mut self,
        speed: FrameSpeed,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) {
        let now = engine.now();
        self.timer.check_lock(speed.tick_rate, now);
        let seconds = self.timer.seconds_early(speed, now);
        if seconds > 0.0 {
            agenda.request(Request::Sleep(seconds));
        }
    }

    /// Sets the engine up for a frame whose tick and idle part both get `delta`. One that is kept
    /// from the game has `None`, and a time scale of 0, so that timers which ignore a pause stand
    /// still too.
    pub fn plan_frame<Stage>(
        &mut self,
        delta: Option<f64>,
        tick_rate: u32,
        game_clock: &mut GameClock,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) {
        let timer = self.timer.plan(tick_rate, engine.now());
        let game = game_clock.settings;
        let (tick_rate, time_scale) = match delta {
            None => (timer.tick_rate, 0.0),
            // Contact handlers run under this clock, and should find the game's own numbers.
            Some(delta) if (timer.tick_rate, delta) == (game.tick_rate, game_clock.delta()) => {
                (game.tick_rate, game.time_scale)
            }
            Some(delta) => clock_for(delta, timer.tick_rate, 1.0),
        };
        self.timer.set_rate(tick_rate);
        let ours = EngineClock {
            tick_rate,
            time_scale,
            max_ticks_per_frame: timer.max_ticks,
            jitter_fix: timer.jitter_fix,
            max_fps: self.pace.max_fps,
        };
        game_clock.cover(ours, agenda);
    }
}
