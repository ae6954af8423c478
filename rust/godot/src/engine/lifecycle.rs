//! Tells our nodes of the tree's callbacks in a way that a script cannot switch off.
//!
//! Godot calls a script's `_ready` or `_process` instead of the class's own. `on_notification` would
//! still be called, but gdext borrows the node for it, and a handler that then frees the node takes
//! the process down. So each of our nodes has an internal child that no script extends. It gets the
//! callbacks and passes them on with no borrow held.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::node::{InternalMode, ProcessThreadGroup};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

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

/// A node class that holds a [`Lifecycle`], in place of implementing `ready`, `process` and the like.
pub(crate) trait LifecycleListener: Inherits<Node> {
    /// Called with no borrow held, in the editor too.
    fn on_lifecycle(this: Gd<Self>, event: LifecycleEvent);
}

/// A node's handle on its internal child. No method here runs a script, so all may be called while
/// the node is borrowed.
pub(crate) struct Lifecycle {
    child: Gd<LifecycleNode>,
}

impl Lifecycle {
    /// Adds the child. Call it from `init`, or as `#[init(val = Lifecycle::new::<Self>(&base))]`.
    pub(crate) fn new<T: LifecycleListener<Base = Node>>(base: &Base<Node>) -> Self {
        let child = Gd::from_init_fn(|base| LifecycleNode {
            listen: Some(|owner| {
                let owner = owner.try_cast::<T>().ok()?;
                Some(Rc::new(move |event| T::on_lifecycle(owner.clone(), event)))
            }),
            listener: None,
            wants_ticks: false,
            wants_frames: false,
            base,
        });
        base.to_init_gd()
            .add_child_ex(&child)
            .internal(InternalMode::FRONT)
            .done();
        Self { child }
    }

    /// The child, whose priorities and process mode say when the events come. By default it has
    /// priority 0 and pauses with its parent.
    pub(crate) fn node(&self) -> Gd<Node> {
        self.child.clone().upcast()
    }

    /// Asks for [`LifecycleEvent::Tick`], or for no more.
    pub(crate) fn set_ticks(&mut self, enabled: bool) {
        if self.child.is_instance_valid() {
            self.child.bind_mut().wants_ticks = enabled;
            self.child.set_physics_process(enabled);
        }
    }

    /// Asks for [`LifecycleEvent::Frame`], or for no more.
    pub(crate) fn set_frames(&mut self, enabled: bool) {
        if self.child.is_instance_valid() {
            self.child.bind_mut().wants_frames = enabled;
            self.child.set_process(enabled);
        }
    }

    /// Sets where in a tick and in a frame the events come: higher is later.
    pub(crate) fn set_priority(&mut self, priority: i32) {
        if self.child.is_instance_valid() {
            self.child.set_process_priority(priority);
            self.child.set_physics_process_priority(priority);
        }
    }

    /// Makes the events come at the priorities that the game gave `owner`, and on the main thread.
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
        // A group of its own has no fixed place among the others, so it gets one only if it must.
        self.child.set_process_thread_group(match group {
            Some(ProcessThreadGroup::SUB_THREAD) => ProcessThreadGroup::MAIN_THREAD,
            _ => ProcessThreadGroup::INHERIT,
        });
    }
}

type Listener = Rc<dyn Fn(LifecycleEvent)>;
type MakeListener = fn(Gd<Node>) -> Option<Listener>;

/// A hidden child of Ghost Replay's nodes, which keeps them working whatever their scripts define.
///
/// There is no need to add one. One that was saved into a scene removes itself.
// It is not `internal`: a game that gives every node an owner and packs them saves this one too,
// and Godot could not load that scene again.
#[derive(GodotClass)]
#[class(tool, init, base = Node, rename = GhostLifecycleNode)]
struct LifecycleNode {
    /// Makes `listener`. That has to wait, as the parent has no class of ours until its `init` ends.
    listen: Option<MakeListener>,
    listener: Option<Listener>,
    wants_ticks: bool,
    wants_frames: bool,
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
    fn ready(mut this: Gd<Self>) {
        // Godot has just turned both callbacks on, because this class has them.
        let (ticks, frames) = (this.bind().wants_ticks, this.bind().wants_frames);
        this.set_physics_process(ticks);
        this.set_process(frames);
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
        Self::tell(&this, LifecycleEvent::ExitingTree);
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, delta: f64) {
        Self::tell(&this, LifecycleEvent::Tick(delta));
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, delta: f64) {
        Self::tell(&this, LifecycleEvent::Frame(delta));
    }
}

#[godot_api]
impl LifecycleNode {
    #[func(gd_self)]
    fn _announce_ready(this: Gd<Self>) {
        Self::tell(&this, LifecycleEvent::Ready);
    }

    #[inline]
    fn tell(this: &Gd<Self>, event: LifecycleEvent) {
        let listener = this.bind().listener.clone();
        if let Some(listener) = listener {
            listener(event);
        }
    }
}
