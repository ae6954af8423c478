//! Ways to run at points of the main loop that have no callback.
//!
//! | Point | Reached by |
//! |---|---|
//! | Before a tick's or a frame's nodes | the autoload's priority, and `process_frame` |
//! | Before the scene's ordinary nodes in a tick | a [`HookNode::Middle`] under the last autoload |
//! | After a tick's or a frame's deferred calls, timers and tweens | an object in the delete queue |
//! | Between two ticks, outside both | a [wake-up](wake_between_ticks) in the event queue |
//! | Before any `_input` | a [`HookNode::Last`] at the end of the tree |

use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::notify::ObjectNotification;
use godot::classes::{Input, InputEvent, InputEventAction, ProjectSettings, Window};
use godot::prelude::*;

use super::{Deck, SReplayNode};

/// The device of wake-up events. No real one has it.
pub(super) const WAKE_DEVICE: i32 = -0x5250;

/// Queues an event that reaches no node, and calls `Deck::between_ticks` when its turn comes.
pub(super) fn wake_between_ticks() {
    let mut event = InputEventAction::new_gd();
    event.set_device(WAKE_DEVICE);
    Input::singleton().parse_input_event(&event);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum HookNode {
    Middle,
    Last,
}

/// A hidden node through which `SReplay` acts at one place in the tree's order. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Node)]
pub(super) struct SReplayPost {
    post: HookNode,
    owner: Gd<SReplayNode>,
    base: Base<Node>,
}

impl SReplayPost {
    /// Puts up both posts, asleep.
    pub fn plant(root: &Gd<Window>, owner: &Gd<SReplayNode>) -> [Gd<Node>; 2] {
        let settings = ProjectSettings::singleton();
        let is_autoload =
            |node: &Gd<Node>| settings.has_setting(&format!("autoload/{}", node.get_name()));
        let last_autoload = root.get_children().iter_shared().filter(is_autoload).last();
        let root = root.clone().upcast::<Node>();
        let middle = (HookNode::Middle, last_autoload.unwrap_or(root.clone()), 0);
        [middle, (HookNode::Last, root, i32::MAX)].map(|(post, mut parent, priority)| {
            let mut node = Gd::from_init_fn(|base| Self {
                post,
                owner: owner.clone(),
                base,
            })
            .upcast::<Node>();
            node.set_process_mode(ProcessMode::ALWAYS);
            node.set_process_priority(priority);
            node.set_physics_process_priority(priority);
            parent
                .add_child_ex(&node)
                .internal(InternalMode::BACK)
                .done();
            node.set_process_input(post == HookNode::Last);
            node
        })
    }
}

/// The autoload, unless it has been freed.
fn deck_of(owner: &Gd<SReplayNode>) -> Option<Deck> {
    owner.is_instance_valid().then(|| Deck::new(owner.clone()))
}

impl SReplayPost {
    fn pass(this: &Gd<Self>, is_tick: bool) {
        let (post, deck) = {
            let this = this.bind();
            (this.post, deck_of(&this.owner))
        };
        match (post, deck) {
            (HookNode::Middle, Some(mut deck)) => deck.tick_middle(),
            (HookNode::Last, Some(mut deck)) => {
                deck.after_nodes(is_tick);
                let owner = deck.node;
                let closing = Gd::from_init_fn(|base| SReplayClosing {
                    is_tick,
                    owner,
                    base,
                });
                this.get_tree().queue_delete(&closing);
            }
            (_, None) => {}
        }
    }
}

#[godot_api]
impl INode for SReplayPost {
    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, _delta: f64) {
        Self::pass(&this, true);
    }

    #[func(gd_self)]
    fn process(this: Gd<Self>, _delta: f64) {
        Self::pass(&this, false);
    }

    fn input(&mut self, _event: Gd<InputEvent>) {
        let take = |mut deck: Deck| deck.with(|node| std::mem::take(&mut node.swallow_event));
        if deck_of(&self.owner).is_some_and(take)
            && let Some(mut viewport) = self.base().get_viewport()
        {
            viewport.set_input_as_handled();
        }
    }
}

/// Tells `SReplay`, by being freed, that a tick or a frame is over. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object)]
struct SReplayClosing {
    is_tick: bool,
    owner: Gd<SReplayNode>,
    base: Base<Object>,
}

#[godot_api]
impl IObject for SReplayClosing {
    fn on_notification(&mut self, what: ObjectNotification) {
        if what == ObjectNotification::PREDELETE
            && let Some(mut deck) = deck_of(&self.owner)
        {
            match self.is_tick {
                true => deck.tick_ends(),
                false => deck.frame_ends(),
            }
        }
    }
}
