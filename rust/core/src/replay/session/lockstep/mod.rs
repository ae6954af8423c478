//! Lockstep: one idle frame for each tick, with the same `delta`.
//!
//! `_process`, `await`, timers, tweens and animations then replay as physics does.
//!
//! A session holds a [`Lockstep`], which plans each frame before the engine reads its clock.
//! `frame_timer` finds the settings that give that frame one tick, `pacing` decides whether it is
//! drawn, and `game_clock` keeps the game's own settings apart from those. `editor_speed` makes up for
//! the editor's speed control, and `repair` for a frame that came out otherwise than planned.

mod editor_speed;
mod frame_timer;
mod game_clock;
mod pacing;
mod repair;

use super::agenda::Agenda;
use super::engine_view::{EngineClock, EngineView};
use super::request::Request;
use super::scene::SceneStart;

use frame_timer::FrameTimer;
pub(super) use game_clock::GameClock;
use pacing::{FramePace, Pacing};
pub(super) use repair::{FrameFate, IfUneven};
use repair::{FrameOutcome, FrameRepair, IdleDelta, PlannedFrame};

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
pub enum FramePart {
    /// The physics tick.
    Tick,
    /// What follows it, with the `_process` calls.
    Idle,
}

/// Plans each of the engine's frames so that it has one tick, and decides which are drawn.
#[derive(Debug)]
pub(super) struct Lockstep {
    timer: FrameTimer,
    pacing: Pacing,
    repair: FrameRepair,
    /// How many frames have given the game a wrong `delta`.
    pub spoiled_frames: u32,
    /// What was decided at the end of the last frame.
    pace: FramePace,
    /// The ticks of the frame under way; `None` from its end until the next one begins.
    ticks: Option<u32>,
    /// How many frames in a row have not been drawn.
    missed_frames: u32,
    /// That count, if the frame that has ended is to be drawn.
    owed_drawing: Option<u32>,
    /// Off from a [`Request::StopDrawing`] until it is undone.
    engine_draws: bool,
}

impl Lockstep {
    pub fn new<Stage>(
        start: SceneStart,
        end: SessionEnd,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> Self {
        agenda.request(Request::BeginLockstep);
        Self {
            timer: FrameTimer::new(start, end, engine),
            pacing: Pacing::default(),
            repair: FrameRepair::default(),
            spoiled_frames: 0,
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

    /// Whether one frame has ended and the engine has yet to work out the next.
    pub fn is_between_frames(&self) -> bool {
        self.ticks.is_none()
    }

    /// Starts over, after the game has run by itself.
    pub fn resume<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        self.unlock();
        self.engine_draws = true;
        agenda.request(Request::BeginLockstep);
    }

    /// Starts over, after frames that it has not heard of.
    pub fn unlock(&mut self) {
        self.timer.unlock();
        self.repair = FrameRepair::default();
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

    /// Looks at a tick that begins with `delta`, and corrects it if its frame is uneven.
    pub fn check_tick<Stage>(
        &mut self,
        delta: f64,
        if_uneven: IfUneven,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> FrameFate {
        let idle = self.timer.idle_delta(engine);
        let fate = self
            .repair
            .check_tick(delta, idle, if_uneven, engine, agenda);
        self.before_nodes(agenda);
        fate
    }

    /// The same as the idle part begins.
    pub fn check_idle<Stage>(
        &mut self,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> FrameFate {
        let fate = self
            .repair
            .check_idle(self.ticks.unwrap_or(0), engine, agenda);
        self.before_nodes(agenda);
        fate
    }

    /// `Timer` nodes count while the nodes run, and so have to be steered before the tree's timers.
    fn before_nodes<Stage>(&self, agenda: &mut Agenda<Stage>) {
        if let Some(steps) = self.repair.timer_steps() {
            agenda.request(Request::SteerTimerNodes(steps.unscaled));
        }
    }

    /// Whether the frame that has begun is uneven. Contact handlers can ask this before any hook.
    pub fn is_uneven(&self, engine: &dyn EngineView) -> bool {
        self.timer.idle_delta(engine) == IdleDelta::Off
    }

    /// Whether the frame under way is kept from the game, and has a time scale all the same.
    pub fn is_keeping_uneven_frame(&self) -> bool {
        self.repair.is_keeping()
    }

    /// Whether the frame under way has had a tick.
    pub fn has_ticked(&self) -> bool {
        self.ticks.is_some_and(|ticks| ticks > 0)
    }

    /// Call it after the nodes of a tick or a frame, which is when the engine counts its timers down.
    pub fn before_timers<Stage>(&self, agenda: &mut Agenda<Stage>) {
        if let Some(steps) = self.repair.timer_steps() {
            agenda.request(Request::SteerTimers(steps));
        }
    }

    /// Call it as that tick or frame ends.
    pub fn after_timers<Stage>(&self, agenda: &mut Agenda<Stage>) {
        if self.repair.timer_steps().is_some() {
            agenda.request(Request::SettleTimers);
        }
    }

    /// Notes the end of a frame that the engine timed by itself.
    pub fn leave_frame(&mut self) {
        self.ticks = None;
        self.repair = FrameRepair::default();
    }

    /// Decides whether the frame that is ending is drawn, and returns that.
    pub fn end_frame<Stage>(
        &mut self,
        speed: FrameSpeed,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) -> bool {
        let (now, speed) = (engine.now(), self.with_editor_speed(speed));
        let ticks = self.ticks.take().unwrap_or(0);
        let outcome = self.repair.end_frame(ticks, engine);
        self.spoiled_frames += u32::from(outcome == FrameOutcome::Spoiled);
        self.timer.end_frame(ticks, outcome, engine, agenda);
        if speed.speed > 1.0 {
            self.timer.limit_hurry(now, engine);
        }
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
            agenda.request(if engine_draws {
                Request::ResumeDrawing
            } else {
                Request::StopDrawing
            });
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
        let (now, speed) = (engine.now(), self.with_editor_speed(speed));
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
        let editor_speed = self.timer.editor_speed;
        let timer = self
            .timer
            .plan(editor_speed.resulting_rate(tick_rate), engine.now());
        let game = game_clock.settings;
        let own = editor_speed.settings(game.tick_rate, game.time_scale);
        let settings = match delta {
            None if self.timer.is_measuring() => editor_speed.settings(timer.tick_rate, 0.0),
            // Contact handlers run under this clock, and should find the game's own numbers.
            Some(delta)
                if (timer.tick_rate, delta) == (own.resulting_rate, editor_speed.delta_of(own)) =>
            {
                own
            }
            _ => editor_speed.settings_for(delta.unwrap_or(0.0), timer.tick_rate),
        };
        self.timer.set_rate(settings.resulting_rate);
        self.repair.plan = Some(PlannedFrame {
            delta,
            game_rate: tick_rate,
            engine_rate: settings.resulting_rate,
        });
        let ours = EngineClock {
            tick_rate: settings.tick_rate,
            time_scale: settings.time_scale,
            max_ticks_per_frame: timer.max_ticks,
            jitter_fix: timer.jitter_fix,
            max_fps: self.pace.max_fps,
        };
        game_clock.cover(ours, agenda);
    }

    /// The editor's speed is a higher or lower tick rate, as it is without lockstep.
    fn with_editor_speed(&self, speed: FrameSpeed) -> FrameSpeed {
        FrameSpeed {
            tick_rate: self.timer.editor_speed.resulting_rate(speed.tick_rate),
            ..speed
        }
    }
}
