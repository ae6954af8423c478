//! Whose code is running during a playback that a script began: the replayed game's, whose saves are
//! thrown away, or the player's, whose saves are real.
//!
//! It is the replay's turn unless it is known to be the player's, which it is:
//!
//! - while a real input event is handed out, as to an options menu or a viewer;
//! - in the handlers of the signals that a playback emits;
//! - in the function that called `play()`, for as long as that goes on or awaits one frame after
//!   another;
//! - in a call through `SReplay.call_with_real_saves()`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ghost_core::replay::session::Request;
use godot::classes::object::ConnectFlags;
use godot::classes::{Engine, InputEvent};
use godot::prelude::*;

use super::stand_in::ChangeCarrier;
use crate::replay::input::wake_up;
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
    /// The function that called `play()`.
    Caller,
}

thread_local! {
    /// Other threads keep the first value: nothing tells whom they work for.
    static TURN: Cell<Turn> = const { Cell::new(Turn::Replay) };
    /// Set while a script's playback runs.
    static FOLLOWED: RefCell<Option<Rc<Followed>>> = const { RefCell::new(None) };
}

/// Whether `user://` is the real folder for the code that is running.
pub(in crate::replay) fn is_players() -> bool {
    match TURN.get() {
        Turn::Replay | Turn::Session => false,
        // A tick runs its contact handlers before it gives any signal.
        Turn::RealEvent => !Engine::singleton().is_in_physics_frame(),
        Turn::Player | Turn::Caller => true,
    }
}

/// A turn that lasts until this is dropped. Outside a script's playback it does nothing.
#[must_use]
pub(in crate::replay) struct TurnScope {
    outer: Option<Turn>,
}

/// Begins a point of the main loop.
pub(in crate::replay) fn for_hook() -> TurnScope {
    if let Some(followed) = followed() {
        followed.let_caller_go();
    }
    begin(Turn::Session)
}

/// Begins the carrying out of a request.
pub(in crate::replay) fn for_request(request: &Request) -> TurnScope {
    match request {
        Request::Emit(_) => begin(Turn::Player),
        _ => begin(Turn::Session),
    }
}

/// Begins a turn within the one that is under way.
pub(in crate::replay) fn begin(turn: Turn) -> TurnScope {
    let outer = followed().map(|followed| followed.change_to(turn));
    TurnScope { outer }
}

impl Drop for TurnScope {
    fn drop(&mut self) {
        if let (Some(outer), Some(followed)) = (self.outer, followed()) {
            followed.change_to(outer);
        }
    }
}

/// Begins the turn of a real event that is about to reach the nodes. Within another scope the event
/// is a recorded one.
fn note_real_event(event: &Gd<InputEvent>) {
    let Some(followed) = followed() else {
        return;
    };
    if !matches!(TURN.get(), Turn::Replay | Turn::RealEvent) {
        return;
    }
    if wake_up::is_wake_up(event) || Engine::singleton().is_in_physics_frame() {
        followed.change_to(Turn::Replay);
    } else {
        followed.change_to(Turn::RealEvent);
        // A carrier cannot tell who wrote a file, so the turn must end before the next tick begins.
        if followed.carrier.is_some() {
            wake_up::queue();
        }
    }
}

/// Gives the turn to the function that called `play()`, which is about to go on.
pub(in crate::replay) fn return_to_caller() {
    let Some(followed) = followed() else {
        return;
    };
    // A carrier would have to list the files four times in every frame.
    if followed.carrier.is_none() && TURN.get() != Turn::Session {
        TURN.set(Turn::Caller);
        followed.has_new_caller.set(true);
        for signal in FRAME_SIGNALS {
            followed.mark(signal, Turn::Caller);
        }
    }
}

const FRAME_SIGNALS: [&str; 2] = ["physics_frame", "process_frame"];

fn followed() -> Option<Rc<Followed>> {
    FOLLOWED.with_borrow(Clone::clone)
}

/// What it takes to follow the turns of one playback.
struct Followed {
    tree: Gd<SceneTree>,
    /// Owns our connections, which end when it is freed.
    anchor: Gd<RefCounted>,
    /// Set where `user://` cannot be pointed back at the real folder.
    carrier: Option<RefCell<ChangeCarrier>>,
    /// Whether the marks before the caller are set, and those after it are not.
    has_new_caller: Cell<bool>,
}

impl Followed {
    /// Returns the turn that it was.
    fn change_to(&self, turn: Turn) -> Turn {
        let old = TURN.replace(turn);
        let is_players = |turn| matches!(turn, Turn::RealEvent | Turn::Player);
        if let Some(carrier) = &self.carrier {
            match (is_players(old), is_players(turn)) {
                (false, true) => carrier.borrow_mut().begin(),
                (true, false) => carrier.borrow_mut().carry(),
                _ => {}
            }
        }
        old
    }

    /// Sets the marks after the caller, which has returned or is awaiting something by now.
    fn let_caller_go(&self) {
        if self.has_new_caller.take() {
            TURN.set(Turn::Replay);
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
        let on_signal = Callable::from_linked_fn("mark_turn", &self.anchor, move |_| {
            if let Some(followed) = followed() {
                followed.change_to(turn);
                followed.mark(signal, turn);
            }
        });
        (self.tree.clone()).connect_flags(signal, &on_signal, ConnectFlags::ONE_SHOT);
    }
}

/// Tells the turns apart until it is dropped.
#[derive(Debug)]
pub(super) struct Turns(());

impl Turns {
    pub fn follow(mut tree: Gd<SceneTree>, carrier: Option<ChangeCarrier>) -> Self {
        let anchor = RefCounted::new_gd();
        let on_event = Callable::from_linked_fn("note_real_event", &anchor, |arguments| {
            if let Some(Ok(event)) = arguments.first().map(|it| it.try_to()) {
                note_real_event(&event);
            }
        });
        scene::root_of(&tree).connect("window_input", &on_event);
        for signal in FRAME_SIGNALS {
            let end_real_event = Callable::from_linked_fn("end_real_event", &anchor, |_| {
                if let Some(followed) = followed() {
                    followed.change_to(Turn::Replay);
                }
            });
            tree.connect(signal, &end_real_event);
        }
        FOLLOWED.set(Some(Rc::new(Followed {
            tree,
            anchor,
            carrier: carrier.map(RefCell::new),
            has_new_caller: Cell::new(false),
        })));
        Self(())
    }
}

impl Drop for Turns {
    fn drop(&mut self) {
        if let Some(followed) = FOLLOWED.take() {
            followed.change_to(Turn::Replay);
        }
    }
}
