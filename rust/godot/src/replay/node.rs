//! `SReplayNode`: the autoload's state, properties and signals.
//!
//! The class's other methods are in `hooks`, `api`, `debug/api.rs` and `launch/saves/api.rs`. This
//! file also has the ways to reach the one instance that is the autoload, and its state.

use std::cell::RefCell;
use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::Input;
use godot::prelude::*;

use super::state::AutoloadState;
use crate::engine::gdext::LockHold;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::gdext::state_guard::{StateGuard, StateHome};

/// The instance id of the autoload while it is in the tree, or else 0. Any thread may read it.
static AUTOLOAD: AtomicI64 = AtomicI64::new(0);

thread_local! {
    /// The same instance and the home of its state, on the main thread. Finding either through gdext
    /// takes a lock and a cast, and a session needs them a hundred times in each tick.
    static AT_HAND: RefCell<Option<(Gd<SReplayNode>, StateHome<AutoloadState>)>> = const { RefCell::new(None) };
}

/// The `SReplay` autoload, on any thread. `None` while it is not in the tree, and in the editor.
pub(crate) fn autoload() -> Option<Gd<SReplayNode>> {
    let id = InstanceId::try_from_i64(AUTOLOAD.load(Ordering::Relaxed))?;
    let at_hand = AT_HAND.with_borrow(|it| it.as_ref().map(|(node, _)| node.clone()));
    at_hand.or_else(|| Gd::try_from_instance_id(id).ok())
}

/// The autoload's state, for a caller that does not need the node. `None` if there is no autoload,
/// and on every thread but the main one.
pub(super) fn autoload_state() -> Option<StateGuard<AutoloadState>> {
    AT_HAND.with_borrow(|it| it.as_ref().map(|(_, home)| home.take()))
}

/// Call it on the main thread, as the autoload enters and leaves the tree.
pub(super) fn set_autoload(node: Option<&Gd<SReplayNode>>) {
    let id = node.map_or(0, |node| node.instance_id().to_i64());
    AUTOLOAD.store(id, Ordering::Relaxed);
    // Sharing the state's home, and dropping the old share, both need the lock.
    let _hold = LockHold::wait();
    AT_HAND.set(node.map(|node| (node.clone(), node.bind().state.share())));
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
    #[var(get = current_tick_getter, no_set)]
    current_tick: PhantomVar<i64>,
    /// The tick of the last `desync_detected` since `play()`, or -1. Read-only.
    #[var(get = desync_tick_getter, no_set)]
    desync_tick: PhantomVar<i64>,
    /// If `true`, playback gives the game every snapshot as it passes, and not only after a seek.
    /// That hides a desync, and breaks the exact replay of rigid bodies.
    #[var(get = resync_snapshots_getter, set = resync_snapshots_setter)]
    resync_snapshots: PhantomVar<bool>,
    /// As `Input.use_accumulated_input`.
    #[var(get = use_accumulated_input_getter, set = use_accumulated_input_setter)]
    use_accumulated_input: PhantomVar<bool>,
    /// As `Input.emulate_mouse_from_touch`.
    #[var(get = emulate_mouse_from_touch_getter, set = emulate_mouse_from_touch_setter)]
    emulate_mouse_from_touch: PhantomVar<bool>,
    /// As `Input.emulate_touch_from_mouse`.
    #[var(get = emulate_touch_from_mouse_getter, set = emulate_touch_from_mouse_setter)]
    emulate_touch_from_mouse: PhantomVar<bool>,
    /// As `Input.ignore_joypad_on_unfocused_application` of Godot 4.7.
    #[var(get = ignore_joypad_getter, set = ignore_joypad_setter)]
    ignore_joypad_on_unfocused_application: PhantomVar<bool>,

    /// Every method takes `Gd<Self>`, and reaches this through [`WithState`].
    state: StateHome<AutoloadState>,
    base: Base<Node>,
}

accessors_without_borrow! {
    SReplayNode,
    get {
        current_tick_getter => get_current_tick,
        desync_tick_getter => get_desync_tick,
        resync_snapshots_getter => get_resync_snapshots,
        use_accumulated_input_getter => is_using_accumulated_input,
        emulate_mouse_from_touch_getter => is_emulating_mouse_from_touch,
        emulate_touch_from_mouse_getter => is_emulating_touch_from_mouse,
        ignore_joypad_getter => is_ignoring_joypad_on_unfocused_application
    }
    set {
        resync_snapshots_setter => set_resync_snapshots,
        use_accumulated_input_setter => set_use_accumulated_input,
        emulate_mouse_from_touch_setter => set_emulate_mouse_from_touch,
        emulate_touch_from_mouse_setter => set_emulate_touch_from_mouse,
        ignore_joypad_setter => set_ignore_joypad_on_unfocused_application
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
    /// `capture()`, or a node's path, followed by `:` and the property if a text or a variable differs.
    /// Where no one thing can be named, it is a few words, such as `game state` or a limit's cause.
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
    #[func(gd_self)]
    fn get_current_tick(this: Gd<Self>) -> i64 {
        this.state().tick().into()
    }

    /// Returns `desync_tick`.
    #[func(gd_self)]
    fn get_desync_tick(this: Gd<Self>) -> i64 {
        this.state().desync_tick
    }

    /// Returns `resync_snapshots`.
    #[func(gd_self)]
    fn get_resync_snapshots(this: Gd<Self>) -> bool {
        this.state().resync_snapshots
    }

    /// Sets `resync_snapshots`.
    #[func(gd_self)]
    fn set_resync_snapshots(this: Gd<Self>, resync_snapshots: bool) {
        let mut state = this.state();
        state.resync_snapshots = resync_snapshots;
        if let Some(run) = state.playback_run() {
            run.session.set_resyncs_snapshots(resync_snapshots);
        }
    }

    /// As `Input.is_using_accumulated_input()`.
    #[func(gd_self)]
    fn is_using_accumulated_input(_this: Gd<Self>) -> bool {
        Input::singleton().is_using_accumulated_input()
    }

    /// As `Input.set_use_accumulated_input()`.
    #[func(gd_self)]
    fn set_use_accumulated_input(_this: Gd<Self>, enable: bool) {
        Input::singleton().set_use_accumulated_input(enable);
    }

    /// As `Input.is_emulating_mouse_from_touch()`.
    #[func(gd_self)]
    fn is_emulating_mouse_from_touch(_this: Gd<Self>) -> bool {
        Input::singleton().is_emulating_mouse_from_touch()
    }

    /// As `Input.set_emulate_mouse_from_touch()`.
    #[func(gd_self)]
    fn set_emulate_mouse_from_touch(_this: Gd<Self>, enable: bool) {
        Input::singleton().set_emulate_mouse_from_touch(enable);
    }

    /// As `Input.is_emulating_touch_from_mouse()`.
    #[func(gd_self)]
    fn is_emulating_touch_from_mouse(_this: Gd<Self>) -> bool {
        Input::singleton().is_emulating_touch_from_mouse()
    }

    /// As `Input.set_emulate_touch_from_mouse()`.
    #[func(gd_self)]
    fn set_emulate_touch_from_mouse(_this: Gd<Self>, enable: bool) {
        Input::singleton().set_emulate_touch_from_mouse(enable);
    }

    /// As `Input.is_ignoring_joypad_on_unfocused_application()` of Godot 4.7.
    #[func(gd_self)]
    fn is_ignoring_joypad_on_unfocused_application(_this: Gd<Self>) -> bool {
        // Debuggers read every property, so an older Godot gives `false` and no error.
        Input::singleton()
            .get("ignore_joypad_on_unfocused_application")
            .booleanize()
    }

    /// As `Input.set_ignore_joypad_on_unfocused_application()` of Godot 4.7.
    #[func(gd_self)]
    fn set_ignore_joypad_on_unfocused_application(_this: Gd<Self>, enable: bool) {
        Input::singleton().set(
            "ignore_joypad_on_unfocused_application",
            &enable.to_variant(),
        );
    }
}

impl SReplayNode {
    pub(super) fn new(state: AutoloadState, base: Base<Node>) -> Self {
        Self {
            current_tick: PhantomVar::default(),
            desync_tick: PhantomVar::default(),
            resync_snapshots: PhantomVar::default(),
            use_accumulated_input: PhantomVar::default(),
            emulate_mouse_from_touch: PhantomVar::default(),
            emulate_touch_from_mouse: PhantomVar::default(),
            ignore_joypad_on_unfocused_application: PhantomVar::default(),
            state: StateHome::new(state),
            base,
        }
    }

    /// The state, for a caller that has the node borrowed already. Others use [`WithState`].
    #[inline]
    pub(super) fn take_state(&self) -> StateGuard<AutoloadState> {
        self.state.take()
    }
}

/// Reaches the autoload's state without keeping the node borrowed.
pub(super) trait WithState {
    /// Takes the state until the guard is dropped. Another thread that asks meanwhile waits, and
    /// this one panics. No script may run while the guard lives, since it could call `SReplay`.
    fn state(&self) -> StateGuard<AutoloadState>;
}

impl WithState for Gd<SReplayNode> {
    #[inline]
    fn state(&self) -> StateGuard<AutoloadState> {
        let at_hand = AT_HAND.with_borrow(|it| match it {
            Some((node, home)) if node.instance_id_unchecked() == self.instance_id_unchecked() => {
                Some(home.take())
            }
            _ => None,
        });
        at_hand.unwrap_or_else(|| self.bind().take_state())
    }
}
