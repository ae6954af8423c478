//! What a recording does with idle frames, and in lockstep between them.
//!
//! In lockstep a frame is planned twice: as the last one ends, for the engine's limiter, and again
//! at the wake-up that comes just before the engine reads its clock.

use super::stage::RecordStage;
use super::{RecordSession, TickSkip};
use crate::replay::MomentKind;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;
use crate::replay::session::lockstep::{FrameFate, FramePart, FrameSpeed, IfUneven, Lockstep};
use crate::replay::session::request::Request;
use crate::replay::session::tick_phase::TickPhase;

impl RecordSession {
    /// A wake-up has come: between a tick and its frame, or between two frames.
    pub(super) fn between_ticks(&mut self, engine: &dyn EngineView) {
        self.close_moment(engine);
        let Some(lockstep) = &mut self.lockstep else {
            return;
        };
        let is_between_frames = lockstep.is_between_frames();
        if is_between_frames {
            lockstep.finish_drawing(&mut self.agenda);
            self.agenda.guards(GuardPoint::AfterDrawing);
        }
        self.agenda.stage(RecordStage::RecordNodeSignals);
        if is_between_frames {
            self.agenda
                .stages([RecordStage::WaitForFrame, RecordStage::PlanFrame]);
        }
    }

    /// Begins the moment of an idle frame, unless that is kept from the game.
    pub(super) fn open_frame(&mut self, engine: &mut dyn EngineView) {
        if !self.scene.is_load_pending && self.skip != TickSkip::WithItsFrame {
            self.scene.is_arriving = false;
            self.moments
                .seeds
                .seed_frame(self.moments.tick, &mut self.agenda);
            self.moments.begin(MomentKind::Frame, engine);
            // Without lockstep a frame changes nothing, and there may be thousands a second.
            if self.lockstep.is_some() {
                self.flush_stream();
            }
        }
    }

    /// Ends a frame. In lockstep it decides on the drawing, loads a scene that is due, and plans
    /// the next.
    pub(super) fn end_frame(&mut self, engine: &dyn EngineView) {
        self.after_timers();
        self.scene.awaits_frame = false;
        self.close_moment(engine);
        self.game_clock.observe(engine);
        let speed = self.speed();
        let Some(lockstep) = &mut self.lockstep else {
            return;
        };
        match self.skip {
            TickSkip::WithItsFrame => self.scene.end_kept_frame(engine),
            TickSkip::NotNeeded | TickSkip::Owed => self.scene.end_whole_frame(engine),
        }
        let spoiled_before = lockstep.spoiled_frames;
        let is_drawn = lockstep.end_frame(speed, engine, &mut self.agenda);
        if lockstep.spoiled_frames > spoiled_before {
            self.has_spoiled_frame = true;
            if spoiled_before == 0 {
                self.agenda.request(Request::WarnOfSpoiledFrame);
            }
        }
        if self.scene.is_load_pending && lockstep.is_locked() {
            // Loading unpauses the tree.
            self.holds_pause = false;
            if self.moments.is_unchanged_game() {
                self.agenda.request(Request::RecordHeldInput);
            }
            self.scene
                .load_in_lockstep(&mut self.moments.seeds, &mut self.agenda);
        } else if self.scene.is_load_pending {
            self.hold_pause(engine);
        }
        // The engine's limiter needs the plan now. The wake-up, which comes after the drawing and
        // the sleep, corrects it for the time that those took.
        self.agenda.stage(RecordStage::PlanFrame);
        self.agenda.request(Request::WakeBetweenTicks);
        self.agenda.guards(GuardPoint::BeforeDrawing);
        if !is_drawn {
            self.agenda.request(Request::EmitFrameDrawn);
        }
    }

    /// Sleeps if the game is ahead of the wall clock.
    pub(super) fn wait_for_frame(&mut self, engine: &dyn EngineView) {
        self.game_clock.observe(engine);
        let speed = self.speed();
        if let Some(lockstep) = &mut self.lockstep {
            lockstep.wait_for_frame(speed, engine, &mut self.agenda);
        }
    }

    /// Decides whether the game gets the coming frame, and sets the engine's clock for it.
    pub(super) fn plan_frame(&mut self, engine: &dyn EngineView) {
        let Some(lockstep) = &mut self.lockstep else {
            return;
        };
        // Scripts that outlive a scene count on there being one on every tick.
        let runs = lockstep.is_locked()
            && !self.scene.is_between_scenes(engine)
            && !self.scene.is_load_pending
            && !self.scene.awaits_frame;
        self.skip = if runs {
            TickSkip::NotNeeded
        } else {
            TickSkip::WithItsFrame
        };
        let clock = &mut self.game_clock;
        clock.observe(engine);
        let (delta, tick_rate) = (runs.then(|| clock.delta()), clock.settings.tick_rate);
        lockstep.plan_frame(delta, tick_rate, clock, engine, &mut self.agenda);
    }

    /// Keeps a tick from the game if its frame is uneven.
    pub(super) fn check_tick(&mut self, delta: f64, engine: &dyn EngineView) {
        let if_uneven = match self.moments.phase {
            TickPhase::Between => IfUneven::Keep,
            _ => IfUneven::Run,
        };
        if let Some(lockstep) = &mut self.lockstep
            && lockstep.check_tick(delta, if_uneven, engine, &mut self.agenda) == FrameFate::Kept
        {
            self.skip = TickSkip::WithItsFrame;
        }
    }

    /// The same for an idle frame that has come without its tick.
    pub(super) fn check_idle(&mut self, engine: &dyn EngineView) {
        if let Some(lockstep) = &mut self.lockstep
            && lockstep.check_idle(engine, &mut self.agenda) == FrameFate::Kept
            && !lockstep.has_ticked()
        {
            self.skip = TickSkip::WithItsFrame;
            self.moments.is_in_moment = false;
            self.moments.recorder.begin(MomentKind::Skip);
        }
    }

    /// The last node of a tick or a frame has run.
    pub(super) fn after_nodes(&mut self, engine: &dyn EngineView) {
        // Tweens come next. Only a pause keeps those that cannot be steered from an uneven `delta`.
        let is_uneven = (self.lockstep.as_ref()).is_some_and(Lockstep::is_keeping_uneven_frame);
        if !is_uneven || engine.tween_seconds().is_none() {
            self.brief_pause.after_nodes(&mut self.agenda);
        }
        if let Some(lockstep) = &self.lockstep {
            lockstep.before_timers(&mut self.agenda);
        }
    }

    /// The tick's or the frame's timers and tweens have run too.
    pub(super) fn after_timers(&mut self) {
        self.brief_pause.after_nodes(&mut self.agenda);
        if let Some(lockstep) = &self.lockstep {
            lockstep.after_timers(&mut self.agenda);
        }
    }

    /// A recording runs at the game's own pace.
    pub(super) fn speed(&self) -> FrameSpeed {
        FrameSpeed {
            tick_rate: self.game_clock.settings.tick_rate,
            speed: 1.0,
        }
    }

    /// A tick or an idle frame is beginning: the engine has read our clock, and the game gets its
    /// own.
    pub(super) fn note_work(&mut self, part: FramePart, engine: &dyn EngineView) {
        if let Some(lockstep) = &mut self.lockstep {
            lockstep.note_work(part, engine);
            self.game_clock.show(engine, &mut self.agenda);
        }
    }
}
