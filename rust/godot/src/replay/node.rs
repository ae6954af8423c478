//! `SReplayNode`: the state of the autoload, and where the engine reaches it.

use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::node::ProcessMode;
use godot::classes::{Engine, Input, InputEvent};
use godot::prelude::*;

use super::play::PlaySession;
use super::raw::InputFfi;
use super::record::RecordSession;
use super::stage::{self, SessionScene};
use super::{Deck, SReplayRecording, command_line};

/// Playback rates count quarters of normal speed.
pub(super) const FULL_RATE: u32 = 4;
pub(super) const FASTEST_RATE: u32 = 64 * FULL_RATE;

/// The instance that is in the tree, or 0.
static AUTOLOAD: AtomicI64 = AtomicI64::new(0);

/// The `SReplay` autoload.
pub(crate) fn autoload() -> Option<Gd<SReplayNode>> {
    let id = InstanceId::try_from_i64(AUTOLOAD.load(Ordering::Relaxed))?;
    Gd::try_from_instance_id(id).ok()
}

/// `SReplay.Mode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Off,
    Recording,
    Replaying,
}

/// Where a session is in its tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Between,
    /// The tick's input is in force, and its `_physics_process` calls have not begun.
    Entered,
    Running,
}

#[derive(Debug)]
pub(super) enum Session {
    Off,
    Recording(Box<RecordSession>),
    Playing(Box<PlaySession>),
}

impl Session {
    pub fn stage(&mut self) -> Option<&mut SessionScene> {
        match self {
            Self::Off => None,
            Self::Recording(session) => Some(&mut session.stage),
            Self::Playing(session) => Some(&mut session.stage),
        }
    }
}

/// The class behind the `SReplay` autoload: a stand-in for `Input` that can record and replay.
///
/// Use the autoload, which enabling the plugin adds, and do not make another. It has every method,
/// property and signal of `Input`. While off or recording they are `Input`'s own; while replaying
/// they answer from the recording. Events that no node has handled go to `_sreplay_input(event)` on
/// every node that has such a method.
#[derive(GodotClass)]
#[class(base = Node)]
pub struct SReplayNode {
    /// The tick under way, or between ticks how many have run. 0 while off. Read-only.
    #[var(get, no_set)]
    current_tick: PhantomVar<i64>,
    /// The tick of the last `desync_detected` since `play()`, or -1. Read-only.
    #[var(no_set)]
    pub(super) desync_tick: i64,
    /// If `true`, playback gives the game every snapshot as it passes, and not only after a seek.
    /// That hides a desync, and breaks the exact replay of rigid bodies.
    #[var]
    pub(super) resync_snapshots: bool,
    /// As `Input.use_accumulated_input`.
    #[var(get = is_using_accumulated_input, set = set_use_accumulated_input)]
    use_accumulated_input: PhantomVar<bool>,
    /// As `Input.emulate_mouse_from_touch`.
    #[var(get = is_emulating_mouse_from_touch, set = set_emulate_mouse_from_touch)]
    emulate_mouse_from_touch: PhantomVar<bool>,
    /// As `Input.emulate_touch_from_mouse`.
    #[var(get = is_emulating_touch_from_mouse, set = set_emulate_touch_from_mouse)]
    emulate_touch_from_mouse: PhantomVar<bool>,

    pub(super) session: Session,
    pub(super) recording: Option<Gd<SReplayRecording>>,
    pub(super) playback_rate: u32,
    pub(super) calls: InputFfi,
    pub(super) input: Gd<Input>,
    pub(super) listener: StringName,
    /// The metadata of an event that no node may see.
    pub(super) quiet: StringName,
    pub(super) posts: Vec<Gd<Node>>,
    /// Whether the event that is entering the tree must reach no node.
    pub(super) swallow_event: bool,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub(super) begun_frame: u64,
    /// Whether the process has yet to run its first tick or frame.
    pub(super) is_booting: bool,
    /// Whether the session belongs to the command line, so that the game cannot end it.
    pub(super) is_commanded: bool,
    pub(super) early_seed: Option<u64>,
    pub(super) rate_after_boot: Option<i32>,
    base: Base<Node>,
}

#[godot_api]
impl INode for SReplayNode {
    fn init(base: Base<Node>) -> Self {
        let engine = Engine::singleton();
        let is_booting = engine.get_process_frames() == 0 && engine.get_physics_frames() == 0;
        Self {
            current_tick: PhantomVar::default(),
            desync_tick: -1,
            resync_snapshots: false,
            use_accumulated_input: PhantomVar::default(),
            emulate_mouse_from_touch: PhantomVar::default(),
            emulate_touch_from_mouse: PhantomVar::default(),
            session: Session::Off,
            recording: None,
            playback_rate: FULL_RATE,
            calls: InputFfi::new(),
            input: Input::singleton(),
            listener: Deck::listener_name(),
            quiet: super::play::QUIET.into(),
            posts: Vec::new(),
            swallow_event: false,
            begun_frame: engine.get_physics_frames(),
            is_booting,
            is_commanded: false,
            early_seed: is_booting.then(command_line::seed_early).flatten(),
            rate_after_boot: None,
            base,
        }
    }

    #[func(gd_self)]
    fn enter_tree(mut this: Gd<Self>) {
        if autoload().is_some() {
            godot_error!(
                "{}: there is an SReplay already; remove this one.",
                this.get_name()
            );
            return this.set_process_mode(ProcessMode::DISABLED);
        }
        AUTOLOAD.store(this.instance_id().to_i64(), Ordering::Relaxed);
        this.set_process_mode(ProcessMode::ALWAYS);
        this.set_physics_process_priority(i32::MIN);
        for (mut sender, signal) in Self::senders(&this) {
            sender.connect(signal, &this.callable(&format!("_on_{signal}")));
        }
        let is_booting = this.bind().is_booting;
        let mut deck = Deck::new(this);
        deck.enlist_all();
        if is_booting {
            deck.obey_command_line();
        }
    }

    #[func(gd_self)]
    fn exit_tree(this: Gd<Self>) {
        if autoload().as_ref() != Some(&this) {
            return;
        }
        Deck::new(this.clone()).stop();
        for (mut sender, signal) in Self::senders(&this) {
            sender.disconnect(signal, &this.callable(&format!("_on_{signal}")));
        }
        AUTOLOAD.store(0, Ordering::Relaxed);
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, delta: f64) {
        Deck::new(this).tick_begins(delta);
    }

    #[func(gd_self)]
    fn unhandled_input(this: Gd<Self>, event: Gd<InputEvent>) {
        Deck::new(this).unhandled_input(event);
    }
}

#[godot_api]
impl SReplayNode {
    /// Emitted when `mode` changes.
    #[signal]
    pub fn mode_changed(old: i64, new: i64);

    /// Emitted when `playback_rate` changes.
    #[signal]
    pub fn playback_rate_changed(old: i64, new: i64);

    /// Emitted when a seek is about to restore a snapshot, with that snapshot.
    #[signal]
    pub fn shift_started(user_data: Variant);

    /// Emitted when `seek()`, `step()` or `restart()` has reached its tick; never during the call.
    #[signal]
    pub fn seek_finished();

    /// Emitted after the last tick. The mode stays `REPLAYING`, with nothing pressed, until `stop()`
    /// or `seek()`.
    #[signal]
    pub fn playback_finished();

    /// Emitted at the first difference from the recording. `key` is that of a `check()` or a
    /// `capture()`, or the path of a physics body.
    #[signal]
    pub fn desync_detected(tick: i64, key: StringName);

    /// Emitted when a recording has stopped at a limit, or its stream cannot be written. `recording`
    /// holds all that came before.
    #[signal]
    pub fn recording_failed(reason: GString);

    /// As `Input.joy_connection_changed`.
    #[signal]
    pub fn joy_connection_changed(device: i64, connected: bool);

    /// Returns `current_tick`.
    #[func]
    fn get_current_tick(&self) -> i64 {
        self.tick().into()
    }

    /// As `Input.is_using_accumulated_input()`.
    #[func]
    fn is_using_accumulated_input(&self) -> bool {
        self.input.is_using_accumulated_input()
    }

    /// As `Input.set_use_accumulated_input()`.
    #[func]
    fn set_use_accumulated_input(&mut self, enable: bool) {
        self.input.set_use_accumulated_input(enable);
    }

    /// As `Input.is_emulating_mouse_from_touch()`.
    #[func]
    fn is_emulating_mouse_from_touch(&self) -> bool {
        self.input.is_emulating_mouse_from_touch()
    }

    /// As `Input.set_emulate_mouse_from_touch()`.
    #[func]
    fn set_emulate_mouse_from_touch(&mut self, enable: bool) {
        self.input.set_emulate_mouse_from_touch(enable);
    }

    /// As `Input.is_emulating_touch_from_mouse()`.
    #[func]
    fn is_emulating_touch_from_mouse(&self) -> bool {
        self.input.is_emulating_touch_from_mouse()
    }

    /// As `Input.set_emulate_touch_from_mouse()`.
    #[func]
    fn set_emulate_touch_from_mouse(&mut self, enable: bool) {
        self.input.set_emulate_touch_from_mouse(enable);
    }

    #[func(gd_self)]
    fn _on_physics_frame(this: Gd<Self>) {
        Deck::new(this).physics_frame();
    }

    #[func(gd_self)]
    fn _on_process_frame(this: Gd<Self>) {
        Deck::new(this).frame_begins();
    }

    #[func(gd_self)]
    fn _on_node_added(this: Gd<Self>, node: Gd<Node>) {
        Deck::new(this).node_added(&node);
    }

    #[func(gd_self)]
    fn _on_window_input(this: Gd<Self>, event: Gd<InputEvent>) {
        Deck::new(this).window_input(event);
    }

    #[func(gd_self)]
    fn _on_joy_connection_changed(this: Gd<Self>, device: i32, connected: bool) {
        Deck::new(this).joy_connection_changed(device, connected);
    }

    #[func(gd_self)]
    fn _on_booted(this: Gd<Self>) {
        Deck::new(this).slow_first_frame();
    }
}

impl SReplayNode {
    pub(super) fn mode(&self) -> Mode {
        match self.session {
            Session::Off => Mode::Off,
            Session::Recording(_) => Mode::Recording,
            Session::Playing(_) => Mode::Replaying,
        }
    }

    pub(super) fn tick(&self) -> u32 {
        match &self.session {
            Session::Off => 0,
            Session::Recording(session) => session.tick,
            Session::Playing(session) => session.tick,
        }
    }

    /// The signals that it listens to, each with a method named `_on_` and the signal.
    fn senders(this: &Gd<Self>) -> [(Gd<Object>, &'static str); 5] {
        let tree = this.get_tree();
        [
            (tree.clone().upcast(), "physics_frame"),
            (tree.clone().upcast(), "process_frame"),
            (tree.clone().upcast(), "node_added"),
            (stage::root_of(&tree).upcast(), "window_input"),
            (Input::singleton().upcast(), "joy_connection_changed"),
        ]
    }
}
