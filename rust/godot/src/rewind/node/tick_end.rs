//! Learning that a tick is over.
//!
//! The engine has no signal for that. But it frees queued objects after a tick's deferred calls, timers
//! and tweens, and nothing else runs that late. So an object of ours is queued to be freed.
//!
//! The tick's own `queue_free()` calls put their nodes behind that object, and they have to be gone
//! before the tick is recorded. So the first object only queues a second one, which is then the
//! last. The engine goes on until its queue is empty, so both are freed in the same tick.

use godot::classes::notify::ObjectNotification;
use godot::prelude::*;

use super::GhostRewind;

/// When an object joined the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Queueing {
    /// Early in the tick, before the nodes that the tick frees.
    First,
    /// From the queue itself, and so after all of them.
    Last,
}

/// Tells a `GhostRewind`, by being freed, that a tick is over. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object, rename = GhostRewindTickEnd)]
pub(super) struct TickEnd {
    /// The `GhostRewind`, which the tick may free before this.
    owner: InstanceId,
    queueing: Queueing,
    base: Base<Object>,
}

impl TickEnd {
    /// Has `owner`, which is in the tree, told of the end of the tick that is running.
    pub fn announce(owner: &Gd<GhostRewind>) {
        Self::queue(owner, Queueing::First);
    }

    /// The tree frees the new object, which is what tells of the end.
    fn queue(owner: &Gd<GhostRewind>, queueing: Queueing) {
        let end = Gd::from_init_fn(|base| Self {
            owner: owner.instance_id(),
            queueing,
            base,
        });
        owner.get_tree().queue_delete(&end);
    }
}

#[godot_api]
impl IObject for TickEnd {
    fn on_notification(&mut self, what: ObjectNotification) {
        if what == ObjectNotification::PREDELETE
            && let Ok(mut owner) = Gd::<GhostRewind>::try_from_instance_id(self.owner)
            && owner.is_inside_tree()
        {
            match self.queueing {
                Queueing::First => Self::queue(&owner, Queueing::Last),
                Queueing::Last => {
                    // Scripts run at a tick's end, so the borrow is lent, and the one lock with it.
                    let _lent = self.base_mut();
                    GhostRewind::end_tick(&mut owner);
                }
            }
        }
    }
}
