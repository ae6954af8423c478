//! Hidden objects that reach points of the main loop which have no signal.

use ghost_core::replay::session::Hook;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::ObjectNotification;
use godot::classes::{InputEvent, ProjectSettings};
use godot::prelude::*;

use super::driver::run_hook;
use super::node::{SReplayNode, WithState, autoload};
use super::scene;

/// Where a hook node stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum HookPlace {
    /// Under the last autoload. Nodes of one priority run in tree order, so it runs after the
    /// autoloads and before the scene.
    BeforeScene,
    /// At the end of the tree, with the highest priority. It is processed last, and as events go
    /// through the tree backwards, it gets them first.
    Last,
}

/// Adds the hook nodes if they are not there. They cannot be added while the tree is being built,
/// so the first tick or frame does it.
pub(super) fn add_if_missing(this: &mut Gd<SReplayNode>) {
    if !this.state().hook_nodes.is_empty() {
        return;
    }
    let root = scene::root_of(&this.get_tree()).upcast::<Node>();
    let settings = ProjectSettings::singleton();
    let is_autoload =
        |node: &Gd<Node>| settings.has_setting(&format!("autoload/{}", node.get_name()));
    let last_autoload = root.get_children().iter_shared().filter(is_autoload).last();
    let nodes = vec![
        add(
            HookPlace::BeforeScene,
            last_autoload.unwrap_or(root.clone()),
            0,
        ),
        add(HookPlace::Last, root, i32::MAX),
    ];
    let mut state = this.state();
    state.hook_nodes = nodes;
    state.update_hook_nodes();
}

fn add(place: HookPlace, mut parent: Gd<Node>, priority: i32) -> Gd<Node> {
    let mut node = Gd::from_init_fn(|base| SReplayHookNode { place, base }).upcast::<Node>();
    node.set_process_mode(ProcessMode::ALWAYS);
    node.set_process_priority(priority);
    node.set_physics_process_priority(priority);
    parent
        .add_child_ex(&node)
        .internal(InternalMode::BACK)
        .done();
    node.set_process_input(place == HookPlace::Last);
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
    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, _delta: f64) {
        let place = this.bind().place;
        match place {
            HookPlace::BeforeScene => run(Hook::BeforeSceneNodes),
            HookPlace::Last => run_now_and_at_end(&this, Hook::AfterTickNodes, Hook::TickEnds),
        }
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, _delta: f64) {
        run_now_and_at_end(&this, Hook::AfterFrameNodes, Hook::FrameEnds);
    }

    fn input(&mut self, _event: Gd<InputEvent>) {
        let swallows = |node: Gd<SReplayNode>| std::mem::take(&mut node.state().swallows_event);
        if autoload().is_some_and(swallows)
            && let Some(mut viewport) = self.base().get_viewport()
        {
            viewport.set_input_as_handled();
        }
    }
}

fn run(hook: Hook<'_>) {
    if let Some(mut node) = autoload() {
        run_hook(&mut node, hook);
    }
}

/// The engine frees queued objects after a tick's or a frame's deferred calls, timers and tweens.
/// Nothing else runs that late.
fn run_now_and_at_end(this: &Gd<SReplayHookNode>, now: Hook<'_>, at_end: Hook<'static>) {
    run(now);
    let closing = Gd::from_init_fn(|base| SReplayClosing { hook: at_end, base });
    this.get_tree().queue_delete(&closing);
}

/// Tells `SReplay`, by being freed, that a tick or a frame is over. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object)]
struct SReplayClosing {
    hook: Hook<'static>,
    base: Base<Object>,
}

#[godot_api]
impl IObject for SReplayClosing {
    fn on_notification(&mut self, what: ObjectNotification) {
        if what == ObjectNotification::PREDELETE {
            run(self.hook);
        }
    }
}
