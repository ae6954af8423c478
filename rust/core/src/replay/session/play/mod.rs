//! Playing a recording.
//!
//! `hooks` lists the stages of each hook in order, and [`PlaySession`] runs them one by one on the
//! `state` that they share. Their functions are in `tick`, `between_ticks`, `seek` and `delivery`,
//! and in `lockstep` where that differs. The state holds the `position` among the moments, the
//! engine's `clock` and the tree's `pause`. A game's polls go straight to `answers`. What those and
//! `state_checks` find is kept in `findings`, and `refusal` ends a playback at a damaged moment.

mod answers;
mod between_ticks;
mod clock;
mod delivery;
mod findings;
mod hooks;
mod lockstep;
mod pause;
mod position;
mod refusal;
mod seek;
mod stage;
mod state;
mod state_checks;
mod tick;

use std::sync::Arc;

use super::agenda::AgendaItem;
use super::engine_view::EngineView;
use super::guard_point::GuardPoint;
use super::hook::Hook;
use super::request::{Request, SessionSignal};
use super::scene::SceneStart;
use super::seeds::SeedPoint;

use crate::Value;
use crate::replay::{
    Desync, Draw, InputReading, InputSource, Replay, ReplayView, ReservedKey, ViewKind,
};
pub use findings::{Findings, Imposed};
use pause::TreePause;
use stage::PlayStage;
use state::PlayState;
pub use state::{FASTEST_RATE, FULL_RATE, PlayOptions, Purpose, SeekStop};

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
        if options.start == SceneStart::Boot {
            state.seeds.note_boot();
        }
        state.apply_first_bindings();
        state.request_if_unchanged(Request::DisableNewBindings);
        seek::start_from_here(&mut state);
        if options.start != SceneStart::Boot {
            // The watcher may be holding the key that began the replay.
            state.request_if_unchanged(Request::ReleaseInput);
        }
        state.agenda.stage(PlayStage::PassHeldInput);
        if cue > 0 && options.purpose != Purpose::Verify {
            seek::request_seek(&mut state, cue.into(), SeekStop::AtTick);
        }
        seek::set_clock(&mut state, engine);
        let size = state.position.upcoming(&InputSource::WindowSize);
        state.match_window(size, engine);
        state.agenda.guards(GuardPoint::Began);
        Self { state }
    }

    /// Begins a hook.
    pub fn enter(&mut self, hook: Hook<'_>, engine: &dyn EngineView) {
        self.state.agenda.begin_hook();
        refusal::end_before_refused_moment(&mut self.state);
        match self.state.lockstep {
            Some(_) => hooks::lockstep_stages_of(hook, &mut self.state, engine),
            None => hooks::stages_of(hook, &mut self.state, engine),
        }
    }

    /// The next thing to do for the hook or the call under way.
    pub fn next_request(&mut self, engine: &mut dyn EngineView) -> Option<Request> {
        loop {
            match self.state.agenda.next() {
                AgendaItem::EndOfHook => return None,
                AgendaItem::Request(request) => {
                    self.state.seeds.note_request(&request);
                    return Some(request);
                }
                AgendaItem::Seed(point) => return Some(self.settle_seed(point, engine)),
                AgendaItem::Stage(stage) => self.run(stage, engine),
            }
        }
    }

    /// Works out the seed for `point`. While the game's own seed is in force, a tick's note
    /// corrects it.
    fn settle_seed(&mut self, point: SeedPoint, engine: &dyn EngineView) -> Request {
        let PlayState {
            seeds,
            position,
            findings,
            ..
        } = &mut self.state;
        let mut seed = seeds.settle(point, engine);
        if std::mem::take(&mut seeds.has_imposed) {
            findings.impose(Imposed::Generator);
        }
        if point.draw == Draw::Tick
            && let Some(note) = position.view.reserved(ViewKind::Tick, ReservedKey::Random)
        {
            seed = seeds.follow_note(&note).unwrap_or(seed);
        }
        Request::Seed(seed)
    }

    /// The function of each stage.
    fn run(&mut self, stage: PlayStage, engine: &mut dyn EngineView) {
        use PlayStage::*;
        let state = &mut self.state;
        match stage {
            NoteTick { delta } => tick::note_tick(state, delta, engine),
            WaitForScene => tick::wait_for_scene(state),
            DeliverOverdueEvents => tick::deliver_overdue_events(state),
            EnterTick => tick::enter_tick(state),
            DeliverLateEvents => tick::deliver_late_events(state, engine),
            MatchTickPause => tick::match_tick_pause(state, engine),
            StartTickNodes => tick::start_tick_nodes(state, engine),
            DeliverTickEvents(which) => tick::deliver_tick_events(state, which),
            SyncTickInput => tick::sync_tick_input(state),
            HoldUnlessRunning(chance) => tick::hold_unless_running(state, chance, engine),
            MatchStepPause => tick::match_step_pause(state, engine),
            CheckTick => tick::check_tick(state),
            CloseTick => tick::close_tick(state),
            LoadScene => tick::load_scene(state),
            AfterSceneLoad => tick::after_scene_load(state),

            NoteFrame => between_ticks::note_frame(state, engine),
            ShowFrame => between_ticks::show_frame(state),
            LeaveFrame => {
                state.caller.is_recorded = false;
                state.scene.look_for_scene_change(engine);
            }
            HoldOrPass(reach) => between_ticks::hold_or_pass(state, reach, engine),
            PassMoments(reach) => between_ticks::pass_moments(state, reach, engine),
            AfterPassing(reach) => between_ticks::after_passing(state, reach, engine),
            MatchEventPause(event) => between_ticks::match_event_pause(state, event, engine),
            DeliverEvent(event) => between_ticks::deliver_event(state, event),
            AfterEvent { view, passed } => between_ticks::after_event(state, view, passed, engine),
            PassHeldInput => between_ticks::pass_held_input(state),
            EnterTickEarly => between_ticks::enter_tick_early(state),
            // The next tick's contact handlers come before any hook, so this is their last chance.
            SeedContacts => state.seed(Draw::Contacts),
            WakeIfNeeded => between_ticks::wake_if_needed(state, engine),

            BeginSeek => seek::begin_seek(state),
            RestoreSnapshot => seek::restore_snapshot(state, engine),
            FinishSeek => seek::finish_seek(state),
            BreakIfDue => seek::break_if_due(state),
            SetClock => seek::set_clock(state, engine),

            WakeBeforeFrame => lockstep::wake_before_frame(state),
            PassRecordedFrame => lockstep::pass_recorded_frame(state),
            ShowRecordedFrame => lockstep::show_recorded_frame(state),
            CloseLockstepFrame => lockstep::close_frame(state, engine),
            HoldOrPassInLockstep => lockstep::hold_or_pass(state, engine),
            WaitForFrame => lockstep::wait_for_frame(state, engine),
            HoldWallClock => state.agenda.request(Request::HoldWallClock),
            PlanFrame => lockstep::plan_frame(state, engine),
            PlacePointer => delivery::place_pointer(state, engine),

            NoticeUnpause => {
                if state.pause.is_paused_by_watcher {
                    state.pause.is_paused_by_watcher = engine.is_paused();
                }
            }
            LookForSceneChange => _ = state.scene.look_for_scene_change(engine),
            Deliver(event) => delivery::deliver(state, *event, engine),
            DisableBindings => delivery::disable_bindings(state),
            ReportDesync => {
                if let Some(desync) = state.findings.take_unreported() {
                    state
                        .agenda
                        .request(Request::Emit(SessionSignal::Desync(Box::new(desync))));
                }
            }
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
            state.release_clock(engine);
        }
        state.scene.end_rest(engine, &mut state.agenda);
        let games_pause = if state.brief_pause.holds_tree() {
            TreePause::Running
        } else {
            TreePause::now(engine)
        };
        state.brief_pause.after_step(engine, &mut state.agenda);
        if state.environment().seed.is_some() {
            state.agenda.request(Request::Randomize);
        }
        state.agenda.request(Request::GiveBack);
        let paused = state.pause.afterwards(games_pause);
        state.agenda.request(Request::SetPaused(paused));
        // Whoever awaits the seek must not wait for ever.
        if state.is_seeking() {
            state
                .agenda
                .request(Request::Emit(SessionSignal::SeekFinished));
        }
        state.agenda.into_added_requests()
    }

    /// Goes to where `tick` ticks have run, or to the snapshot before. Requests follow.
    pub fn seek(&mut self, tick: i64, stop: SeekStop) {
        self.state.agenda.begin_hook();
        seek::request_seek(&mut self.state, tick, stop);
    }

    /// Seeks to `tick` and asks for a [`Request::Break`] there. Requests follow.
    pub fn break_at(&mut self, tick: i64) {
        self.seek(tick, SeekStop::AtTick);
        self.state.break_tick = Some(self.destination());
    }

    /// Keeps `tick` from the game while idle frames go on, until this is called with another. Idle
    /// timers that ran out just before that tick live can then do so again. Lockstep has no need.
    pub fn wait_before(&mut self, tick: Option<u32>) {
        self.state.waits_before = tick;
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

    /// Answers a poll of the source with this `source_index`.
    #[inline]
    pub fn poll(&mut self, source_index: u16, engine: &dyn EngineView) -> InputReading {
        answers::poll(&mut self.state, source_index, engine)
    }

    /// What a poll would give, without counting as one.
    pub fn peek(&mut self, source_index: u16, engine: &dyn EngineView) -> InputReading {
        answers::peek(&mut self.state, source_index, engine)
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

    /// The captures of the next tick, each with its key.
    pub fn upcoming_captures(&mut self) -> Vec<(u16, Arc<Value>)> {
        self.state.position.view.upcoming_captures()
    }

    /// What the addon captured for itself in the tick under way, or between ticks in the next one.
    pub fn reserved_for_tick(&mut self, key: ReservedKey) -> Option<Arc<Value>> {
        self.state.position.reserved_for_tick(key)
    }

    /// Notes something other than input that the game has been given from the file.
    pub fn note_imposed(&mut self, what: Imposed) {
        self.state.findings.impose(what);
    }

    /// Stops waiting for the name of a difference, as the game is ending.
    pub fn settle_findings(&mut self) {
        self.state.findings.give_up_naming(u32::MAX);
    }

    /// Whether a frame has given the game a wrong `delta`, in the recording or in this playback.
    pub fn has_spoiled_frame(&self) -> bool {
        let lockstep = self.state.lockstep.as_ref();
        self.state.has_spoiled_frame || lockstep.is_some_and(|it| it.spoiled_frames > 0)
    }

    /// Whether the engine's own `randomize()` has run, whose seed no replay can repeat.
    pub fn has_seen_randomize(&self) -> bool {
        self.state.seeds.has_seen_randomize
    }

    /// Whether the recording has left out some text that was typed before this point.
    pub fn has_masked_text(&self) -> bool {
        self.state.has_masked_text
    }

    /// Notes a fact about the player's devices that the game has been given from the file.
    pub fn note_trusted(&mut self, what: &str) {
        self.state.findings.trust(what);
    }

    /// Whether the recording's scene has yet to be loaded.
    pub fn is_loading_scene(&self) -> bool {
        self.state.scene.is_load_pending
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
