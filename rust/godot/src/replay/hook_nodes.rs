//! Hidden objects that reach points of the main loop which have no signal.
//!
//! Nodes run by priority and then in the order of the tree, so one that stands at the right place
//! runs at the right time. They are internal children, which a game does not see when it lists or
//! counts nodes.
//!
//! Three nodes stand in the tree, during sessions and between them, and a fourth kind is added to
//! windows. The very end of a tick or a frame comes after every node. It is reached by an
//! `SReplayClosing`, an object that is queued for deletion and calls that off as it is about to be
//! freed.

use std::cell::Cell;
use std::rc::Rc;

use ghost_core::replay::session::Hook;
use godot::classes::InputEvent;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::{NodeNotification, ObjectNotification};
use godot::prelude::*;

use super::driver::run_hook;
use super::guards::focus;
use super::node::{SReplayNode, WithState, autoload, autoload_state};
use super::state::{AutoloadState, Mode};
use super::{scene, window};
use crate::engine::gdext::raw_object::RawObject;

/// Where a hook node stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum HookPlace {
    /// Before the root's other children, so it gets notifications first. It can be paused, and so is
    /// told when the tree is.
    First,
    /// Under the last autoload. Nodes of one priority run in tree order, so it runs after the
    /// autoloads and before the scene.
    BeforeScene,
    /// At the end of the tree, with the highest priority. It is processed last, and as events go
    /// through the tree backwards, it gets them first.
    Last,
    /// At the end of a window inside the main one, which takes events before the main one's nodes.
    InWindow,
}

/// Adds the hook nodes unless all are there: the game may free the autoload that holds one. They
/// cannot be added while the tree is being built, so ticks and frames do it.
pub(super) fn add_if_missing(this: &mut Gd<SReplayNode>) {
    let is_whole = |nodes: &[Gd<Node>]| {
        !nodes.is_empty()
            && nodes
                .iter()
                .all(|it| RawObject::new(it).is_inside_tree() == Some(true))
    };
    if is_whole(&this.state().hook_nodes) {
        return;
    }
    let old = std::mem::take(&mut this.state().hook_nodes);
    old.into_iter()
        .filter(Gd::is_instance_valid)
        .for_each(Gd::free);
    let root = scene::root_of(&this.get_tree()).upcast::<Node>();
    let stays = |node: &Gd<Node>| scene::is_autoload(node) && !node.is_queued_for_deletion();
    let last_autoload = root.get_children().iter_shared().filter(stays).last();
    // `update_hook_nodes` and `run_in_order` tell the three apart by this order.
    let nodes = vec![
        add(HookPlace::First, root.clone()),
        add(
            HookPlace::BeforeScene,
            last_autoload.unwrap_or(this.clone().upcast()),
        ),
        add(HookPlace::Last, root),
    ];
    let mut state = this.state();
    state.hook_nodes = nodes;
    state.update_hook_nodes();
}

/// Gives a window that is entering the tree a hook node, which swallows the events that no node may
/// see. A window that has entered before keeps the one that it has.
pub(super) fn guard_window(window: &Gd<Node>) {
    let children = window.get_children_ex().include_internal(true).done();
    if !children
        .iter_shared()
        .any(|child| child.try_cast::<SReplayHookNode>().is_ok())
    {
        add(HookPlace::InWindow, window.clone());
    }
}

/// Makes a hook node, and puts it at its end of `parent`'s children.
fn add(place: HookPlace, mut parent: Gd<Node>) -> Gd<Node> {
    let mut node = Gd::from_init_fn(|base| SReplayHookNode { place, base }).upcast::<Node>();
    let (mode, order) = match place {
        HookPlace::First => (ProcessMode::PAUSABLE, InternalMode::FRONT),
        _ => (ProcessMode::ALWAYS, InternalMode::BACK),
    };
    let priority = if place == HookPlace::Last {
        i32::MAX
    } else {
        0
    };
    node.set_process_mode(mode);
    node.set_process_priority(priority);
    node.set_physics_process_priority(priority);
    parent.add_child_ex(&node).internal(order).done();
    node
}

/// A hidden node through which `SReplay` acts at one place in the tree's order. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Node)]
struct SReplayHookNode {
    place: HookPlace,
    base: Base<Node>,
}

#[godot_api]
impl INode for SReplayHookNode {
    fn ready(&mut self) {
        let place = self.place;
        let mut base = self.base_mut();
        base.set_process_input(matches!(place, HookPlace::Last | HookPlace::InWindow));
        // The autoload switches these on for a session.
        base.set_process(false);
        base.set_physics_process(false);
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, _delta: f64) {
        run_in_order(&this, Hook::AfterTickNodes, Hook::TickEnds);
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, _delta: f64) {
        run_in_order(&this, Hook::AfterFrameNodes, Hook::FrameEnds);
    }

    fn on_notification(&mut self, what: NodeNotification) {
        let is_pause_change = matches!(what, NodeNotification::PAUSED | NodeNotification::UNPAUSED);
        if self.place != HookPlace::First || !(is_pause_change || window::is_focus_change(what)) {
            return;
        }
        // A hook's requests may send this node another notification.
        let _reentrant = self.base_mut();
        if is_pause_change {
            run(Hook::PauseChanged);
        } else {
            if let Some(node) = autoload() {
                note_focus_change(&node, what);
            }
            run(Hook::Focus(what.into()));
        }
    }

    #[func(gd_self)]
    fn input(this: Gd<Self>, _event: Gd<InputEvent>) {
        let swallows =
            // The autoload sets the flag in `window_input`, which comes before any node's `_input`.
            autoload_state().is_some_and(|mut it| std::mem::take(&mut it.swallows_event));
        if swallows && let Some(viewport) = RawObject::new(&this).upcast::<Node>().get_viewport() {
            viewport.set_input_as_handled();
        }
    }
}

/// Tells the focus guard whose change of the focus `what` is.
///
/// In a playback it is the watcher's, and is kept from the game, unless the session is sending a
/// recorded one. A loss of the focus by the watcher is also noted as a possible cause of desync.
fn note_focus_change(this: &Gd<SReplayNode>, what: NodeNotification) {
    let watchers_window = this.state().playback_run().and_then(|run| {
        run.has_lost_focus |=
            !run.is_notifying_focus && what == NodeNotification::APPLICATION_FOCUS_OUT;
        (!run.is_notifying_focus).then(|| run.engine.root.clone())
    });
    match watchers_window {
        Some(root) => focus::keep_out(root, what),
        None => focus::let_in(),
    }
}

/// Runs `hook` if there is an autoload, which a hook node may outlive.
fn run(hook: Hook<'_>) {
    if let Some(mut node) = autoload() {
        run_hook(&mut node, hook);
    }
}

/// What a hook node does when it is processed, in a tick or in a frame.
///
/// The last node runs `after_nodes`, and arranges for `at_end` to run once the tick or frame is
/// over. The only other node that is ever processed is the one before the scene.
fn run_in_order(this: &Gd<SReplayHookNode>, after_nodes: Hook<'_>, at_end: Hook<'static>) {
    let is_last = |state: &AutoloadState| {
        state.hook_nodes.last().map(Gd::instance_id_unchecked) == Some(this.instance_id_unchecked())
    };
    if !autoload_state().is_some_and(|state| is_last(&state)) {
        return run(Hook::BeforeSceneNodes);
    }
    run(after_nodes);
    // The engine frees queued objects after a tick's or a frame's deferred calls, timers and tweens.
    // Nothing else runs that late.
    if let Some(mut state) = autoload_state()
        && state.mode() != Mode::Off
        && let Some(tree) = RawObject::new(this).upcast::<Node>().get_tree()
    {
        let closing = state.closing.take().filter(|it| it.object.is_alive());
        let closing = state.closing.insert(closing.unwrap_or_else(Closing::new));
        closing.due.set(Some(at_end));
        tree.queue_delete(closing.object);
    }
}

/// A session's handle on its [`SReplayClosing`]. Dropping it lets that object go.
pub(super) struct Closing {
    /// The `SReplayClosing`, which is not reference-counted and so has to be freed.
    object: RawObject<Object>,
    /// The hook that the object is queued for, while it is.
    due: Rc<Cell<Option<Hook<'static>>>>,
}

impl Closing {
    fn new() -> Self {
        let due = Rc::default();
        let object = Gd::from_init_fn(|base| SReplayClosing {
            due: Rc::clone(&due),
            base,
        });
        Self {
            object: RawObject::new(&object).upcast(),
            due,
        }
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        // One that is queued, or is being freed just now, finds for itself that it is not wanted.
        if self.due.get().is_none()
            && let Some(object) = self.object.to_gd()
        {
            object.free();
        }
    }
}

/// Tells `SReplay`, by being about to be freed, that a tick or a frame is over. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object)]
struct SReplayClosing {
    due: Rc<Cell<Option<Hook<'static>>>>,
    base: Base<Object>,
}

#[godot_api]
impl IObject for SReplayClosing {
    fn on_notification(&mut self, what: ObjectNotification) {
        let (ObjectNotification::PREDELETE, Some(hook)) = (what, self.due.get()) else {
            return;
        };
        let due = Rc::clone(&self.due);
        // While this guard lives, gdext lets the object be borrowed again, so scripts may run.
        let mut object = self.base_mut();
        run(hook);
        due.set(None);
        // Making a new object for each tick and frame would cost more than the rest of their hooks.
        let is_wanted = |state: &AutoloadState| {
            state
                .closing
                .as_ref()
                .is_some_and(|it| Rc::ptr_eq(&it.due, &due))
        };
        if autoload_state().is_some_and(|state| is_wanted(&state)) {
            object.cancel_free();
        }
    }
}
