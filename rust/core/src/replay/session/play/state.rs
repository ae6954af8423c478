//! All that a playback knows, and the questions that its stages ask of it.

use std::sync::Arc;

use super::clock::PlaybackClock;
use super::findings::{Findings, Imposed};
use super::pause::{Audience, PauseMatch, SharedPause, TreePause};
use super::position::ReplayPosition;
use super::stage::PlayStage;
use crate::replay::session::agenda::Agenda;
use crate::replay::session::brief_pause::BriefPause;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;

use crate::replay::session::lockstep::{GameClock, Lockstep, SessionEnd};
use crate::replay::session::request::Request;
use crate::replay::session::scene::{SceneProgress, SceneStart};
use crate::replay::session::seeds::Seeds;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{
    ArrivalAnswers, Draw, Environment, Event, EventField, EventKind, InputReading, InputSource,
    Replay, ReplayRules, ViewKind,
};

/// Playback rates count quarters of normal speed.
pub const FULL_RATE: u32 = 4;
/// The highest playback rate.
pub const FASTEST_RATE: u32 = 64 * FULL_RATE;

/// Who a playback is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The game's own script.
    Script,
    /// `--sreplay-play`.
    CommandLine,
    /// `--sreplay-verify`: nothing but input is taken from the file.
    Verify,
}

/// How a playback starts.
#[derive(Debug, Clone, Copy)]
pub struct PlayOptions {
    /// Who it is for.
    pub purpose: Purpose,
    /// Where its first tick finds the scene.
    pub start: SceneStart,
    /// In quarters of normal speed.
    pub rate: u32,
    /// Whether the game has given an `apply_state`.
    pub can_apply_state: bool,
    /// Whether to give the game every snapshot as it passes.
    pub resyncs_snapshots: bool,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub begun_tick: u64,
}

/// Where a seek ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SeekStop {
    /// At the tick that was asked for.
    AtTick,
    /// At the snapshot that it would start from, or at the tick if there is none to restore.
    AtSnapshot,
}

/// What a playback is heading for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SeekProgress {
    /// Nothing but the next tick.
    NotSeeking,
    /// A seek waits for the end of the running tick.
    Requested { tick: u32, stop: SeekStop },
    /// The game runs at speed up to this tick.
    RunningTo(u32),
}

/// In lockstep, what the game gets of the engine's frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FramePlan {
    /// A recorded tick and the idle frame after it.
    Whole,
    /// Only the idle frame, since its tick has run already.
    IdleOnly,
    /// Nothing.
    Nothing,
}

/// The game's code that is running.
#[derive(Debug, Clone, Copy)]
pub(super) struct Caller {
    /// What it is shown.
    pub view: ViewKind,
    /// Whether the recording has this call too, so that its polls count.
    pub is_recorded: bool,
}

/// What has been done to `Input` and the window, for an unchanged game.
#[derive(Debug, Default)]
pub(super) struct InjectedInput {
    /// Whether an event that is not a motion has gone in since the last tick.
    pub has_pressed: bool,
    /// Whether the entered tick was held after its presses had gone in, so they must be made anew.
    pub owes_edges: bool,
    /// Whether the input map's bindings are on, for recorded events to match.
    pub are_bindings_enabled: bool,
    /// The last recorded size that the window was matched to.
    pub window_size: InputReading,
    /// How often the window has been resized since the last tick.
    pub resizes: u32,
    /// Where the last event put the pointer, in the pixels of this window.
    pub pointer: Option<[f32; 2]>,
}

/// What the stages of a playback share.
#[derive(Debug)]
pub(super) struct PlayState {
    pub options: PlayOptions,
    pub rules: ReplayRules,
    pub agenda: Agenda<PlayStage>,
    /// Where it is among the recording's moments.
    pub position: ReplayPosition,
    pub scene: SceneProgress,
    pub seeds: Seeds,
    /// Plans the engine's clock without lockstep, and knows what to put back.
    pub clock: PlaybackClock,
    /// What the game itself has set of that clock.
    pub game_clock: GameClock,
    /// Set if the recording was made in lockstep.
    pub lockstep: Option<Lockstep>,
    /// Used only in lockstep.
    pub frame: FramePlan,
    /// Keeps a single frame from the game, where `pause` holds it for longer.
    pub brief_pause: BriefPause,
    pub pause: SharedPause,
    pub findings: Findings,
    pub seek: SeekProgress,
    pub caller: Caller,
    /// What is left of the answers for the scenes that arrive before the next tick, once one has asked.
    pub arrival: Option<ArrivalAnswers>,
    /// `None` for a game that asks `SReplay`.
    pub injected: Option<InjectedInput>,
    /// Whether the next tick starts by restoring its snapshot.
    pub must_restore: bool,
    /// Whether `playback_finished` has been emitted, and the game runs on by itself.
    pub is_finished: bool,
    /// Whether a seek has asked for [`Request::Mute`], and owes the end of it.
    pub is_muted: bool,
    /// Whether typed text has been replaced by stars, or left out.
    pub has_masked_text: bool,
    /// Whether the recording has had a frame that no playback can repeat, before this point.
    pub has_spoiled_frame: bool,
    /// The tick before which to ask for [`Request::Break`].
    pub break_tick: Option<u32>,
    /// See [`PlaySession::wait_before`](super::PlaySession::wait_before).
    pub waits_before: Option<u32>,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub begun_tick: u64,
    /// Where the last event put the pointer, in the root viewport.
    pub pointer: [f32; 2],
}

impl PlayState {
    pub fn new(replay: Arc<Replay>, options: PlayOptions, engine: &dyn EngineView) -> Self {
        let environment = &replay.environment;
        let mut agenda = Agenda::default();
        let end = if options.purpose != Purpose::Script && engine.is_headless() {
            SessionEnd::WithProcess
        } else {
            SessionEnd::GameRunsOn
        };
        Self {
            options,
            rules: environment.rules(),
            lockstep: (environment.lockstep)
                .then(|| Lockstep::new(options.start, end, engine, &mut agenda)),
            agenda,
            game_clock: GameClock::new(engine),
            frame: FramePlan::Nothing,
            brief_pause: BriefPause::default(),
            scene: SceneProgress::new(options.start, &environment.rules(), engine),
            seeds: Seeds::new(environment),
            clock: PlaybackClock::new(environment.tick_rate, engine),
            pause: SharedPause::new(TreePause::now(engine)),
            findings: Findings::default(),
            seek: SeekProgress::NotSeeking,
            caller: Caller {
                view: ViewKind::Frame,
                is_recorded: false,
            },
            injected: environment.unchanged_game.then(InjectedInput::default),
            arrival: None,
            must_restore: false,
            is_finished: false,
            is_muted: false,
            has_masked_text: false,
            has_spoiled_frame: false,
            break_tick: None,
            waits_before: None,
            begun_tick: options.begun_tick,
            pointer: [0.0; 2],
            position: ReplayPosition::new(replay),
        }
    }

    /// Where and how the recording was made.
    pub fn environment(&self) -> &Environment {
        &self.position.view.replay().environment
    }

    /// Whether the game asks Godot's own `Input`, and not `SReplay`.
    pub fn is_unchanged_game(&self) -> bool {
        self.injected.is_some()
    }

    pub fn is_seeking(&self) -> bool {
        self.seek != SeekProgress::NotSeeking
    }

    /// Whether a seek has been asked for, and has not been taken up.
    pub fn is_seek_requested(&self) -> bool {
        matches!(self.seek, SeekProgress::Requested { .. })
    }

    /// Whether there is nothing to load or jump to before the next moment. In lockstep a seek waits
    /// for the end of the frame.
    pub fn is_in_place(&self) -> bool {
        !self.scene.is_load_pending && (self.lockstep.is_some() || !self.is_seek_requested())
    }

    /// Whether whoever watches wants the game to stand still.
    pub fn is_stopped(&self) -> bool {
        let is_wanted = self.options.rate == 0 || self.pause.is_paused_by_watcher;
        // `Input` forgets an edge during a pause, so a tick whose events have gone in must run.
        let is_committed = self.position.phase == TickPhase::Entered
            && !self.pause.is_held
            && self.injected.as_ref().is_some_and(|it| it.has_pressed);
        (is_wanted && !self.is_seeking() && !is_committed) || self.pause.holds_until_frame
    }

    /// Whether this frame's ticks have another `delta` than the next recorded one. The editor can
    /// scale time behind our back, so after some frames any `delta` will do.
    pub fn has_wrong_delta(&mut self) -> bool {
        const PATIENCE_FRAMES: u32 = 3;
        !self.position.is_at_end()
            && self.clock.frames_with_wrong_delta < PATIENCE_FRAMES
            && self.clock.delta != self.position.next_delta()
    }

    /// Whether a tick that came now would have to be sat out.
    pub fn must_hold_tick(&mut self) -> bool {
        match self.lockstep {
            Some(_) => self.frame != FramePlan::Whole && !self.is_finished,
            None if self.waits_before == Some(self.position.tick) => true,
            None => self.is_stopped() || self.scene.awaits_frame || self.has_wrong_delta(),
        }
    }

    /// Passes the next tick's moment, unless that tick cannot run yet. Returns whether it has.
    pub fn try_enter_tick(&mut self) -> bool {
        if self.position.phase != TickPhase::Between {
            return true;
        }
        let before = self.position.before_next_tick();
        // Events that reach `Input` during a tick would show their edges a tick late.
        let is_blocked = before.has_skip || (before.has_events && self.is_unchanged_game());
        !is_blocked
            && !self.position.is_at_end()
            && self.is_in_place()
            && !self.scene.awaits_frame
            && self.position.enter_next_tick()
    }

    /// Holds the game still.
    pub fn hold(&mut self, engine: &dyn EngineView) {
        if !self.pause.is_held {
            self.agenda.guards(GuardPoint::Held);
        }
        self.pause.hold(engine);
        self.agenda.request(Request::SetPaused(true));
    }

    /// Lets the game go, if it is held. Physics hands over a step's results at the start of the next tick,
    /// and not while paused, so this may be done only between ticks.
    pub fn release(&mut self) {
        if let Some(paused) = self.pause.release() {
            self.agenda.guards(GuardPoint::Released);
            self.agenda.request(Request::SetPaused(paused));
        }
    }

    /// Pauses or unpauses as `bit` of the `recorded` pause says. Returns `false` if the tree is
    /// paused from outside, and the playback must wait.
    pub fn match_pause(
        &mut self,
        recorded: InputReading,
        bit: u16,
        engine: &dyn EngineView,
    ) -> bool {
        let is_watched =
            self.options.purpose == Purpose::Script && !self.is_seeking() && self.position.tick > 0;
        let audience = if is_watched {
            Audience::Watcher
        } else {
            Audience::Nobody
        };
        let pause = if recorded.bits & bit == 0 {
            TreePause::Running
        } else {
            TreePause::Paused
        };
        let found = self.pause.compare(pause, audience, engine);
        if let PauseMatch::Impose(paused) = found {
            self.findings.trust("SceneTree.paused");
            // A menu pauses between two ticks, and so all three parts of a tick alike.
            if !matches!(recorded.bits, 0 | InputReading::PAUSED_THROUGHOUT) {
                self.findings.impose(Imposed::PauseWithinTick);
            }
            self.agenda.request(Request::SetPaused(paused));
        }
        found != PauseMatch::PausedByWatcher
    }

    /// The pause of the last moment passed.
    pub fn recorded_pause(&self) -> InputReading {
        self.position.view.latest(&InputSource::Paused)
    }

    /// Gives an unchanged game's window its recorded size, so that the GUI is laid out as it was.
    pub fn match_window(&mut self, size: InputReading, engine: &dyn EngineView) {
        const LARGEST_SIDE: f32 = 16_384.0;
        /// Each takes milliseconds, and a file can ask for one with every event.
        const MOST_RESIZES: u32 = 8;
        let Some(injected) = (self.injected.as_mut()).filter(|it| it.resizes < MOST_RESIZES) else {
            return;
        };
        let [width, height, _] = size.floats();
        let is_sane = [width, height]
            .iter()
            .all(|it| (1.0..=LARGEST_SIDE).contains(it));
        // With no window to ask, a game may choose another size than it got live. A real window is
        // given each size once, since its manager may refuse it.
        let is_overridden = engine.is_headless() && engine.read(&InputSource::WindowSize) != size;
        let is_new = std::mem::replace(&mut injected.window_size, size) != size;
        if (is_new || is_overridden) && is_sane {
            injected.resizes += 1;
            let size = [width as u32, height as u32];
            self.agenda.request(Request::ResizeWindow(size));
        }
    }

    /// Has the global generator seeded for the game's code that comes next.
    pub fn seed(&mut self, draw: Draw) {
        self.seeds.seed(self.position.tick, draw, &mut self.agenda);
    }

    /// Gets the game ready for the handlers of `event`: it seeds them, and ends a scene's arrival. If
    /// the pointer is leaving the window, the hover ends first.
    pub fn prepare_for_event(&mut self, event: &Event) {
        /// `Node.NOTIFICATION_WM_MOUSE_EXIT`.
        const POINTER_LEAVES: i32 = 1003;
        // Live, the hover ended before the session heard of this, and so before the seed.
        if event.kind == EventKind::Focus && event.int(EventField::Notification) == POINTER_LEAVES {
            self.request_if_unchanged(Request::DropHover);
        }
        self.scene.is_arriving = false;
        self.seeds.seed_event(self.position.tick, &mut self.agenda);
    }

    /// Notes a desync at this tick, with no more to say of it than its `key`.
    pub fn note_desync(&mut self, key: String) {
        self.findings
            .note_desync(self.position.tick, key, String::new());
    }

    /// Gives the input map the bindings that the recording began with.
    pub fn apply_first_bindings(&mut self) {
        if self.rules.has_conditions {
            let bindings = self.environment().bindings.clone();
            self.agenda.request(Request::ApplyBindings(bindings));
        }
    }

    /// Lets go of the engine's clock.
    pub fn release_clock(&mut self, engine: &dyn EngineView) {
        self.game_clock.observe(engine);
        let clock = self.clock.release(self.game_clock.settings);
        self.game_clock.reset(clock, &mut self.agenda);
        if self.lockstep.is_some() {
            self.agenda.request(Request::EndLockstep);
        }
    }

    /// Adds a request that only an unchanged game needs.
    pub fn request_if_unchanged(&mut self, request: Request) {
        if self.is_unchanged_game() {
            self.agenda.request(request);
        }
    }
}
