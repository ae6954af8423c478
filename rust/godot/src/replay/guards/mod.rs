//! The guards. Each removes one cause of desync, or watches for one, in a recording and its playback
//! alike.
//!
//! A guard is one file and one row of [`ROWS`], which starts it if the replay's `ReplayRules` ask for
//! it. It is told of each node that enters the tree and of each [`GuardPoint`], with no borrow of the
//! autoload held, so it may run the game's scripts. Those may add nodes or end the session, which
//! reaches the guard again: it therefore takes `&self`, and borrows its own state only briefly.
//! Through the [`GuardSession`] it stores or reads what it needs, and notes what is to be given back.
//!
//! A guard whose work is all done by its stand-ins and loans returns `None` from its `start`, and
//! is told of nothing. A stand-in is `'static` and is given no session, so a guard that shares
//! state with one keeps it in a static. That is a thread-local where only the main thread's calls
//! count.
//!
//! Four modules are not guards of the present edition. `tree_parts` says which nodes are the
//! game's, `numbered_nodes` gives nodes the numbers that a file knows them by, and `edition_1` and
//! `edition_2` keep the checks of older files as they were released.

mod changed_scripts;
mod checks;
pub(super) mod clipboard;
mod cursor;
pub(super) mod direct_polls;
pub(super) mod drawn_fields;
mod edition_1;
pub(super) mod edition_2;
mod enablers;
pub(super) mod focus;
mod frozen;
mod input_map;
mod interpolation;
mod language;
pub(super) mod navigation;
mod notifiers;
mod numbered_nodes;
mod pads;
mod picking;
mod pointer;
mod sounds;
pub(super) mod stand_ins;
mod text_edits;
mod threads;
pub(super) mod timer_node_steps;
pub(super) mod timer_steps;
mod timers;
mod tree_parts;
pub(super) mod tree_timers;
pub(super) mod tween_steps;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ghost_core::replay::session::{GuardPoint, Imposed, NodeSignal, PlaySession, RecordSession};
use ghost_core::replay::{Environment, ReplayRules};
use godot::prelude::*;

use super::node::{SReplayNode, WithState};
use super::scene;
use crate::engine::gdext::interception::{EngineMethod, Interception, StandIn};
use crate::scene::{ClassInfo, Loans};
pub(super) use tree_parts::LIVE_GROUP;
use tree_parts::{NodePlace, TreeParts};

/// Starts a guard. `None` means that there is nothing to call later: either the session does not
/// need the guard, or its stand-ins and loans do all of its work.
type GuardRow = fn(&GuardSession) -> Option<Box<dyn DesyncGuard>>;

/// Every guard, in the order in which they act at each point. The checks come after whatever
/// changes the game. The stand-ins come last, so that a tick also stores the questions that its
/// checks made the game ask.
const ROWS: &[GuardRow] = &[
    clipboard::start,
    drawn_fields::start,
    input_map::start,
    cursor::start,
    pads::start,
    focus::start,
    changed_scripts::start,
    pointer::start,
    picking::start,
    language::start,
    navigation::start,
    threads::start,
    direct_polls::start,
    timer_steps::start,
    timer_node_steps::start,
    tween_steps::start,
    interpolation::start,
    timers::start,
    tree_timers::start,
    frozen::start,
    sounds::start,
    enablers::start,
    notifiers::start,
    edition_1::start,
    edition_2::start,
    checks::start,
    stand_ins::start,
];

/// What a guard can be told or asked. It overrides what it needs.
trait DesyncGuard {
    /// Called for each node that is there at the start, and each that enters later.
    fn node_entered(&self, _node: &EnteredNode<'_>, _session: &GuardSession) {}

    /// Called at each point, in the order of [`ROWS`].
    fn run(&self, _point: GuardPoint, _session: &GuardSession) {}

    /// While recording: the next signal that it has held back, to be stored. It runs no script.
    fn next_signal(&self) -> Option<NodeSignal> {
        None
    }

    /// Whether a signal that it holds back may fall due between a tick and its frame.
    fn expects_signal(&self) -> bool {
        false
    }

    /// Emits a stored signal, in a recording as in its playback. Every guard is offered every
    /// signal, and passes over the kinds that are not its own. This runs the game's handlers.
    fn emit_signal(&self, _signal: NodeSignal, _session: &GuardSession) {}

    /// What it has seen the game do that no replay can repeat, as a clause for the explanation of a
    /// desync.
    fn observed_cause(&self) -> Option<String> {
        None
    }
}

/// Which way a session runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Recording,
    Playing,
}

/// How the guards came to hear of a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// It was in the tree when the session began, or when the scene was unloaded.
    Found,
    /// It is entering the tree, and its `_ready` is still to come.
    Added,
}

/// A node that is new to the guards.
struct EnteredNode<'a> {
    node: &'a Gd<Node>,
    class: Rc<ClassInfo>,
    /// `None` if it is not the game's, or the session is not in lockstep.
    place: Option<NodePlace>,
    entry: Entry,
}

/// The session, as its guards reach it. It can outlive the session itself, when a script ends that
/// in the middle of a guard's work.
struct GuardSession {
    autoload: Gd<SReplayNode>,
    tree: Gd<SceneTree>,
    role: Role,
    /// How the replay is or was recorded. In a playback it comes from the file.
    environment: Environment,
    /// What follows from `environment`. Guards ask this, and never the edition.
    rules: ReplayRules,
    /// What the guards have changed of the game. It is given back after they have all been told of
    /// `GuardPoint::Ended`.
    loans: RefCell<Loans>,
    /// The stand-ins of all guards, which end with the session.
    interceptions: RefCell<Vec<Interception>>,
    /// While recording: what a playback will have to impose on the game.
    imposed: RefCell<Vec<Imposed>>,
    /// Set from `GuardPoint::Ended` on. A script that a guard runs may end the session and start
    /// another, which the guards of this one must not reach.
    has_ended: Cell<bool>,
}

impl GuardSession {
    /// Reaches the core's session. `None` if this is a playback, or has ended. The autoload is
    /// borrowed meanwhile, so `action` must run no script.
    fn recording<T>(&self, action: impl FnOnce(&mut RecordSession) -> T) -> Option<T> {
        if self.has_ended.get() {
            return None;
        }
        Some(action(&mut self.autoload.state().recording_run()?.session))
    }

    /// The same for a playback. `None` if this is a recording, or has ended.
    fn playback<T>(&self, action: impl FnOnce(&mut PlaySession) -> T) -> Option<T> {
        if self.has_ended.get() {
            return None;
        }
        Some(action(&mut self.autoload.state().playback_run()?.session))
    }

    /// Notes that the game acts on something that is not input, and that a file gives it. A verifier
    /// refuses that, and a race warns of it while it is recorded.
    fn note_imposed(&self, what: Imposed) {
        if self.role == Role::Playing {
            self.playback(|it| it.note_imposed(what));
        } else if !self.imposed.borrow().contains(&what) {
            self.imposed.borrow_mut().push(what);
        }
    }

    /// Has `undo` run when the session ends, unless `object` has been freed by then.
    fn undo_later<T: Inherits<Object>>(&self, object: &Gd<T>, undo: impl FnOnce(Gd<T>) + 'static) {
        self.loans.borrow_mut().undo_later(object, undo);
    }

    /// Stands in for a method until the session ends. It silently does nothing if this engine lacks
    /// the method, or allows no stand-ins.
    fn stand_in(&self, method: EngineMethod, stand_in: &'static dyn StandIn) {
        (self.interceptions.borrow_mut()).extend(Interception::new(method, stand_in));
    }
}

/// The guards of one session. Clone the `Rc` out of the autoload's state before calling them.
pub(super) struct Guards {
    /// The guards that have asked to be called, in the order of `ROWS`.
    guards: Vec<Box<dyn DesyncGuard>>,
    session: GuardSession,
    /// Which nodes are the game's.
    parts: RefCell<TreeParts>,
}

impl Guards {
    /// Starts the guards that a replay of `environment` needs, and tells them of the nodes that are
    /// in the tree already. The autoload must not be borrowed.
    pub fn start(autoload: &Gd<SReplayNode>, environment: &Environment, role: Role) -> Rc<Self> {
        let session = GuardSession {
            autoload: autoload.clone(),
            tree: autoload.get_tree(),
            role,
            environment: environment.clone(),
            rules: environment.rules(),
            loans: RefCell::default(),
            interceptions: RefCell::default(),
            imposed: RefCell::default(),
            has_ended: Cell::new(false),
        };
        let guards = Self {
            guards: ROWS.iter().filter_map(|start| start(&session)).collect(),
            parts: RefCell::new(TreeParts::new(&session.tree)),
            session,
        };
        guards.find_nodes();
        Rc::new(guards)
    }

    /// Tells them of a node that is entering the tree.
    pub fn node_added(&self, node: &Gd<Node>) {
        self.announce(node, Entry::Added);
    }

    /// Lets each guard act. If one of the game's scripts ends the session meanwhile, the remaining
    /// guards are skipped, since they have been told of the end by then.
    ///
    /// `GuardPoint::Ended` itself reaches every guard. It then removes the stand-ins and gives the
    /// loans back.
    pub fn run(&self, point: GuardPoint) {
        let starts_over = point == GuardPoint::SceneUnloaded && self.session.rules.lockstep;
        self.session
            .has_ended
            .set(self.session.has_ended.get() || point == GuardPoint::Ended);
        for guard in &self.guards {
            if self.session.has_ended.get() && point != GuardPoint::Ended {
                return;
            }
            guard.run(point, &self.session);
        }
        if starts_over {
            // Nodes are numbered in the order in which they are met, which must be the same each time.
            self.parts.replace(TreeParts::new(&self.session.tree));
            self.find_nodes();
        } else if point == GuardPoint::Ended {
            self.session.interceptions.take();
            self.session.loans.take().give_back();
        }
    }

    /// While recording: the next signal that any guard has held back.
    pub fn next_signal(&self) -> Option<NodeSignal> {
        self.guards.iter().find_map(|guard| guard.next_signal())
    }

    /// Whether any guard may have a signal to store between a tick and its frame.
    pub fn expects_signal(&self) -> bool {
        self.guards.iter().any(|guard| guard.expects_signal())
    }

    /// Has the guard that held back a stored signal emit it.
    pub fn emit_signal(&self, signal: NodeSignal) {
        for guard in &self.guards {
            guard.emit_signal(signal, &self.session);
        }
    }

    /// What a playback of the recording so far will impose on the game, besides its captures.
    pub fn imposed(&self) -> Vec<Imposed> {
        self.session.imposed.borrow().clone()
    }

    /// What they have seen the game do that no replay can repeat.
    pub fn observed_causes(&self) -> impl Iterator<Item = String> {
        self.guards
            .iter()
            .filter_map(|guard| guard.observed_cause())
    }

    /// Announces the nodes that are in the tree, parents first. At the start of a process some hang
    /// under the root and have yet to enter, and are left for [`node_added`](Self::node_added).
    fn find_nodes(&self) {
        scene::walk(scene::root_of(&self.session.tree).upcast(), &mut |node| {
            if node.is_inside_tree() {
                self.announce(node, Entry::Found);
            }
        });
    }

    /// Tells every guard of one node. Only lockstep's guards ask which part of the tree a node is
    /// in, so only in lockstep is that worked out.
    fn announce(&self, node: &Gd<Node>, entry: Entry) {
        let class = ClassInfo::of(node);
        let place = if self.session.rules.lockstep {
            self.parts.borrow_mut().place_of(node, &class)
        } else {
            None
        };
        let entered = EnteredNode {
            node,
            class,
            place,
            entry,
        };
        for guard in &self.guards {
            guard.node_entered(&entered, &self.session);
        }
    }
}

impl std::fmt::Debug for Guards {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Guards({})", self.guards.len())
    }
}
