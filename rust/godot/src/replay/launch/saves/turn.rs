//! Whose code is running during a playback that a script began: the replayed game's, whose saves are
//! thrown away, or the player's, whose saves are real.
//!
//! It is the replay's turn unless it is known to be the player's, which it is:
//!
//! - while a real input event is handed out, as to an options menu or a viewer;
//! - in the handlers of the signals that a playback emits;
//! - in the function that called `play()`, for as long as that goes on or awaits one frame after
//!   another;
//! - in a call through `SReplay.call_with_real_saves()`;
//! - in the `sequels` of those, such as a timer that they have started;
//! - while the player's own scene makes way for the replay's, and at the game's `endings`.
//!
//! The turn decides where `user://` is, and whose side of the game's `memory` is seen.
//!
//! A turn is changed in one of three ways. Our own code holds a `TurnScope` around a call. Where
//! the engine makes the calls, `open` and `close` are connected before and after them. And the
//! caller of `play()` is kept between two marks among the handlers of the tree's frame signals.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use ghost_core::replay::session::Request;
use godot::classes::object::ConnectFlags;
use godot::classes::{Engine, Input, InputEvent};
use godot::prelude::*;

use super::endings::{self, QuitWatch};
use super::memory::{Access, Memory};
use super::sandbox::ChangeCarrier;
use super::sequels;
use crate::engine::gdext::interception::Interception;
use crate::engine::gdext::raw_object::RawObject;
use crate::replay::input::wake_up;
use crate::replay::launch::settings;
use crate::replay::scene;

/// Who is acting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay) enum Turn {
    /// The replayed game, in the engine's own callbacks.
    Replay,
    /// The session, which can run the game's code and hand it recorded events.
    Session,
    /// Handlers of a real event. The engine does not say when the last of them has returned, so this
    /// lasts until another turn or a tick begins.
    RealEvent,
    /// Other code of the player's.
    Player,
    /// Code of the player's that follows the replay, such as a handler of `playback_finished`.
    Onlooker,
    /// The function that called `play()`.
    Caller,
}

thread_local! {
    /// Other threads keep the first value: nothing tells whom they work for.
    static TURN: Cell<Turn> = const { Cell::new(Turn::Replay) };
    /// Set while a script's playback runs.
    static FOLLOWED: RefCell<Option<Rc<Followed>>> = const { RefCell::new(None) };
}

/// The tree's signals that begin a tick and a frame, which is what a function awaits to go on.
const FRAME_SIGNALS: [&str; 2] = ["physics_frame", "process_frame"];

/// Whether `user://` is the real folder for the code that is running.
pub(in crate::replay) fn is_players() -> bool {
    match TURN.get() {
        Turn::Replay | Turn::Session => false,
        // A tick runs its contact handlers before it gives any signal.
        Turn::RealEvent => !Engine::singleton().is_in_physics_frame(),
        Turn::Player | Turn::Onlooker | Turn::Caller => true,
    }
}

/// A turn that lasts until this is dropped. Outside a script's playback it does nothing.
#[must_use]
pub(in crate::replay) struct TurnScope {
    /// The turn to go back to. `None` if no playback was followed as it began.
    outer: Option<Turn>,
}

impl Drop for TurnScope {
    fn drop(&mut self) {
        if let (Some(outer), Some(followed)) = (self.outer, followed()) {
            followed.change_to(outer);
        }
    }
}

/// Begins a turn within the one that is under way.
pub(in crate::replay) fn begin(turn: Turn) -> TurnScope {
    let outer = followed().map(|followed| followed.change_to(turn));
    TurnScope { outer }
}

/// Begins the session's turn, for a hook. The function that called `play()` has returned or is
/// awaiting something by then, so this also ends its first stretch.
pub(in crate::replay) fn for_hook() -> TurnScope {
    if let Some(followed) = followed() {
        followed.let_caller_go();
    }
    begin(Turn::Session)
}

/// Begins the turn in which `request` is carried out. The handlers of a playback's signals are the
/// player's code, and all else that a request runs is the replayed game.
pub(in crate::replay) fn for_request(request: &Request) -> TurnScope {
    match request {
        Request::Emit(_) => begin(Turn::Onlooker),
        _ => begin(Turn::Session),
    }
}

/// Begins the unloading of the current scene. The first is the player's, and may save as it leaves.
pub(in crate::replay) fn for_unloading() -> TurnScope {
    let is_players = followed().is_some_and(|followed| {
        let scene = followed.tree.get_current_scene();
        !followed.has_own_scene.replace(true)
            && !scene.is_some_and(|it| endings::is_left_behind(&it))
    });
    begin(if is_players {
        Turn::Player
    } else {
        Turn::Session
    })
}

/// Begins a turn that no scope can hold, as the engine calls us before it and after it. [`close`]
/// ends it.
pub(super) fn open(turn: Turn) {
    if let Some(followed) = followed() {
        let outer = followed.change_to(turn);
        followed.outer_turns.borrow_mut().push(outer);
    }
}

/// Goes back to the turn that it was at the last [`open`].
pub(super) fn close() {
    if let Some(followed) = followed() {
        let outer = followed.outer_turns.borrow_mut().pop();
        outer.map(|turn| followed.change_to(turn));
    }
}

/// Gives the handlers of a signal's next emission the turn of the player's code that is running.
pub(in crate::replay) fn adopt(signal: Signal) {
    if let Some(followed) = followed() {
        let turn = match TURN.get() {
            Turn::Onlooker | Turn::Caller => Turn::Onlooker,
            _ => Turn::Player,
        };
        followed.adopted.borrow_mut().push((signal, turn));
    }
}

/// Undoes [`adopt`], whoever's turn it is.
pub(super) fn disown(signal: &Signal) {
    if let Some(followed) = followed() {
        followed.adopted.borrow_mut().retain(|(it, _)| it != signal);
        sequels::release_handlers(signal, followed.anchor.instance_id());
    }
}

/// The current scene, if the playback has loaded it or the replayed game has changed to it.
pub(super) fn replayed_scene() -> Option<Gd<Node>> {
    followed()?.replayed_scene()
}

/// See [`Memory::keep_latest_changes`].
pub(super) fn keep_latest_changes() {
    if let Some(followed) = followed() {
        followed.with_memory(Memory::keep_latest_changes);
    }
}

/// Gives the turn to the function that called `play()`, which is about to go on. If a session's own
/// work has made that call, the turn stays the session's.
pub(in crate::replay) fn return_to_caller() {
    let Some(followed) = followed() else {
        return;
    };
    if TURN.get() == Turn::Session {
        return;
    }
    // A carrier would have to list the files four times in every frame.
    if followed.carrier.is_none() {
        TURN.set(Turn::Caller);
        followed.has_new_caller.set(true);
        for signal in FRAME_SIGNALS {
            followed.mark(signal, Turn::Caller);
        }
    }
    followed.with_memory(|memory| memory.change_to(Access::Onlooker));
}

/// What follows the turns, or `None` outside a script's playback. The handle stays good even if a
/// script ends the playback meanwhile.
fn followed() -> Option<Rc<Followed>> {
    FOLLOWED.with_borrow(Clone::clone)
}

/// What it takes to follow the turns of one playback.
///
/// Every method may run a getter of the game's, so none holds a borrow of more than it needs.
struct Followed {
    tree: Gd<SceneTree>,
    /// Owns our connections, which end when it is freed.
    anchor: Gd<RefCounted>,
    /// Set where `user://` cannot be pointed back at the real folder.
    carrier: Option<RefCell<ChangeCarrier>>,
    /// Taken when it is given back.
    memory: RefCell<Option<Memory>>,
    /// Whether the marks before the caller are set, and those after it are not.
    has_new_caller: Cell<bool>,
    /// The handler of each mark.
    marks: RefCell<Vec<Callable>>,
    /// Whether the playback has put its scene in the place of the player's.
    has_own_scene: Cell<bool>,
    /// Whether a real press has begun a stretch of the engine's deferred calls that is not closed yet.
    is_deferring: Cell<bool>,
    /// The signals that this turn has adopted. It may still connect to them.
    adopted: RefCell<Vec<(Signal, Turn)>>,
    /// What each [`close`] goes back to, the innermost last.
    outer_turns: RefCell<Vec<Turn>>,
    /// Made as the first tick or frame begins, when the root is sure to take a child.
    quit_watch: OnceCell<Option<QuitWatch>>,
    /// The stand-ins of `sequels`, which end when they are dropped.
    _interceptions: Vec<Interception>,
}

impl Followed {
    /// Makes it `turn`, with the files and the memory that go with that. Returns the turn that it
    /// was.
    fn change_to(&self, turn: Turn) -> Turn {
        let old = TURN.replace(turn);
        // A session enters its own turn again for each request.
        if old == Turn::Session && turn == Turn::Session {
            return old;
        }
        let is_carried = |turn| matches!(turn, Turn::RealEvent | Turn::Player | Turn::Onlooker);
        if let Some(carrier) = &self.carrier {
            match (is_carried(old), is_carried(turn)) {
                (false, true) => carrier.borrow_mut().begin(),
                (true, false) => carrier.borrow_mut().carry(),
                _ => {}
            }
        }
        if old != turn {
            self.enclose_sequels();
        }
        let access = match turn {
            // Without a wake-up after it, a real event's turn may reach into the next tick.
            Turn::RealEvent if !are_events_queued() => Access::Onlooker,
            Turn::RealEvent | Turn::Player => Access::Player,
            Turn::Onlooker => Access::Onlooker,
            // Later stretches come four times a frame, whether or not the caller still awaits them.
            Turn::Caller if self.has_new_caller.get() => Access::Onlooker,
            Turn::Replay | Turn::Session | Turn::Caller => Access::Replay,
        };
        self.with_memory(|memory| memory.change_to(access));
        old
    }

    /// Runs `action` on the memory. That is skipped if the memory is at work already, as when it
    /// runs a getter that has called us, or if it has been given back.
    fn with_memory(&self, action: impl FnOnce(&mut Memory)) {
        if let Ok(mut memory) = self.memory.try_borrow_mut() {
            memory.as_mut().map(action);
        }
    }

    /// The current scene, once the playback has replaced the player's.
    fn replayed_scene(&self) -> Option<Gd<Node>> {
        self.has_own_scene
            .get()
            .then(|| self.tree.get_current_scene())?
    }

    /// A callable that runs `action`, whatever it is given, for as long as the playback lasts.
    fn callable(&self, mut action: impl FnMut() + 'static) -> Callable {
        Callable::from_linked_fn("change_turn", &self.anchor, move |_| action())
    }

    /// Puts what a turn that is ending has started between an [`open`] and a [`close`].
    fn enclose_sequels(&self) {
        if self.is_deferring.take() {
            self.callable(close).call_deferred(&[]);
        }
        for (signal, turn) in self.adopted.take() {
            // A timer that is started again still rings only once.
            sequels::release_handlers(&signal, self.anchor.instance_id());
            sequels::enclose_handlers(
                &signal,
                &self.callable(move || open(turn)),
                &self.callable(close),
            );
        }
    }

    /// Begins the turn of a real event that is about to reach the nodes. Within another scope the event
    /// is a recorded one.
    fn note_real_event(&self, event: &Gd<InputEvent>) {
        if !matches!(TURN.get(), Turn::Replay | Turn::RealEvent) {
            return;
        }
        if wake_up::is_wake_up(event) || Engine::singleton().is_in_physics_frame() {
            self.change_to(Turn::Replay);
            return;
        }
        self.change_to(Turn::RealEvent);
        // Deferred calls run in order. Those of a motion are redrawings, which show the replay.
        if event.is_action_type() && !self.is_deferring.replace(true) {
            self.callable(|| open(Turn::Player)).call_deferred(&[]);
        }
        // The next tick's contact handlers must find the replay's memory, and a carrier cannot tell
        // who wrote a file.
        if are_events_queued() || self.carrier.is_some() {
            wake_up::queue();
        }
    }

    /// Ends whatever turn came before a tick or a frame that is beginning.
    fn note_step(&self) {
        self.change_to(Turn::Replay);
        self.with_memory(Memory::note_step);
        self.quit_watch.get_or_init(|| QuitWatch::new(&self.tree));
    }

    /// Sets the marks after the caller, which has returned or is awaiting something by now.
    fn let_caller_go(&self) {
        if self.has_new_caller.take() {
            self.change_to(Turn::Replay);
            for signal in FRAME_SIGNALS {
                self.mark(signal, Turn::Replay);
            }
        }
    }

    /// Has `turn` begin at this place among the handlers of a signal.
    ///
    /// Handlers run in the order of their connection, and each `await` connects anew. A mark does the
    /// same, so a function that awaits the signal again and again stays between the same two marks,
    /// and whatever the replayed game connects later never gets between them.
    fn mark(&self, signal: &'static str, turn: Turn) {
        let tree = RawObject::new(&self.tree).upcast::<Object>();
        let (name, flags) = (
            StringName::from(signal),
            ConnectFlags::ONE_SHOT.ord().cast_signed(),
        );
        // The handler connects itself again, so it is kept in `marks`, where it can find itself.
        let (place, again) = (self.marks.borrow().len(), name.clone());
        let on_signal = self.callable(move || {
            if let Some(followed) = followed() {
                followed.change_to(turn);
                if let Some(itself) = followed.marks.borrow().get(place) {
                    tree.connect(&again, itself, &flags);
                }
            }
        });
        tree.connect(&name, &on_signal, &flags);
        self.marks.borrow_mut().push(on_signal);
    }
}

/// Whether an event that is sent during another waits for that one's handlers. Only then can a
/// wake-up event mark the end of those.
fn are_events_queued() -> bool {
    Input::singleton().is_using_accumulated_input()
        || settings::setting(settings::AGILE_FLUSHING).booleanize()
}

/// Tells the turns apart until it is dropped, and then leaves the game with the player's memory.
#[derive(Debug)]
pub(super) struct Turns(());

impl Turns {
    /// Starts in the replay's turn. `memory` must have been read in it, with nothing changed since.
    pub fn follow(mut tree: Gd<SceneTree>, carrier: Option<ChangeCarrier>, memory: Memory) -> Self {
        let pending = sequels::pending_requests(&tree).into_iter();
        let state = Rc::new(Followed {
            tree: tree.clone(),
            anchor: RefCounted::new_gd(),
            carrier: carrier.map(RefCell::new),
            memory: RefCell::new(Some(memory)),
            has_new_caller: Cell::new(false),
            marks: RefCell::default(),
            has_own_scene: Cell::new(false),
            is_deferring: Cell::new(false),
            adopted: RefCell::new(pending.map(|signal| (signal, Turn::Player)).collect()),
            outer_turns: RefCell::default(),
            quit_watch: OnceCell::new(),
            _interceptions: sequels::intercept(),
        });
        let on_event = Callable::from_linked_fn("note_real_event", &state.anchor, |arguments| {
            if let (Some(Ok(event)), Some(followed)) =
                (arguments.first().map(|it| it.try_to()), followed())
            {
                followed.note_real_event(&event);
            }
        });
        scene::root_of(&tree).connect("window_input", &on_event);
        for signal in FRAME_SIGNALS {
            tree.connect(
                signal,
                &state.callable(|| _ = followed().map(|it| it.note_step())),
            );
        }
        FOLLOWED.set(Some(state));
        Self(())
    }
}

impl Drop for Turns {
    fn drop(&mut self) {
        let Some(followed) = FOLLOWED.take() else {
            return;
        };
        let memory = followed
            .memory
            .try_borrow_mut()
            .ok()
            .and_then(|mut it| it.take());
        // What a setter saves goes to the sandbox, since the other values may not be back yet.
        followed.change_to(Turn::Replay);
        if let Some(memory) = memory {
            memory.give_back();
        }
        if let Some(scene) = followed.replayed_scene().filter(|it| it.is_inside_tree()) {
            endings::leave_behind(scene);
        }
    }
}
