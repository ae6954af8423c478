//! Tells our nodes of the tree's callbacks in a way that a script cannot switch off.
//!
//! Godot calls a script's `_ready` or `_process` instead of the class's own. `on_notification` would
//! still be called, but gdext borrows the node for it, and a handler that then frees the node takes
//! the process down. So each of our nodes has an internal child that no script extends. It gets the
//! callbacks and passes them on with no borrow of the node held. Where there are many nodes of one class,
//! one child gets the ticks of a whole [`team`].
//!
//! To use it, a class keeps a [`Lifecycle`] in a field and implements [`LifecycleListener`]. The
//! child is a `LifecycleNode`, and reaches its parent through an [`AnyListener`]. A step, in this
//! folder, is one tick or one frame.

mod team;

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::node::{InternalMode, ProcessThreadGroup};
use godot::classes::notify::NodeNotification;
use godot::classes::object::ConnectFlags;
use godot::obj::{Bounds, bounds};
use godot::prelude::*;

use super::gdext::raw_instance::RawInstance;
use super::gdext::raw_object::RawObject;
use team::{Callback, Seat, StepKind, Team};

/// What has happened to a node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LifecycleEvent {
    /// After its script's `_enter_tree`, and before its other children enter.
    EnteredTree,
    /// After its script's `_ready`.
    Ready,
    /// Before its script's `_exit_tree`. It is still in the tree, and may be about to be freed.
    ExitingTree,
    /// A physics tick of this many seconds, once [`Lifecycle::set_ticks`] has asked for them.
    Tick(f64),
    /// A frame of this many seconds, once [`Lifecycle::set_frames`] has asked for them.
    Frame(f64),
}

/// What a step's caller knows of the tree's pause, so that a team need not ask for each member.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TreePause {
    /// The tree is not paused.
    Off,
    /// The tree is paused, or the caller has not asked. A listener that cares has to find out.
    Possible,
}

/// A node class that holds a [`Lifecycle`], in place of implementing `ready`, `process` and the like.
pub(crate) trait LifecycleListener:
    Inherits<Node> + Bounds<Declarer = bounds::DeclUser>
{
    /// Whether many of these nodes may be stepped as a [`team`]. Such a class asks for ticks or for
    /// frames, never both, and leaves its child's process mode alone.
    const JOINS_TEAMS: bool = false;

    /// Called with no borrow held, in the editor too. It may run scripts, and those may free the
    /// node.
    fn on_lifecycle(this: Gd<Self>, event: LifecycleEvent);

    /// For a class that joins teams: does the part of a tick or a frame that can run no script, and
    /// returns whether [`on_lifecycle`](Self::on_lifecycle) has to follow. Letting scripts run takes a
    /// cast, which compares class names as text and costs more than moving a ghost.
    #[inline]
    fn begin_step(&mut self, _event: LifecycleEvent, _pause: TreePause) -> bool {
        true
    }
}

/// A node's handle on its internal child. No method here runs a script, so all may be called while
/// the node is borrowed.
pub(crate) struct Lifecycle {
    /// A game can find it and free it, so each use asks whether it is alive.
    child: Gd<Node>,
    /// `None` unless the class joins teams. It is shared with the child, so that it can be reached
    /// without borrowing that: the child may be borrowed whenever the node is.
    seat: Option<Rc<Seat>>,
}

impl Lifecycle {
    /// Adds the child. Call it from `init`, or as `#[init(val = Lifecycle::new::<Self>(&base))]`.
    pub(crate) fn new<T: LifecycleListener<Base = Node>>(base: &Base<Node>) -> Self {
        let mut child = Gd::from_init_fn(|base| LifecycleNode {
            listen: Some(Listener::<T>::of),
            listener: None,
            seat: None,
            is_in_step: false,
            base,
        });
        base.to_init_gd()
            .add_child_ex(&child)
            .internal(InternalMode::FRONT)
            .done();
        let seat = T::JOINS_TEAMS.then(|| Seat::new(&child.clone().upcast()));
        child.bind_mut().seat = seat.clone();
        Self {
            child: child.upcast(),
            seat,
        }
    }

    /// The child, whose priorities and process mode say when the events come. By default it has
    /// priority 0 and pauses with its parent.
    pub(crate) fn node(&self) -> Gd<Node> {
        self.child.clone()
    }

    /// Asks for [`LifecycleEvent::Tick`], or for no more.
    pub(crate) fn set_ticks(&mut self, enabled: bool) {
        self.switch(
            StepKind::Tick,
            if enabled { Callback::On } else { Callback::Off },
        );
    }

    /// Asks for [`LifecycleEvent::Frame`], or for no more.
    pub(crate) fn set_frames(&mut self, enabled: bool) {
        self.switch(
            StepKind::Frame,
            if enabled { Callback::On } else { Callback::Off },
        );
    }

    /// Switches one kind of step on or off. A member of a team for that kind stays in it when it is
    /// switched on, which setters do again and again, and leaves it when it is switched off.
    fn switch(&mut self, kind: StepKind, callback: Callback) {
        if let Some(seat) = &self.seat
            && seat.team().is_some_and(|team| team.kind() == kind)
        {
            match callback {
                // It gets these steps from its team.
                Callback::On => return,
                Callback::Off => seat.leave(),
            }
        }
        if self.child.is_instance_valid() {
            kind.switch(&mut self.child, callback);
        }
    }

    /// Sets where in a tick and in a frame the events come: higher is later. A member of a team has
    /// one more step at the team's priority.
    pub(crate) fn set_priority(&mut self, priority: i32) {
        if self.child.is_instance_valid() {
            self.child.set_process_priority(priority);
            self.child.set_physics_process_priority(priority);
        }
        if let Some(seat) = &self.seat {
            seat.change_priority(priority);
        }
    }

    /// Makes the events come at the priorities that the game gave `owner`, and on the main thread.
    ///
    /// It reads the priorities and the thread group once, and does not follow later changes. A node
    /// may join a team only after this has found it to be in no thread group.
    pub(crate) fn follow_on_main_thread(&mut self, owner: &Gd<Node>) {
        if !self.child.is_instance_valid() {
            return;
        }
        self.child
            .set_process_priority(owner.get_process_priority());
        self.child
            .set_physics_process_priority(owner.get_physics_process_priority());
        let group = std::iter::successors(Some(owner.clone()), |node| node.get_parent())
            .map(|node| node.get_process_thread_group())
            .find(|group| *group != ProcessThreadGroup::INHERIT);
        if let Some(seat) = &self.seat {
            seat.may_join.set(group.is_none());
        }
        // A thread group of its own has no fixed place among the other nodes. So the child gets one
        // only if it would otherwise be called on another thread.
        self.child.set_process_thread_group(match group {
            Some(ProcessThreadGroup::SUB_THREAD) => ProcessThreadGroup::MAIN_THREAD,
            _ => ProcessThreadGroup::INHERIT,
        });
    }
}

/// A [`LifecycleListener`] of any class, so that one class of child serves them all.
trait AnyListener {
    /// Does the part of a step that runs no script, under a borrow of the node. Returns whether
    /// [`tell`](Self::tell) has to follow, which it always has for a class that joins no teams.
    fn begin_step(&self, event: LifecycleEvent, pause: TreePause) -> bool;
    /// Calls the node's `on_lifecycle`. It runs scripts, so the caller must hold no borrow.
    fn tell(&self, event: LifecycleEvent);
}

/// A hidden child's parent.
struct Listener<T: GodotClass> {
    /// For the quick borrow of `begin_step`.
    instance: RawInstance<T>,
    /// The same node, cast once, for `on_lifecycle`.
    owner: Gd<T>,
}

impl<T: LifecycleListener> Listener<T> {
    /// `None` if a game has moved the child under a node of another class.
    fn of(owner: Gd<Node>) -> Option<Rc<dyn AnyListener>> {
        let owner = owner.try_cast::<T>().ok()?;
        let instance = RawInstance::new(&owner)?;
        Some(Rc::new(Self { instance, owner }))
    }
}

impl<T: LifecycleListener> AnyListener for Listener<T> {
    fn begin_step(&self, event: LifecycleEvent, pause: TreePause) -> bool {
        !T::JOINS_TEAMS || self.instance.with_mut(|it| it.begin_step(event, pause)) == Some(true)
    }

    fn tell(&self, event: LifecycleEvent) {
        T::on_lifecycle(self.owner.clone(), event);
    }
}

/// Casts a child's parent to the class that made the child.
type MakeListener = fn(Gd<Node>) -> Option<Rc<dyn AnyListener>>;

// It has `init` for a game that gives every node an owner and packs them, which saves this one too.
// One that is loaded from such a scene removes itself.
#[derive(GodotClass)]
#[class(tool, init, internal, base = Node, rename = GhostLifecycleNode)]
struct LifecycleNode {
    /// Makes `listener`. That has to wait, as the parent has no class of ours until its `init` ends.
    listen: Option<MakeListener>,
    listener: Option<Rc<dyn AnyListener>>,
    /// `None` unless the parent's class joins teams.
    seat: Option<Rc<Seat>>,
    /// Set while scripts may run under this node's own borrow.
    is_in_step: bool,
    base: Base<Node>,
}

#[godot_api]
impl INode for LifecycleNode {
    #[func(gd_self)]
    fn enter_tree(mut this: Gd<Self>) {
        let Some(listen) = this.bind().listen else {
            return this.queue_free();
        };
        let listener = this.get_parent().and_then(listen);
        this.bind_mut().listener = listener;
        Self::tell(&this, LifecycleEvent::EnteredTree);
    }

    #[func(gd_self)]
    fn ready(this: Gd<Self>) {
        // gdext warns in the editor of each connection to a closure, and no game script runs there.
        if Engine::singleton().is_editor_hint() {
            return Self::tell(&this, LifecycleEvent::Ready);
        }
        // A child is ready before its parent, whose signal comes after its script's `_ready`.
        let announce = this.callable("_announce_ready");
        if let Some(mut parent) = this.get_parent() {
            parent.connect_flags("ready", &announce, ConnectFlags::ONE_SHOT);
        }
    }

    #[func(gd_self)]
    fn exit_tree(this: Gd<Self>) {
        // Leaving can send this node a notification, which needs it unborrowed.
        let seat = this.bind().seat.clone();
        if let Some(seat) = seat {
            seat.leave();
        }
        Self::tell(&this, LifecycleEvent::ExitingTree);
    }

    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::PHYSICS_PROCESS => self.step(StepKind::Tick),
            NodeNotification::PROCESS => self.step(StepKind::Frame),
            NodeNotification::PAUSED | NodeNotification::UNPAUSED => {
                if let Some(seat) = &self.seat {
                    seat.note_pause();
                }
            }
            // A handler is freeing the parent. This node leaves it all the same, but has to outlast
            // the step that it is borrowed for.
            NodeNotification::PREDELETE if self.is_in_step => {
                self.base_mut().cancel_free();
                self.base_mut().queue_free();
            }
            _ => {}
        }
    }
}

#[godot_api]
impl LifecycleNode {
    // The parent's `ready` signal.
    #[func(gd_self)]
    fn _announce_ready(this: Gd<Self>) {
        Self::tell(&this, LifecycleEvent::Ready);
    }

    // A deferred call to a team's new leader, in case the last one left before its turn.
    #[func]
    fn _make_up_step(&mut self) {
        let is_in_tick = Engine::singleton().is_in_physics_frame();
        if let Some(team) = self.team()
            && is_in_tick == (team.kind() == StepKind::Tick)
        {
            self.step(team.kind());
        }
    }

    fn team(&self) -> Option<Rc<Team>> {
        self.seat.as_ref()?.team()
    }

    /// Passes an event on, with this node not borrowed.
    fn tell(this: &Gd<Self>, event: LifecycleEvent) {
        let listener = this.bind().listener.clone();
        if let Some(listener) = listener {
            listener.tell(event);
        }
    }

    /// Steps the parent, or the whole team that this node leads.
    fn step(&mut self, kind: StepKind) {
        let event = kind.event(RawObject::new(&self.base()));
        if let Some(team) = self.team() {
            return self.lend(|| team.step(event));
        }
        let Some(listener) = self.listener.clone() else {
            return;
        };
        // It joins before its step, since a handler may take it out of the tree, and so of the team.
        if let Some(seat) = self.seat.clone().filter(|seat| seat.may_join.get()) {
            seat.count_turn(kind, &mut self.base().clone(), &listener);
        }
        if listener.begin_step(event, TreePause::Possible) {
            self.lend(|| listener.tell(event));
        }
    }

    /// Runs `work`, in which scripts may call this node or free its parent.
    fn lend(&mut self, work: impl FnOnce()) {
        self.is_in_step = true;
        // gdext has borrowed this node for the notification. `base_mut()` lends that borrow, and
        // the one lock with it, until the guard is dropped.
        let lent = self.base_mut();
        work();
        drop(lent);
        self.is_in_step = false;
    }
}
