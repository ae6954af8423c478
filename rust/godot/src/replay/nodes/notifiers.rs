//! Visibility notifiers, which fire while a frame is drawn, and so never without a window.
//!
//! Their signals are blocked during the drawing. A recording then looks at what they saw and stores
//! it, and a replay emits what was stored.

use ghost_core::replay::TreePart;
use ghost_core::replay::session::{NodeSignal, SignalKind};
use godot::classes::node::ProcessMode;
use godot::classes::{
    RenderingServer, VisibleOnScreenEnabler2D, VisibleOnScreenEnabler3D, VisibleOnScreenNotifier2D,
    VisibleOnScreenNotifier3D,
};
use godot::prelude::*;

use super::node_list::{NumberedNodes, is};

#[derive(Debug, Default)]
struct Notifier {
    /// What the game was last told.
    is_on_screen: bool,
    is_blocked: bool,
    /// Whether the renderer has been told to ignore it.
    is_hidden: bool,
}

#[derive(Debug, Default)]
pub(in crate::replay) struct Notifiers {
    nodes: NumberedNodes<Notifier>,
}

impl Notifiers {
    pub(super) fn follow(&mut self, node: &Gd<Node>, part: TreePart) {
        if is::<VisibleOnScreenNotifier2D>(node) || is::<VisibleOnScreenNotifier3D>(node) {
            // A notifier forgets what it saw when it enters the tree.
            *self.nodes.add(node, part, Notifier::default()) = Notifier::default();
        }
    }

    pub fn hold(&mut self, hold: bool, is_replay: bool) {
        for (_, node, notifier) in self.nodes.alive() {
            if notifier.is_blocked != hold && node.is_blocking_signals() != hold {
                node.set_block_signals(hold);
                notifier.is_blocked = hold;
            }
            // An enabler acts without its signals, so in a replay it must see nothing.
            if hold && is_replay && is_enabler(node) {
                notifier.is_hidden = true;
                set_seen_by_renderer(node, false);
            }
        }
    }

    /// The next notifier that has seen a change in the last drawing.
    pub fn next_change(&mut self) -> Option<NodeSignal> {
        self.nodes.alive().find_map(|(number, node, notifier)| {
            let is_on_screen = match node.clone().try_cast::<VisibleOnScreenNotifier2D>() {
                Ok(flat) => flat.is_on_screen(),
                Err(other) => other.cast::<VisibleOnScreenNotifier3D>().is_on_screen(),
            };
            let was_on_screen = std::mem::replace(&mut notifier.is_on_screen, is_on_screen);
            let kind = if is_on_screen {
                SignalKind::ScreenEntered
            } else {
                SignalKind::ScreenExited
            };
            // One that leaves the tree says nothing.
            (was_on_screen != is_on_screen && node.is_inside_tree())
                .then_some(NodeSignal { kind, node: number })
        })
    }

    pub fn node(&mut self, number: i32) -> Option<Gd<Node>> {
        self.nodes.get(number).map(|entry| entry.0.clone())
    }

    pub(super) fn give_back(mut self) {
        self.hold(false, false);
        for (_, node, _) in self.nodes.alive().filter(|it| it.2.is_hidden) {
            set_seen_by_renderer(node, true);
        }
    }

    /// Does what the engine does when a notifier enters or leaves the screen. This runs scripts.
    pub fn announce(mut node: Gd<Node>, is_on_screen: bool, is_replay: bool) {
        node.emit_signal(
            if is_on_screen {
                "screen_entered"
            } else {
                "screen_exited"
            },
            &[],
        );
        if !is_replay || !node.is_instance_valid() || !is_enabler(&node) {
            return;
        }
        let path = node
            .get("enable_node_path")
            .try_to::<NodePath>()
            .unwrap_or_default();
        let Some(mut target) = node.get_node_or_null(&path) else {
            return;
        };
        // The values of `EnableMode`, which 2D and 3D share.
        target.set_process_mode(match node.get("enable_mode").try_to::<i64>() {
            _ if !is_on_screen => ProcessMode::DISABLED,
            Ok(1) => ProcessMode::ALWAYS,
            Ok(2) => ProcessMode::WHEN_PAUSED,
            _ => ProcessMode::INHERIT,
        });
    }

    /// Whether what the node sees makes a difference to the game.
    pub fn is_listened_to(node: &Gd<Node>) -> bool {
        is_enabler(node)
            || node.has_connections("screen_entered")
            || node.has_connections("screen_exited")
    }
}

fn is_enabler(node: &Gd<Node>) -> bool {
    is::<VisibleOnScreenEnabler2D>(node) || is::<VisibleOnScreenEnabler3D>(node)
}

fn set_seen_by_renderer(node: &Gd<Node>, is_seen: bool) {
    let mut server = RenderingServer::singleton();
    match node.clone().try_cast::<VisibleOnScreenNotifier2D>() {
        // Setting its rectangle registers it again.
        Ok(mut flat) if is_seen => {
            let rect = flat.get_rect();
            flat.set_rect(rect);
        }
        Ok(flat) => {
            let (item, none) = (flat.get_canvas_item(), Callable::invalid());
            server.canvas_item_set_visibility_notifier(item, false, flat.get_rect(), &none, &none);
        }
        Err(other) => {
            let solid = other.cast::<VisibleOnScreenNotifier3D>();
            server.instance_set_layer_mask(
                solid.get_instance(),
                solid.get_layer_mask() * u32::from(is_seen),
            );
        }
    }
}
