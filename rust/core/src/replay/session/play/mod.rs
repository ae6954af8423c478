//! Playing a recording. [`PlaySession::enter`] lists the stages of each hook in order: read it from
//! top to bottom to follow one replayed tick.

mod answers;
mod between_ticks;
mod clock;
mod delivery;
mod findings;
mod pause;
mod position;
mod seek;
mod stage;
mod state;
mod tick;

use std::sync::Arc;

use super::agenda::AgendaItem;
use super::engine_view::EngineView;
use super::hook::Hook;
use super::request::{Request, SessionSignal};
use crate::Value;
use crate::replay::{Desync, Draw, InputReading, InputSource, Replay, ReplayView, ViewKind};
pub use findings::Findings;
use stage::{PlayStage, Reach};
use state::PlayState;
pub use state::{FASTEST_RATE, FULL_RATE, PlayOptions, Purpose};

/// A recording that is being played.
///
/// After [`new`](Self::new), [`enter`](Self::enter) and each method that says so, call
/// [`next_request`](Self::next_request) until it is `None`.
#[derive(Debug)]
pub struct PlaySession {
    state: PlayState,
}

impl PlaySession {
    /// Starts playing.
    pub fn new(replay: Arc<Replay>, mut options: PlayOptions, engine: &dyn EngineView) -> Self {
        let cue = replay.cue;
        if options.purpose == Purpose::Verify {
            options.rate = FASTEST_RATE;
        }
        let mut state = PlayState::new(replay, options, engine);
        state.request_if_unchanged(Request::DisableNewBindings);
        seek::start_from_here(&mut state);
        if cue > 0 && options.purpose != Purpose::Verify {
            seek::request_seek(&mut state, cue.into(), true);
        }
        seek::set_clock(&mut state, engine);
        let size = state.position.upcoming(&InputSource::WindowSize);
        state.match_window(size);
        Self { state }
    }

    /// Begins a hook.
    pub fn enter(&mut self, hook: Hook<'_>, engine: &dyn EngineView) {
        use PlayStage::*;
        let state = &mut self.state;
        state.agenda.begin_hook();
        match hook {
            Hook::PhysicsFrame => tick::enable_bindings_for_picking(state),
            Hook::TickBegins { delta } => state.agenda.stages([
                NoteTick { delta },
                NoticeUnpause,
                BeginSeek,
                WaitForScene,
                RestoreSnapshot,
                FinishSeek,
                BreakIfDue,
                DeliverOverdueEvents,
                // If the tick runs: its late events, its pause, its seed. If not: a pause.
                EnterTick,
                DisableBindings,
            ]),
            Hook::AfterTickNodes => {
                state.agenda.stage(DeliverTickEvents { early: false });
                Self::move_tweens(state);
            }
            Hook::TickEnds => state.agenda.stages([
                MatchStepPause,
                CloseTick,
                BeginSeek,
                LoadScene,
                LookForSceneChange,
                FinishSeek,
                SeedContacts,
                WakeIfNeeded,
            ]),
            // Delivering an event flushes the queue, where another wake-up may be waiting.
            Hook::BetweenTicks if state.caller.view == ViewKind::Event => {}
            Hook::BetweenTicks => {
                let pass = HoldOrPass(between_ticks::reach_of_wake_up(state));
                let stages = [
                    LookForSceneChange,
                    NoticeUnpause,
                    BeginSeek,
                    pass,
                    SeedContacts,
                ];
                state.agenda.stages(stages);
                // After a frame, the engine has yet to read the clock for the next one.
                if !state.clock.pattern.after_tick() {
                    state.agenda.stage(SetClock);
                }
            }
            Hook::FrameBegins => {
                state.scene.end_slow_first_frame(&mut state.agenda);
                state.agenda.stages([
                    NoteFrame,
                    LookForSceneChange,
                    NoticeUnpause,
                    BeginSeek,
                    HoldOrPass(Reach::ThroughFrame),
                    ShowFrame,
                ]);
            }
            Hook::AfterFrameNodes => Self::move_tweens(state),
            Hook::FrameEnds => {
                between_ticks::close_frame(state, engine);
                (state.agenda).stages([LeaveFrame, SetClock, SeedContacts, WakeIfNeeded]);
            }
            Hook::Booted => {
                // Real events come before the first frame.
                state.request_if_unchanged(Request::DisableNewBindings);
                state.scene.slow_first_frame(engine, &mut state.agenda);
            }
            Hook::SceneAdded => state.seed(Draw::Scene),
            Hook::BeforeSceneNodes
            | Hook::WindowEvent(_)
            | Hook::UnhandledEvent(_)
            | Hook::JoyConnection { .. }
            | Hook::ListenersDone => {}
        }
    }

    /// The next thing to do for the hook or the call under way.
    pub fn next_request(&mut self, engine: &mut dyn EngineView) -> Option<Request> {
        loop {
            match self.state.agenda.next() {
                AgendaItem::EndOfHook => return None,
                AgendaItem::Request(request) => return Some(request),
                AgendaItem::Stage(stage) => self.run(stage, engine),
            }
        }
    }

    fn run(&mut self, stage: PlayStage, engine: &mut dyn EngineView) {
        use PlayStage::*;
        let state = &mut self.state;
        match stage {
            NoteTick { delta } => tick::note_tick(state, delta, engine),
            WaitForScene => tick::wait_for_scene(state),
            DeliverOverdueEvents => tick::deliver_overdue_events(state),
            EnterTick => tick::enter_tick(state),
            DeliverLateEvents => tick::deliver_late_events(state),
            MatchTickPause => tick::match_tick_pause(state, engine),
            StartTickNodes => tick::start_tick_nodes(state),
            DeliverTickEvents { early } => tick::deliver_tick_events(state, early),
            SyncTickInput => tick::sync_tick_input(state),
            HoldUnlessRunning { could_run } => tick::hold_unless_running(state, could_run, engine),
            MatchStepPause => tick::match_step_pause(state, engine),
            CloseTick => tick::close_tick(state, engine),
            LoadScene => tick::load_scene(state),
            AfterSceneLoad => tick::after_scene_load(state),

            NoteFrame => between_ticks::note_frame(state, engine),
            ShowFrame => between_ticks::show_frame(state),
            LeaveFrame => {
                state.caller.is_recorded = false;
                state.scene.look_for_scene_change(engine);
            }
            HoldOrPass(reach) => between_ticks::hold_or_pass(state, reach, engine),
            PassMoments(reach) => between_ticks::pass_moments(state, reach),
            AfterPassing(reach) => between_ticks::after_passing(state, reach, engine),
            MatchEventPause(event) => between_ticks::match_event_pause(state, event, engine),
            DeliverEvent(event) => between_ticks::deliver_event(state, event),
            AfterEvent { view, is_press } => {
                between_ticks::after_event(state, view, is_press, engine)
            }
            EnterTickEarly => between_ticks::enter_tick_early(state),
            // The next tick's contact handlers come before any hook, so this is their last chance.
            SeedContacts => state.seed(Draw::Contacts),
            WakeIfNeeded => between_ticks::wake_if_needed(state, engine),

            BeginSeek => seek::begin_seek(state),
            RestoreSnapshot => seek::restore_snapshot(state, engine),
            FinishSeek => seek::finish_seek(state),
            BreakIfDue => seek::break_if_due(state),
            SetClock => seek::set_clock(state, engine),

            NoticeUnpause => {
                if state.pause.is_paused_by_watcher {
                    state.pause.is_paused_by_watcher = engine.is_paused();
                }
            }
            LookForSceneChange => _ = state.scene.look_for_scene_change(engine),
            Deliver(event) => delivery::deliver(state, event, engine),
            DisableBindings => delivery::disable_bindings(state),
            ReportDesync => {
                if let Some(desync) = state.findings.take_unreported() {
                    state
                        .agenda
                        .request(Request::Emit(SessionSignal::Desync(desync)));
                }
            }
        }
    }

    fn move_tweens(state: &mut PlayState) {
        if state.environment().moves_tweens_to_ticks() {
            state.agenda.request(Request::MoveTweensToTicks);
        }
    }

    /// Ends the session, and returns what undoes its changes to the engine.
    pub fn finish(self, engine: &dyn EngineView) -> Vec<Request> {
        let mut state = self.state;
        state.scene.end_slow_first_frame(&mut state.agenda);
        if state.is_muted {
            state.agenda.request(Request::Unmute);
        }
        if !state.is_finished {
            state
                .agenda
                .request(Request::RestoreClock(state.clock.release()));
        }
        state.scene.end_rest(engine, &mut state.agenda);
        state.agenda.request(Request::GiveBack);
        let paused = state.pause.afterwards(engine.is_paused());
        state.agenda.request(Request::SetPaused(paused));
        // Whoever awaits the seek must not wait for ever.
        if state.is_seeking() {
            state
                .agenda
                .request(Request::Emit(SessionSignal::SeekFinished));
        }
        state.agenda.into_added_requests()
    }

    /// Goes to where `tick` ticks have run; without `play_until`, to the snapshot before. Requests
    /// follow.
    pub fn seek(&mut self, tick: i64, play_until: bool) {
        self.state.agenda.begin_hook();
        seek::request_seek(&mut self.state, tick, play_until);
    }

    /// Seeks to `tick` and asks for a [`Request::Break`] there. Requests follow.
    pub fn break_at(&mut self, tick: i64) {
        self.seek(tick, true);
        self.state.break_tick = Some(self.destination());
    }

    /// Sets the speed in quarters of normal. [`update_clock`](Self::update_clock) applies it at
    /// once; otherwise the end of the frame does.
    pub fn set_rate(&mut self, rate: u32) {
        self.state.pause.is_paused_by_watcher &= rate == 0;
        if self.state.options.purpose != Purpose::Verify {
            self.state.options.rate = rate;
        }
    }

    /// Sets the engine up for the next frame. Requests follow.
    pub fn update_clock(&mut self) {
        self.state.agenda.begin_hook();
        self.state.agenda.stage(PlayStage::SetClock);
    }

    /// Sets whether the game is given every snapshot as it passes.
    pub fn set_resyncs_snapshots(&mut self, resyncs: bool) {
        self.state.options.resyncs_snapshots = resyncs;
    }

    /// Answers a poll of the source in `slot`.
    #[inline]
    pub fn poll(&mut self, slot: u16, engine: &dyn EngineView) -> InputReading {
        answers::poll(&mut self.state, slot, engine)
    }

    /// What a poll would give, without counting as one.
    pub fn peek(&mut self, slot: u16, engine: &dyn EngineView) -> InputReading {
        let view = answers::caller_view(&mut self.state, engine);
        self.view().peek(view, slot)
    }

    /// The recorded value for `key`, if there is one. A tick that lacks a capture with a
    /// `required_name` has desynced.
    pub fn capture(
        &mut self,
        key: Option<u16>,
        required_name: Option<&dyn ToString>,
        engine: &dyn EngineView,
    ) -> Option<Arc<Value>> {
        answers::capture(&mut self.state, key, required_name, engine)
    }

    /// Compares a value with the recorded fingerprint.
    pub fn check(&mut self, key: u16, value: &Value, engine: &dyn EngineView) {
        answers::check(&mut self.state, key, value, engine);
    }

    /// The desync that a capture or a check has just found, to be reported at once. Otherwise the
    /// end of the tick or the event reports it.
    pub fn take_new_desync(&mut self) -> Option<Desync> {
        self.state.findings.take_unreported()
    }

    /// The recording, its names, and what is pressed at this point.
    pub fn view(&self) -> &ReplayView {
        &self.state.position.view
    }

    /// The tick under way, or between ticks the next one.
    pub fn tick(&self) -> u32 {
        self.state.position.tick
    }

    /// The tick that playback is at, or is going to.
    pub fn destination(&self) -> u32 {
        seek::destination(&self.state)
    }

    /// Where the last event put the pointer, in the root viewport.
    pub fn pointer(&self) -> [f32; 2] {
        self.state.pointer
    }

    /// What has been found so far.
    pub fn findings(&self) -> &Findings {
        &self.state.findings
    }

    /// Who the playback is for.
    pub fn purpose(&self) -> Purpose {
        self.state.options.purpose
    }

    /// Whether a seek has been asked for and has not arrived.
    pub fn is_seeking(&self) -> bool {
        self.state.is_seeking()
    }

    /// Whether it plays into Godot's own `Input`.
    pub fn is_unchanged_game(&self) -> bool {
        self.state.is_unchanged_game()
    }

    /// Whether an event that is not a motion has gone into `Input` since the last tick.
    pub fn has_injected_press(&self) -> bool {
        self.state
            .injected
            .as_ref()
            .is_some_and(|it| it.has_pressed)
    }
}
