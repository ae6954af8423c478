//! A hidden node that tells a race of each tick and frame before the game's nodes have it, and also
//! while the tree is paused.
//!
//! The race itself has its turn last, and none in a pause. A cheat could pause and unpause between the
//! two, so the referee has to see both ends of a tick, and every pause as it happens.

use ghost_core::race::referee::RaceEvent;
use godot::classes::Engine;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::node::GhostRace;
use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};

/// It pauses with the tree, whatever the race does, so that it hears of every pause. Its own
/// [`Lifecycle`] runs always.
#[derive(GodotClass)]
#[class(init, tool, internal, base = Node, rename = GhostRaceTickWatch)]
pub(super) struct TickWatch {
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickWatch {
    fn on_notification(&mut self, what: NodeNotification) {
        if matches!(what, NodeNotification::PAUSED | NodeNotification::UNPAUSED)
            && let Some(mut race) = race_of(&self.base())
        {
            race.bind_mut().note(RaceEvent::PauseChanged);
        }
    }
}

#[godot_api]
impl TickWatch {
    // The tree's `physics_frame`, which comes before any node, and before the scripts that await it.
    #[func]
    fn _before_tick(&self) {
        if let Some(mut race) = race_of(&self.base()) {
            race.bind_mut().note(RaceEvent::BeforeTick);
        }
    }
}

impl LifecycleListener for TickWatch {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        let Some(mut race) = race_of(&this.clone().upcast()) else {
            return;
        };
        match event {
            LifecycleEvent::EnteredTree if !Engine::singleton().is_editor_hint() => {
                this.get_tree()
                    .connect("physics_frame", &this.callable("_before_tick"));
                let node = this.clone().upcast();
                let lifecycle = &mut this.bind_mut().lifecycle;
                lifecycle.follow_on_main_thread(&node);
                // `SReplay`'s first hook has this priority too, and comes earlier in the tree.
                lifecycle.set_priority(i32::MIN);
                lifecycle.set_ticks(true);
                lifecycle.set_frames(true);
            }
            LifecycleEvent::ExitingTree if !Engine::singleton().is_editor_hint() => {
                this.get_tree()
                    .disconnect("physics_frame", &this.callable("_before_tick"));
            }
            LifecycleEvent::Tick(delta) => GhostRace::begin_tick(race, delta),
            LifecycleEvent::Frame(_) => race.bind_mut().note(RaceEvent::FrameBegins),
            _ => {}
        }
    }
}

/// Gives a new race's `lifecycle` a watch, as a child of its hidden node, with which the watch is
/// freed.
pub(super) fn with_watch(lifecycle: Lifecycle) -> Lifecycle {
    let mut watch = TickWatch::new_alloc();
    watch.set_process_mode(ProcessMode::PAUSABLE);
    let mut own_child = watch.bind().lifecycle.node();
    own_child.set_process_mode(ProcessMode::ALWAYS);
    let mut parent = lifecycle.node();
    parent
        .add_child_ex(&watch)
        .internal(InternalMode::FRONT)
        .done();
    lifecycle
}

/// The race of a watch, which is a child of that race's lifecycle node. `None` while it is not
/// under a race.
fn race_of(watch: &Gd<Node>) -> Option<Gd<GhostRace>> {
    watch.get_parent()?.get_parent()?.try_cast().ok()
}
