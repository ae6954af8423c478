//! Hides the puppet's nodes while the run says that they were away.

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::layout::PRESENCE;
use godot::prelude::*;

use super::reader::{ChannelFinder, ChannelReader};

pub(super) struct PresenceDriver {
    reader: ChannelReader,
    /// The nodes that have to be hidden for all of it to be, each with whether it is visible at rest.
    hidden: Vec<(Gd<Node>, bool)>,
    is_there: bool,
    visible: StringName,
}

impl PresenceDriver {
    pub(super) fn new(channels: &mut ChannelFinder, key: &str, node: &Gd<Node>) -> Option<Self> {
        let reader = channels
            .claim(&format!("{key}:{PRESENCE}"))
            .filter(|_| !key.is_empty())?;
        let mut hidden = Vec::new();
        collect_hidden(node, None, &mut hidden);
        Some(Self {
            reader,
            hidden,
            is_there: true,
            visible: "visible".into(),
        })
    }

    /// Reads whether the node is there, and shows it if it has come. Returns whether that changed.
    #[inline]
    pub(super) fn choose(&mut self, ghost: &Ghost, tick: f64) -> bool {
        let index = self.reader.index(ghost, tick);
        let is_there =
            index.is_none_or(|index| self.reader.values(ghost)[index] != Value::Bool(false));
        let changed = std::mem::replace(&mut self.is_there, is_there) != is_there;
        if changed && is_there {
            self.show();
        }
        changed
    }

    /// Comes after everything else that may show a node.
    pub(super) fn hide_if_away(&mut self) {
        for (node, _) in self
            .hidden
            .iter_mut()
            .filter(|(node, _)| !self.is_there && node.is_instance_valid())
        {
            node.set(&self.visible, &false.to_variant());
        }
    }

    /// A node that has just come must not slide in from where the last one in its slot left.
    pub(super) fn snap(&mut self) {
        for (node, _) in self
            .hidden
            .iter_mut()
            .filter(|(node, _)| self.is_there && node.is_instance_valid())
        {
            node.reset_physics_interpolation();
        }
    }

    pub(super) fn show(&mut self) {
        for (node, is_visible) in self
            .hidden
            .iter_mut()
            .filter(|(node, _)| node.is_instance_valid())
        {
            node.set(&self.visible, &is_visible.to_variant());
        }
    }
}

/// Being hidden passes only from a 2D node to a 2D child, and from a 3D one to a 3D child.
fn collect_hidden(node: &Gd<Node>, parent_kind: Option<&str>, hidden: &mut Vec<(Gd<Node>, bool)>) {
    let kind = ["CanvasItem", "Node3D", "CanvasLayer"]
        .into_iter()
        .find(|class| node.is_class(*class));
    if kind.is_some() && (kind != parent_kind || kind == Some("CanvasLayer")) {
        hidden.push((node.clone(), node.get("visible").booleanize()));
    }
    for child in node.get_children().iter_shared() {
        collect_hidden(&child, kind, hidden);
    }
}
