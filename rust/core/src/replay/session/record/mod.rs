//! Making a recording: which moment the game's code belongs to, and what is noted of each.

mod typed_text;
mod window_events;

use super::agenda::{Agenda, AgendaItem};
use super::engine_view::EngineView;
use super::hook::{Hook, IncomingEvent};
use super::request::Request;
use super::scene::{SceneProgress, SceneStart};
use super::seeds::Seeds;
use super::tick_phase::TickPhase;
use crate::Value;
use crate::replay::{
    Draw, Event, EventField, EventKind, InputReading, InputSource, MomentKind, Replay,
    ReplayRecorder,
};
use typed_text::TypedText;
use window_events::PassingEvent;

/// How a recording starts.
#[derive(Debug, Clone, Copy)]
pub struct RecordOptions {
    /// Where its first tick finds the scene.
    pub start: SceneStart,
    /// Whether to leave out what is typed into text fields.
    pub hides_typed_text: bool,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub begun_tick: u64,
}

#[derive(Debug, Clone, Copy)]
enum RecordStage {
    EndPhysicsRest,
    OpenTick {
        delta: f64,
    },
    OpenFrame,
    /// The game's code that follows belongs to no moment.
    CloseMoment,
}

/// A tick that the game sits out while it waits for an idle frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TickSkip {
    NotNeeded,
    /// Every wait skips a tick, however fast frames are, so that `Input` forgets its edges alike
    /// at any frame rate.
    Owed,
}

/// A recording that is being made.
#[derive(Debug)]
pub struct RecordSession {
    recorder: ReplayRecorder,
    agenda: Agenda<RecordStage>,
    scene: SceneProgress,
    seeds: Seeds,
    typed_text: TypedText,
    passing_event: PassingEvent,
    /// The tick under way, or between ticks the next one.
    tick: u32,
    phase: TickPhase,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    begun_tick: u64,
    /// Its count at the last `physics_frame`.
    signalled_tick: u64,
    /// Whether the code that is running belongs to the open moment.
    is_in_moment: bool,
    skip: TickSkip,
    /// Whether the session has paused the tree, for a tick that is skipped.
    holds_pause: bool,
    /// The moment's [`InputSource::Paused`].
    pause_bits: u16,
    /// Whether the scene's own nodes have yet to run in this tick.
    is_before_scene_nodes: bool,
    has_polled_this_tick: bool,
    has_polled_last_tick: bool,
}

impl RecordSession {
    /// Starts recording into `recorder`. Take its first requests as after a hook.
    pub fn new(recorder: ReplayRecorder, options: RecordOptions, engine: &dyn EngineView) -> Self {
        let mut session = Self {
            seeds: Seeds::new(recorder.environment()),
            recorder,
            agenda: Agenda::default(),
            scene: SceneProgress::new(options.start, engine),
            typed_text: TypedText::new(options.hides_typed_text),
            passing_event: PassingEvent::default(),
            tick: 0,
            phase: TickPhase::Between,
            begun_tick: options.begun_tick,
            signalled_tick: engine.physics_frames(),
            is_in_moment: false,
            skip: TickSkip::NotNeeded,
            holds_pause: false,
            pause_bits: all_pause_bits(engine),
            is_before_scene_nodes: true,
            has_polled_this_tick: false,
            has_polled_last_tick: false,
        };
        session.seed(Draw::Contacts);
        session
    }

    /// Begins a hook. [`next_request`](Self::next_request) must then be called until it is `None`.
    pub fn enter(&mut self, hook: Hook<'_>, engine: &mut dyn EngineView) {
        use RecordStage::{CloseMoment, EndPhysicsRest, OpenFrame, OpenTick};
        self.agenda.begin_hook();
        match hook {
            Hook::PhysicsFrame => {
                self.signalled_tick = engine.physics_frames();
                self.pause_bits = all_pause_bits(engine) * u16::from(!self.holds_pause);
            }
            Hook::TickBegins { delta } => {
                self.release_pause();
                self.agenda.stages([EndPhysicsRest, OpenTick { delta }]);
            }
            Hook::BeforeSceneNodes => {
                self.is_before_scene_nodes = false;
                // A script that plays the game runs before the scene. What it pressed belongs to
                // this tick.
                if self.phase == TickPhase::Running && self.is_unchanged_game() {
                    self.sample(engine);
                }
            }
            Hook::AfterTickNodes | Hook::AfterFrameNodes => {
                if self.recorder.environment().moves_tweens_to_ticks() {
                    self.agenda.request(Request::MoveTweensToTicks);
                }
            }
            Hook::TickEnds if self.scene.is_load_pending => {
                self.scene.load(&mut self.seeds, &mut self.agenda);
                self.agenda.stage(CloseMoment);
            }
            Hook::TickEnds => self.close_tick(engine),
            Hook::BetweenTicks => self.close_moment(engine),
            Hook::FrameBegins => {
                self.scene.end_slow_first_frame(&mut self.agenda);
                self.release_pause();
                self.agenda.stages([CloseMoment, OpenFrame]);
            }
            Hook::FrameEnds => self.close_frame(engine),
            Hook::Booted => self.scene.slow_first_frame(engine, &mut self.agenda),
            Hook::SceneAdded => self.seed(Draw::Scene),
            Hook::WindowEvent(event) => self.window_event(event, engine),
            Hook::UnhandledEvent(event) => self.unhandled_event(event, engine),
            Hook::JoyConnection { device, connected } => {
                let event = Event::new(EventKind::JoyConnection)
                    .with_int(EventField::Device, device)
                    .with_int(EventField::Connected, connected);
                self.add_event(event, engine);
            }
            Hook::ListenersDone => {
                // In an unchanged game the event goes on to other nodes, and a wake-up follows it.
                if self.is_in_event() && !self.is_unchanged_game() {
                    self.close_moment(engine);
                }
            }
        }
    }

    /// The next thing to do for the hook under way.
    pub fn next_request(&mut self, engine: &mut dyn EngineView) -> Option<Request> {
        loop {
            match self.agenda.next() {
                AgendaItem::EndOfHook => return None,
                AgendaItem::Request(request) => return Some(request),
                AgendaItem::Stage(stage) => match stage {
                    RecordStage::EndPhysicsRest => self.scene.end_rest(engine, &mut self.agenda),
                    RecordStage::OpenTick { delta } => self.open_tick(delta, engine),
                    RecordStage::OpenFrame => self.open_frame(engine),
                    RecordStage::CloseMoment => self.close_moment(engine),
                },
            }
        }
    }

    /// Ends the session, and returns what undoes its changes to the engine.
    pub fn finish(mut self, engine: &dyn EngineView) -> Vec<Request> {
        self.scene.end_slow_first_frame(&mut self.agenda);
        self.scene.end_rest(engine, &mut self.agenda);
        self.release_pause();
        self.agenda.request(Request::GiveBack);
        self.agenda.into_added_requests()
    }

    /// The tick under way, or between ticks the next one.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// What is being recorded into, for notes and streams.
    pub fn recorder(&mut self) -> &mut ReplayRecorder {
        &mut self.recorder
    }

    /// Whether text is being typed, so that no key may be noted as down.
    pub fn hides_keys(&self) -> bool {
        self.typed_text.hides_keys()
    }

    /// The recorder, if the caller's code is part of the recording. Area and contact handlers run
    /// before any hook of their tick, so their first call opens it.
    #[inline]
    pub fn open_moment(&mut self, engine: &mut dyn EngineView) -> Option<&mut ReplayRecorder> {
        if self.phase == TickPhase::Between && engine.physics_frames() != self.begun_tick {
            self.is_in_moment = false;
            if !self.scene.is_load_pending && !self.must_skip_tick() {
                self.enter_tick(engine);
            }
        }
        self.is_in_moment.then_some(&mut self.recorder)
    }

    /// [`open_moment`](Self::open_moment), for a caller that polls an action.
    #[inline]
    pub fn action_polled(&mut self, engine: &mut dyn EngineView) -> Option<&mut ReplayRecorder> {
        self.has_polled_this_tick |= self.phase == TickPhase::Running;
        self.open_moment(engine)
    }

    /// Takes the answer to [`Request::TakeSnapshot`].
    pub fn add_snapshot(&mut self, state: Value) {
        self.recorder.snapshot(state);
    }

    /// The replay up to now. A tick counts if the caller is one of its contact handlers or nodes,
    /// and not if it is a handler of `physics_frame`, for whom the tick has yet to begin.
    pub fn so_far(&mut self, engine: &mut dyn EngineView) -> Replay {
        let is_past_contacts = self.signalled_tick == engine.physics_frames();
        if !is_past_contacts {
            self.open_moment(engine);
        }
        let mut recorder = self.recorder.clone();
        if is_past_contacts && self.phase == TickPhase::Entered {
            recorder.discard_moment();
        }
        recorder.finish()
    }

    fn open_tick(&mut self, delta: f64, engine: &mut dyn EngineView) {
        self.begun_tick = engine.physics_frames();
        if self.scene.is_load_pending {
            return;
        }
        match self.phase {
            TickPhase::Between if self.must_skip_tick() => return self.skip_tick(engine),
            TickPhase::Between => self.enter_tick(engine),
            // Handlers of `physics_frame` may have pressed something since a contact opened it.
            _ => self.sample(engine),
        }
        self.phase = TickPhase::Running;
        self.seed(Draw::Tick);
        let environment = self.recorder.environment();
        if self.tick.checked_rem(environment.snapshot_ticks) == Some(0) {
            self.agenda.request(Request::TakeSnapshot);
        }
        let is_usual = delta == 1.0 / f64::from(environment.tick_rate);
        let delta = (!is_usual).then(|| InputReading::from_f64(delta));
        (self.recorder).set_source(&InputSource::Delta, delta.unwrap_or_default());
        self.note_pause(
            InputReading::PAUSED_AT_START | InputReading::PAUSED_AT_END,
            engine,
        );
        self.note_window_size(engine);
    }

    fn skip_tick(&mut self, engine: &dyn EngineView) {
        self.recorder.begin(MomentKind::Skip);
        (self.skip, self.is_in_moment) = (TickSkip::NotNeeded, false);
        if !engine.is_paused() {
            self.holds_pause = true;
            self.agenda.request(Request::SetPaused(true));
        }
    }

    fn release_pause(&mut self) {
        if std::mem::take(&mut self.holds_pause) {
            self.agenda.request(Request::SetPaused(false));
        }
    }

    fn close_tick(&mut self, engine: &mut dyn EngineView) {
        const FLUSHES_A_SECOND: u32 = 2;
        let mut is_flush_due = false;
        if self.phase == TickPhase::Running {
            self.note_pause(InputReading::PAUSED_AT_END, engine);
            self.recorder.bodies(engine.body_prints().bytes());
            self.seeds.restart_counts();
            let period = self
                .recorder
                .environment()
                .tick_rate
                .div_ceil(FLUSHES_A_SECOND);
            is_flush_due = self.tick.is_multiple_of(period);
            (self.phase, self.tick) = (TickPhase::Between, self.tick + 1);
        }
        self.close_moment(engine);
        if let Some(limit) = self.recorder.failure() {
            self.agenda.request(Request::FailRecording(limit.clone()));
        } else if is_flush_due {
            engine.list_actions();
            self.agenda.request(Request::FlushStream);
        }
    }

    fn open_frame(&mut self, engine: &mut dyn EngineView) {
        if !self.scene.is_load_pending {
            self.seeds.seed_frame(self.tick, &mut self.agenda);
            self.begin_moment(MomentKind::Frame, engine);
        }
    }

    fn close_frame(&mut self, engine: &dyn EngineView) {
        self.scene.awaits_frame = false;
        self.seed(Draw::Contacts);
        self.close_moment(engine);
        if self.is_unchanged_game() {
            // Code that awaited the drawing may still change the scene.
            self.agenda.request(Request::WakeBetweenTicks);
            if engine.is_headless() {
                self.agenda.request(Request::EmitFrameDrawn);
            }
        }
    }

    /// Follows a tick, a frame, or an event's handlers.
    fn close_moment(&mut self, engine: &dyn EngineView) {
        if self.phase != TickPhase::Between {
            return;
        }
        let may_await_draw = self.is_in_event() && self.is_unchanged_game();
        let must_wait = self.scene.look_for_scene_change(engine)
            || (may_await_draw && self.scene.look_for_awaited_draw(engine));
        if must_wait && !self.scene.is_load_pending {
            self.skip = TickSkip::Owed;
        }
        self.is_in_moment = false;
        // The next tick's contact handlers come before any hook, so this is their last chance.
        self.seed(Draw::Contacts);
    }

    fn window_event(&mut self, incoming: &dyn IncomingEvent, engine: &mut dyn EngineView) {
        let passing = &mut self.passing_event;
        let Some(event) = passing.leaves_window(incoming, &mut self.typed_text, self.tick, engine)
        else {
            return;
        };
        if let Some(stored) = event
            .for_unchanged_game
            .filter(|_| self.is_unchanged_game())
        {
            self.add_event(stored, engine);
        }
        // Its handlers may change the scene, and nothing else tells when they are done.
        if (self.is_unchanged_game() || !event.is_motion) && !engine.is_in_tick() {
            self.agenda.request(Request::WakeBetweenTicks);
        }
    }

    fn unhandled_event(&mut self, incoming: &dyn IncomingEvent, engine: &mut dyn EngineView) {
        if self.is_unchanged_game() {
            return;
        }
        let (passing, typed_text) = (&mut self.passing_event, &mut self.typed_text);
        if let Some(event) = passing.reaches_listeners(incoming, typed_text, self.tick, engine) {
            self.add_event(event, engine);
        }
    }

    fn add_event(&mut self, mut event: Event, engine: &mut dyn EngineView) {
        if self.scene.is_load_pending {
            return;
        }
        self.open_moment(engine);
        if self.phase == TickPhase::Between {
            if event.is_motion() && !engine.is_touched() {
                // Nothing that is sampled follows a motion, and what is polled is noted then.
                self.recorder.begin(MomentKind::Event);
                self.is_in_moment = true;
            } else {
                self.begin_moment(MomentKind::Event, engine);
            }
            self.note_pause(InputReading::PAUSED_THROUGHOUT, engine);
            self.seeds.seed_event(self.tick, &mut self.agenda);
        } else {
            // A script has flushed it during a tick. If the game polls on every tick and has not
            // yet on this one, its nodes are still to come.
            let has_yet_to_poll = self.has_polled_last_tick && !self.has_polled_this_tick;
            event.early = self.is_before_scene_nodes || has_yet_to_poll;
            self.sample(engine);
        }
        if event.in_window && event.position().is_some() {
            let [scale, offset] = engine.stretch().readings();
            self.recorder.set_source(&InputSource::StretchScale, scale);
            self.recorder
                .set_source(&InputSource::StretchOffset, offset);
            self.note_window_size(engine);
        }
        self.recorder.event(event);
    }

    fn enter_tick(&mut self, engine: &mut dyn EngineView) {
        self.phase = TickPhase::Entered;
        self.is_before_scene_nodes = true;
        self.has_polled_last_tick = std::mem::take(&mut self.has_polled_this_tick);
        self.begin_moment(MomentKind::Tick, engine);
    }

    fn begin_moment(&mut self, kind: MomentKind, engine: &mut dyn EngineView) {
        self.recorder.begin(kind);
        self.is_in_moment = true;
        self.typed_text.update(self.tick, engine);
        self.sample(engine);
    }

    fn sample(&mut self, engine: &mut dyn EngineView) {
        engine.sample_input(&mut self.recorder, self.typed_text.hides_keys());
    }

    /// Sets `bits` of the moment's pause to what the tree says now.
    fn note_pause(&mut self, bits: u16, engine: &dyn EngineView) {
        self.pause_bits = self.pause_bits & !bits | all_pause_bits(engine) & bits;
        let reading = InputReading::from_bits(self.pause_bits);
        self.recorder.set_source(&InputSource::Paused, reading);
    }

    fn note_window_size(&mut self, engine: &dyn EngineView) {
        if self.is_unchanged_game() {
            let size = engine.read(&InputSource::WindowSize);
            self.recorder.set_source(&InputSource::WindowSize, size);
        }
    }

    fn seed(&mut self, draw: Draw) {
        self.seeds.seed(self.tick, draw, &mut self.agenda);
    }

    fn must_skip_tick(&self) -> bool {
        self.skip == TickSkip::Owed || self.scene.awaits_frame
    }

    fn is_in_event(&self) -> bool {
        self.is_in_moment && self.recorder.kind() == MomentKind::Event
    }

    fn is_unchanged_game(&self) -> bool {
        self.recorder.environment().unchanged_game
    }
}

fn all_pause_bits(engine: &dyn EngineView) -> u16 {
    InputReading::PAUSED_THROUGHOUT * u16::from(engine.is_paused())
}
