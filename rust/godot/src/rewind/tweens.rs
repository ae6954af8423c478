//! Tweens, which the engine lets be neither read nor set.
//!
//! The target's tweens stand still while time runs backwards. Those that began in the abandoned future
//! are killed, and the others run on from where they are.
//!
//! The engine tells only the name of a tween's node, so whose a tween is has to be guessed. It is
//! taken to be the target's if a node of the target has that name, and no node outside it has.

use std::collections::HashSet;

use godot::classes::Tween;
use godot::prelude::*;

use super::context::Context;
use super::roster::Roster;
use super::values::Birth;

/// A tween that is taken to be the target's.
struct OwnTween {
    /// Holding it keeps it from being freed, and not from ending.
    tween: Gd<Tween>,
    /// The name of the node that it is bound to, which is all that the engine tells of that.
    bound_to: Option<String>,
    /// Whether it is the rewind that has paused it, and not the game.
    is_held: bool,
}

/// The running tweens of the target.
#[derive(Default)]
pub(super) struct Tweens {
    /// Oldest first. Those that have ended are dropped on the next tick.
    own: Vec<OwnTween>,
    /// The birth of the youngest tween that has been looked at. Each is judged only once.
    seen: Option<Birth>,
}

impl Tweens {
    /// Drops the tweens that have ended, and takes up the target's new ones. One that is bound to
    /// no node is the target's if the target is or holds the current scene.
    pub fn record(&mut self, target: &Gd<Node>, roster: &Roster) {
        self.own.retain_mut(|own| own.tween.is_valid());
        let tree = target.get_tree();
        for tween in tree.get_processed_tweens().iter_shared() {
            let birth = Some(Birth::of(tween.instance_id()));
            // The tree lists tweens in the order in which they were made.
            if birth <= self.seen {
                continue;
            }
            self.seen = birth;
            // A tween has no getter for its node, but its text names it.
            let text = tween.to_variant().to_string();
            let bound_to = text
                .split_once(" (bound to ")
                .and_then(|(_, rest)| rest.strip_suffix(')'));
            let is_own = match bound_to {
                Some(name) => roster.has_name(&name.into()),
                None => (tree.get_current_scene())
                    .is_some_and(|it| it == *target || target.is_ancestor_of(&it)),
            };
            if is_own {
                let bound_to = bound_to.map(str::to_owned);
                self.own.push(OwnTween {
                    tween,
                    bound_to,
                    is_held: false,
                });
            }
        }
    }

    /// The name of the node of a tween that is running, for a warning. `None` if none is.
    pub fn running(&mut self) -> Option<String> {
        let own = self
            .own
            .iter_mut()
            .find_map(|own| own.tween.is_running().then_some(own))?;
        Some(
            own.bound_to
                .clone()
                .unwrap_or_else(|| "the scene".to_owned()),
        )
    }

    /// Pauses the tweens that are running, until [`release`](Self::release).
    ///
    /// A tween whose node's name is also that of a node outside the target may be that node's. It
    /// is dropped from the list, and so left alone for good. Finding those names searches the whole
    /// tree.
    pub fn hold(&mut self, target: &Gd<Node>, roster: &Roster, context: &Context) {
        if self.own.is_empty() {
            return;
        }
        let Some(root) = target.get_tree().get_root() else {
            return;
        };
        // A ghost's puppet has the names of what it was copied from, and no tweens.
        let is_other = |node: &Gd<Node>| {
            let place = roster.find(node.instance_id(), &context.identities);
            !place.is_some_and(|it| roster.nodes[it].is_inside())
                && !std::iter::successors(node.get_parent(), |it| it.get_parent())
                    .any(|above| above.is_class("GhostPlayer"))
        };
        let mut others = HashSet::new();
        for node in root.find_children_ex("*").owned(false).done().iter_shared() {
            others.extend(is_other(&node).then(|| node.get_name().to_string()));
        }
        self.own.retain(|own| {
            own.bound_to
                .as_ref()
                .is_none_or(|name| !others.contains(name))
        });
        for own in &mut self.own {
            if own.tween.is_running() {
                own.tween.pause();
                own.is_held = true;
            }
        }
    }

    /// Kills those that were made after `end`, and lets the others run on.
    pub fn release(&mut self, end: Birth) {
        for own in &mut self.own {
            if Birth::of(own.tween.instance_id()) > end {
                own.tween.kill();
            } else if std::mem::take(&mut own.is_held) && own.tween.is_valid() {
                own.tween.play();
            }
        }
    }
}
