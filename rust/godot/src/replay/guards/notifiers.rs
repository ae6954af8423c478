//! Visibility notifiers, which fire while a frame is drawn, and so never without a window.
//!
//! Their signals are blocked during the drawing. A recording then looks at what they saw and stores
//! it, and a replay emits what was stored.
//!
//! An enabler's target is switched with the signal: see `enablers`. The guard needs lockstep, which
//! has the points before and after a drawing.

use std::cell::RefCell;
use std::collections::VecDeque;

use ghost_core::replay::session::{GuardPoint, Imposed, NodeSignal, SignalKind};
use godot::classes::{VisibleOnScreenNotifier2D, VisibleOnScreenNotifier3D};
use godot::prelude::*;

use super::numbered_nodes::NumberedNodes;
use super::{DesyncGuard, EnteredNode, GuardSession, Role, enablers};
use crate::engine::gdext::raw_object::RawObject;
use crate::replay::scene;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    // Without a window nothing is ever seen, so there is nothing to hold back.
    let notifiers = Notifiers {
        is_drawn: !scene::is_headless(),
        ..Notifiers::default()
    };
    (session.rules.stores_node_signals).then(|| Box::new(notifiers) as _)
}

/// A notifier of either dimension. The two classes share their methods' names, but no ancestor that
/// has the methods.
#[derive(Debug, Clone, Copy)]
enum NotifierNode {
    In2d(RawObject<VisibleOnScreenNotifier2D>),
    In3d(RawObject<VisibleOnScreenNotifier3D>),
}

/// What is known of one notifier.
#[derive(Debug, Clone, Copy)]
struct Notifier {
    node: NotifierNode,
    /// An enabler also switches a node's processing, and needs no signal for that.
    is_enabler: bool,
    /// What the game was last told. Only a recording keeps this up.
    is_on_screen: bool,
    /// Whether its signals were blocked by this guard, and not by the game.
    is_blocked: bool,
}

/// The guard. A file knows each notifier by its number in `nodes`.
#[derive(Default)]
struct Notifiers {
    /// Whether the game has a window.
    is_drawn: bool,
    nodes: RefCell<NumberedNodes<Notifier>>,
    /// While recording: the numbers of those that saw a change in the last drawing, and whose
    /// signal has yet to be stored.
    changed: RefCell<VecDeque<i32>>,
}

impl DesyncGuard for Notifiers {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        let class = &entered.class;
        let node = if class.is("VisibleOnScreenNotifier2D") {
            NotifierNode::In2d(RawObject::new(&entered.node.clone().cast()))
        } else if class.is("VisibleOnScreenNotifier3D") {
            NotifierNode::In3d(RawObject::new(&entered.node.clone().cast()))
        } else {
            return;
        };
        let notifier = Notifier {
            node,
            is_enabler: enablers::is_enabler(class),
            is_on_screen: false,
            is_blocked: false,
        };
        if let Some(place) = entered.place {
            // A notifier forgets what it saw when it enters the tree.
            *(self.nodes.borrow_mut()).add(entered.node, place.part, notifier) = notifier;
        }
    }

    fn run(&self, point: GuardPoint, session: &GuardSession) {
        match point {
            GuardPoint::BeforeDrawing if self.is_drawn => self.block(),
            GuardPoint::AfterDrawing if self.is_drawn => self.unblock(session.role),
            GuardPoint::SceneUnloaded | GuardPoint::Ended => {
                self.unblock(session.role);
                self.changed.take();
                self.nodes.take();
            }
            _ => {}
        }
    }

    fn next_signal(&self) -> Option<NodeSignal> {
        let mut nodes = self.nodes.borrow_mut();
        while let Some(number) = self.changed.borrow_mut().pop_front() {
            // The handlers of an earlier signal may have freed it, or taken it out of the tree.
            let Some((node, notifier)) = nodes.get(number) else {
                continue;
            };
            let is_on_screen = notifier.node.is_on_screen();
            let was_on_screen = std::mem::replace(&mut notifier.is_on_screen, is_on_screen);
            if was_on_screen != is_on_screen && node.is_inside_tree() {
                let kind = if is_on_screen {
                    SignalKind::ScreenEntered
                } else {
                    SignalKind::ScreenExited
                };
                return Some(NodeSignal { kind, node: number });
            }
        }
        None
    }

    fn emit_signal(&self, signal: NodeSignal, session: &GuardSession) {
        let name = match signal.kind {
            SignalKind::ScreenEntered => "screen_entered",
            SignalKind::ScreenExited => "screen_exited",
            SignalKind::SoundFinished => return,
        };
        let found =
            (self.nodes.borrow_mut().get(signal.node)).map(|(node, it)| (node, it.is_enabler));
        let Some((mut node, is_enabler)) = found else {
            return;
        };
        // What a notifier saw can change the game only if something acts on it.
        if is_enabler
            || node.has_connections("screen_entered")
            || node.has_connections("screen_exited")
        {
            session.note_imposed(Imposed::Visibility);
        }
        node.emit_signal(name, &[]);
        // A handler may have freed the node.
        if is_enabler && node.is_instance_valid() {
            enablers::switch_target(&node, signal.kind);
        }
    }
}

impl Notifiers {
    /// Silences every notifier for the drawing.
    fn block(&self) {
        for (_, node, notifier) in self.nodes.borrow_mut().iter_mut() {
            if node.upcast::<Object>().is_blocking_signals() == Some(false) {
                node.upcast::<Object>().set_block_signals(&true);
                notifier.is_blocked = true;
            }
        }
    }

    /// Undoes the silence. A recording also notes which of them saw a change.
    fn unblock(&self, role: Role) {
        let mut changed = self.changed.borrow_mut();
        changed.clear();
        for (number, node, notifier) in self.nodes.borrow_mut().iter_mut() {
            if std::mem::take(&mut notifier.is_blocked) {
                node.upcast::<Object>().set_block_signals(&false);
            }
            if role == Role::Recording && notifier.node.is_on_screen() != notifier.is_on_screen {
                changed.push_back(number);
            }
        }
    }
}

impl NotifierNode {
    /// What the engine has seen, which no stand-in answers for. `false` if the node has been freed.
    fn is_on_screen(self) -> bool {
        let answer = match self {
            Self::In2d(node) => node.is_on_screen(),
            Self::In3d(node) => node.is_on_screen(),
        };
        answer == Some(true)
    }
}
