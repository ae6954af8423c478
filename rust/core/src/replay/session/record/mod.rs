//! Making a recording. This file has what is done at each hook and in a tick, `frames` and `events`
//! the rest. `moments` writes what the game was told, and `typed_text` keeps out what is private.

mod events;
mod frames;
mod moments;
mod stage;
mod typed_text;
mod window_events;

use super::agenda::{Agenda, AgendaItem};
use super::brief_pause::BriefPause;
use super::engine_view::{EngineView, LetterKeys};
use super::guard_point::GuardPoint;
use super::hook::Hook;
use super::lockstep::{FramePart, GameClock, Lockstep, SessionEnd};
use super::request::Request;
use super::scene::{SceneProgress, SceneStart};
use super::seeds::{SeedPoint, TickSnapshot};
use super::tick_phase::TickPhase;

use crate::Value;
use crate::replay::state_checks::TypedTexts;
use crate::replay::{
    Draw, Event, EventField, EventKind, InputReading, MomentKind, Replay, ReplayRecorder,
    ReplayRules, ReservedKey, Retiming,
};
use moments::MomentWriter;
use stage::RecordStage;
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

/// Whether the game must sit out the coming tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TickSkip {
    NotNeeded,
    /// It waits for an idle frame. Every wait skips a tick, however fast frames are, so that `Input`
    /// forgets its edges alike at any frame rate.
    Owed,
    /// In lockstep, the whole frame is kept from the game.
    WithItsFrame,
}

/// A recording that is being made.
#[derive(Debug)]
pub struct RecordSession {
    rules: ReplayRules,
    moments: MomentWriter,
    agenda: Agenda<RecordStage>,
    scene: SceneProgress,
    /// The event that is on its way from the window to the listeners.
    passing_event: PassingEvent,
    /// Set if each tick is to have one frame.
    lockstep: Option<Lockstep>,
    game_clock: GameClock,
    brief_pause: BriefPause,
    skip: TickSkip,
    /// Whether the session has paused the tree, for a skipped tick or until its scene is loaded.
    holds_pause: bool,
    /// The tree's pause before this tick's contact handlers changed it, if they have.
    pause_before_contacts: Option<bool>,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    begun_tick: u64,
    /// Its count at the last `physics_frame`.
    signalled_tick: u64,
    /// Whether a stream ends with the open moment, and so has to be given the next tick when that closes.
    owes_next_tick: bool,
    /// Whether a frame has been spoiled, and no tick says so yet.
    has_spoiled_frame: bool,
}

impl RecordSession {
    /// Starts recording into `recorder`. Take its first requests as after a hook.
    pub fn new(recorder: ReplayRecorder, options: RecordOptions, engine: &dyn EngineView) -> Self {
        let rules = recorder.environment().rules();
        let is_lockstep = rules.lockstep;
        let end = if options.start == SceneStart::Boot {
            SessionEnd::WithProcess
        } else {
            SessionEnd::GameRunsOn
        };
        let mut agenda = Agenda::default();
        let mut session = Self {
            rules,
            moments: MomentWriter::new(recorder, &options, engine),
            scene: SceneProgress::new(options.start, &rules, engine),
            passing_event: PassingEvent::default(),
            lockstep: is_lockstep.then(|| Lockstep::new(options.start, end, engine, &mut agenda)),
            agenda,
            game_clock: GameClock::new(engine),
            brief_pause: BriefPause::default(),
            skip: if is_lockstep {
                TickSkip::WithItsFrame
            } else {
                TickSkip::NotNeeded
            },
            holds_pause: false,
            pause_before_contacts: None,
            begun_tick: options.begun_tick,
            signalled_tick: engine.physics_frames(),
            owes_next_tick: false,
            has_spoiled_frame: false,
        };
        if options.start == SceneStart::Boot {
            session.moments.seeds.note_boot();
        }
        session.seed(Draw::Contacts);
        session.agenda.guards(GuardPoint::Began);
        session
    }

    /// Begins a hook. [`next_request`](Self::next_request) must then be called until it is `None`.
    pub fn enter(&mut self, hook: Hook<'_>, engine: &mut dyn EngineView) {
        use RecordStage::*;
        self.agenda.begin_hook();
        // These three can come while an event is still passing through the tree.
        if !matches!(
            hook,
            Hook::UnhandledEvent(_) | Hook::PauseChanged | Hook::SceneAdded { .. }
        ) {
            self.settle_letter(engine);
        }
        let retimes = self.rules.retiming != Retiming::Nothing;
        match hook {
            Hook::PhysicsFrame => {
                self.note_work(FramePart::Tick, engine);
                self.signalled_tick = engine.physics_frames();
                let was_paused = self
                    .pause_before_contacts
                    .take()
                    .unwrap_or(engine.is_paused());
                self.moments.pause_bits = if was_paused && !self.holds_pause {
                    InputReading::PAUSED_THROUGHOUT
                } else {
                    0
                };
            }
            Hook::TickBegins { delta } => {
                self.check_tick(delta, engine);
                self.end_skipped_tick();
                self.agenda.stages([EndPhysicsRest, OpenTick { delta }]);
            }
            // A script that plays the game runs before the scene. What it did belongs to this moment.
            Hook::BeforeSceneNodes => {
                self.moments.is_before_scene_nodes = false;
                match self.moments.phase {
                    _ if !self.moments.is_unchanged_game() || !self.moments.is_in_moment => {}
                    TickPhase::Running => self.moments.sample(engine),
                    _ => self.moments.note_pointer(engine),
                }
            }
            Hook::AfterTickNodes if retimes => self.agenda.guards(GuardPoint::AfterTickNodes),

            Hook::AfterTickNodes | Hook::AfterFrameNodes => self.after_nodes(engine),
            Hook::TickEnds => self.end_tick(),
            Hook::BetweenTicks => self.between_ticks(engine),
            Hook::FrameBegins => {
                self.note_work(FramePart::Idle, engine);
                self.check_idle(engine);
                self.brief_pause.after_step(engine, &mut self.agenda);
                self.end_skipped_tick();
                self.agenda.stages([CloseMoment, OpenFrame]);
            }
            Hook::BeforeFrameNodes if self.skip == TickSkip::WithItsFrame => {
                self.brief_pause.hold_frame(engine, &mut self.agenda);
            }
            Hook::BeforeFrameNodes => self.agenda.guards(GuardPoint::BeforeFrameNodes),
            Hook::FrameEnds => self.end_frame(engine),
            Hook::Booted => self.agenda.stage(PlanFrame),
            Hook::SceneAdded { is_current } => {
                self.scene.is_arriving |= is_current && !self.scene.is_load_pending;
                self.seed(Draw::Scene);
            }
            Hook::Suspended => self.game_clock.suspend(&mut self.agenda),
            Hook::Resumed => {
                self.begun_tick = engine.physics_frames();
                self.signalled_tick = self.begun_tick;
                if let Some(lockstep) = &mut self.lockstep {
                    lockstep.unlock();
                }
            }
            Hook::PauseChanged => {
                if engine.is_in_tick() && self.signalled_tick != engine.physics_frames() {
                    self.pause_before_contacts
                        .get_or_insert(!engine.is_paused());
                }
            }
            Hook::Focus(notification) if self.moments.is_unchanged_game() => {
                let event =
                    Event::new(EventKind::Focus).with_int(EventField::Notification, notification);
                self.add_event(event, engine);
                self.wake_after_handlers(engine);
            }
            Hook::Focus(_) => {}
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
                if self.moments.is_in_event() && !self.moments.is_unchanged_game() {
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
                AgendaItem::Request(request) => {
                    self.moments.seeds.note_request(&request);
                    return Some(request);
                }
                AgendaItem::Seed(point) => return Some(self.settle_seed(point, engine)),
                AgendaItem::Stage(stage) => match stage {
                    RecordStage::EndPhysicsRest => self.scene.end_rest(engine, &mut self.agenda),
                    RecordStage::OpenTick { delta } => self.open_tick(delta, engine),
                    RecordStage::CloseTick => self.close_tick(engine),
                    RecordStage::OpenFrame => self.open_frame(engine),
                    RecordStage::CloseMoment => self.close_moment(engine),
                    RecordStage::RecordNodeSignals => self.record_node_signal(engine),
                    RecordStage::WaitForFrame => self.wait_for_frame(engine),
                    RecordStage::PlanFrame => self.plan_frame(engine),
                },
            }
        }
    }

    /// Ends the session, and returns what undoes its changes to the engine.
    pub fn finish(mut self, engine: &dyn EngineView) -> Vec<Request> {
        self.game_clock.show(engine, &mut self.agenda);
        self.scene.end_rest(engine, &mut self.agenda);
        self.brief_pause.after_step(engine, &mut self.agenda);
        self.brief_pause.after_nodes(&mut self.agenda);
        self.release_pause();
        self.moments.seeds.finish(&mut self.agenda);
        self.agenda.request(Request::GiveBack);
        self.agenda.into_added_requests()
    }

    /// The tick under way, or between ticks the next one.
    pub fn tick(&self) -> u32 {
        self.moments.tick
    }

    /// What is being recorded into: for notes, streams and the answers to requests.
    pub fn recorder(&mut self) -> &mut ReplayRecorder {
        &mut self.moments.recorder
    }

    /// Whether the player has typed something that is kept out of the recording.
    pub fn has_hidden_text(&self) -> bool {
        self.moments.typed_text.has_hidden()
    }

    /// The answer to [`Request::RecordHeldInput`].
    pub fn add_held_input(&mut self, presses: Vec<Event>, engine: &mut dyn EngineView) {
        for press in presses {
            self.moments.add_held_input(press, engine);
        }
    }

    /// Whether the keys of letters may be noted as down just now.
    pub fn letter_keys(&self) -> LetterKeys {
        self.moments.typed_text.letter_keys()
    }

    /// What the player has typed and the recording does not hold.
    pub fn typed_texts(&mut self) -> &mut TypedTexts {
        &mut self.moments.typed_text.texts
    }

    /// The recorder, if the caller's code is part of the recording. Area and contact handlers run
    /// before any hook of their tick, so their first call opens it.
    #[inline]
    pub fn open_moment(&mut self, engine: &mut dyn EngineView) -> Option<&mut ReplayRecorder> {
        if self.moments.phase == TickPhase::Between && engine.physics_frames() != self.begun_tick {
            self.moments.is_in_moment = false;
            let is_uneven = self
                .lockstep
                .as_ref()
                .is_some_and(|it| it.is_uneven(engine));
            if !self.scene.is_load_pending && !self.must_skip_tick() && !is_uneven {
                self.scene.is_arriving = false;
                self.moments.enter_tick(engine);
            }
        }
        let is_in_moment = self.moments.is_in_moment && !self.scene.is_arriving;
        is_in_moment.then_some(&mut self.moments.recorder)
    }

    /// The recorder, if the caller belongs to a scene that is arriving. Ask once
    /// [`open_moment`](Self::open_moment) has given nothing.
    pub fn arriving_scene(&mut self) -> Option<&mut ReplayRecorder> {
        self.scene.is_arriving.then_some(&mut self.moments.recorder)
    }

    /// [`open_moment`](Self::open_moment), for a caller that polls an action.
    #[inline]
    pub fn action_polled(&mut self, engine: &mut dyn EngineView) -> Option<&mut ReplayRecorder> {
        self.moments.has_polled_this_tick |= self.moments.phase == TickPhase::Running;
        self.open_moment(engine)
    }

    /// The replay up to now. A tick counts if the caller is one of its contact handlers or nodes,
    /// and not if it is a handler of `physics_frame`, for whom the tick has yet to begin.
    pub fn so_far(&mut self, engine: &mut dyn EngineView) -> Replay {
        self.settle_letter(engine);
        let is_past_contacts = self.signalled_tick == engine.physics_frames();
        if !is_past_contacts {
            self.open_moment(engine);
        }
        let mut recorder = self.moments.recorder.clone();
        if is_past_contacts && self.moments.phase == TickPhase::Entered {
            recorder.discard_moment();
        }
        recorder.finish()
    }

    /// Begins a recorded tick's nodes, or keeps the engine's tick from the game and stores that.
    fn open_tick(&mut self, delta: f64, engine: &mut dyn EngineView) {
        self.begun_tick = engine.physics_frames();
        if self.scene.is_load_pending {
            return;
        }
        if self.moments.phase != TickPhase::Between || !self.must_skip_tick() {
            self.scene.is_arriving = false;
            self.moments
                .start_tick_nodes(delta, engine, &mut self.agenda);
            if std::mem::take(&mut self.has_spoiled_frame) {
                self.moments
                    .recorder
                    .add_reserved(ReservedKey::Spoiled, Value::Bool(true));
            }
            self.agenda.guards(GuardPoint::BeforeTickNodes);
            return self.flush_stream();
        }
        self.moments.is_in_moment = false;
        if self.lockstep.is_none() {
            self.moments.recorder.begin(MomentKind::Skip);
            self.skip = TickSkip::NotNeeded;
            return self.hold_pause(engine);
        }
        // Every playback has the frame that follows a scene's arrival, so that one is not stored.
        if !self.scene.awaits_frame {
            self.moments.recorder.begin(MomentKind::Skip);
        }
        self.seed(Draw::Contacts);
        self.brief_pause.hold_tick(engine, &mut self.agenda);
    }

    /// Works out the seed for `point`. While the game's own seed is in force, each tick stores
    /// where it stands.
    fn settle_seed(&mut self, point: SeedPoint, engine: &dyn EngineView) -> Request {
        let MomentWriter {
            seeds,
            recorder,
            tick,
            ..
        } = &mut self.moments;
        let seed = seeds.settle(point, engine);
        if point.draw == Draw::Tick {
            let snapshot = match tick.checked_rem(recorder.environment().snapshot_ticks) {
                Some(0) => TickSnapshot::With,
                _ => TickSnapshot::Without,
            };
            if let Some(note) = seeds.note_for_tick(snapshot) {
                recorder.add_reserved(ReservedKey::Random, note);
            }
        }
        Request::Seed(seed)
    }

    /// All of a tick is over but its physics step. Without lockstep, a scene that is due is loaded
    /// here.
    fn end_tick(&mut self) {
        self.after_timers();
        self.brief_pause.tick_ends(&mut self.agenda);
        if self.scene.is_load_pending && self.lockstep.is_none() {
            self.scene.load(&mut self.moments.seeds, &mut self.agenda);
        } else if self.moments.phase == TickPhase::Running {
            self.agenda.guards(GuardPoint::TickEnds);
            return self.agenda.stage(RecordStage::CloseTick);
        }
        self.agenda.stage(RecordStage::CloseMoment);
    }

    /// Counts the tick, once the guards have stored their checks in it.
    fn close_tick(&mut self, engine: &mut dyn EngineView) {
        /// Nothing tells of an action that the game adds, and listing them all is slow.
        const LISTINGS_A_SECOND: u32 = 2;
        let period = self
            .moments
            .recorder
            .environment()
            .tick_rate
            .div_ceil(LISTINGS_A_SECOND);
        let is_listing_due = self.moments.tick.is_multiple_of(period);
        self.moments.close_tick(engine);
        self.close_moment(engine);
        if let Some(limit) = self.moments.recorder.failure() {
            self.agenda
                .request(Request::FailRecording(Box::new(limit.clone())));
        } else if is_listing_due {
            engine.list_actions();
        }
        // Idle code may ask whether a sound is playing, so its end is looked for before the frame too.
        if self.lockstep.is_some() && engine.has_playing_sound() {
            self.agenda.request(Request::WakeBetweenTicks);
        }
    }

    /// Follows a tick, a frame, or an event's handlers.
    fn close_moment(&mut self, engine: &dyn EngineView) {
        if self.moments.phase != TickPhase::Between {
            return;
        }
        if self.scene.look_for_scene_change(engine) && !self.scene.is_load_pending {
            self.skip = TickSkip::Owed;
        }
        self.moments.is_in_moment = false;
        // The next tick's contact handlers come before any hook, so this is their last chance.
        self.seed(Draw::Contacts);
        // In lockstep a frame comes between two ticks, and can write the second.
        let is_frame_next =
            self.lockstep.is_some() && self.moments.recorder.kind() == MomentKind::Tick;
        if !is_frame_next && std::mem::take(&mut self.owes_next_tick) {
            self.moments.recorder.expect_tick();
            self.agenda.request(Request::FlushStream);
        }
    }

    /// Has a stream written up to the open moment, whose code is about to run.
    fn flush_stream(&mut self) {
        self.owes_next_tick = true;
        self.agenda.request(Request::FlushStream);
    }

    /// Pauses the tree for the session's own reasons, unless the game has.
    fn hold_pause(&mut self, engine: &dyn EngineView) {
        if !engine.is_paused() {
            self.holds_pause = true;
            self.agenda.request(Request::SetPaused(true));
        }
    }

    /// Without lockstep, the pause of a skipped tick lasts until the next tick or frame.
    fn end_skipped_tick(&mut self) {
        if self.lockstep.is_none() {
            self.release_pause();
        }
    }

    fn release_pause(&mut self) {
        if std::mem::take(&mut self.holds_pause) {
            self.agenda.request(Request::SetPaused(false));
        }
    }

    /// Has the global generator seeded for the game's code that comes next.
    fn seed(&mut self, draw: Draw) {
        self.moments
            .seeds
            .seed(self.moments.tick, draw, &mut self.agenda);
    }

    /// Whether the coming tick is kept from the game.
    fn must_skip_tick(&self) -> bool {
        self.skip != TickSkip::NotNeeded || self.scene.awaits_frame
    }
}
