//! Which nodes are the game's, and which belong to whoever records, watches or tests it.

use std::collections::HashMap;

use ghost_core::replay::TreePart;
use godot::classes::Script;
use godot::prelude::*;

use crate::replay::scene;
use crate::scene::ClassInfo;

/// Controls in this group belong to the watcher, and get the real devices during a replay.
pub(in crate::replay) const LIVE_GROUP: &str = "sreplay_live";
/// Nodes in this group, and their children, are left out of the automatic checks.
const IGNORE_GROUP: &str = "sreplay_ignore";

/// Where a node of the game is.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodePlace {
    pub part: TreePart,
    /// Whether it only serves the game: a plugin's autoload, our own nodes, or what is ignored.
    pub is_tool: bool,
}

/// Works out each node's place from its parent's.
#[derive(Debug)]
pub(super) struct TreeParts {
    /// The place of each node that has had a child. `None` if it is not the game's.
    parents: HashMap<InstanceId, Option<NodePlace>>,
    /// Besides autoloads and the scene, what was under the root before the session is not the game.
    bystanders: Vec<InstanceId>,
    root: InstanceId,
    groups: [StringName; 2],
}

impl TreeParts {
    pub fn new(tree: &Gd<SceneTree>) -> Self {
        let (root, current) = (scene::root_of(tree), tree.get_current_scene());
        let children = root.get_children_ex().include_internal(true).done();
        let bystanders = children
            .iter_shared()
            .filter(|it| !scene::is_autoload(it) && Some(it) != current.as_ref());
        Self {
            parents: HashMap::new(),
            bystanders: bystanders.map(|node| node.instance_id()).collect(),
            root: root.instance_id(),
            groups: [LIVE_GROUP.into(), IGNORE_GROUP.into()],
        }
    }

    /// Call it for each node that enters the tree, parents first.
    pub fn place_of(&mut self, node: &Gd<Node>, class: &ClassInfo) -> Option<NodePlace> {
        const MOST_REMEMBERED: usize = 1 << 16;
        if self.parents.len() > MOST_REMEMBERED {
            self.parents.clear();
        }
        // It may have been somewhere else before.
        self.parents.remove(&node.instance_id());
        let parent = node.get_parent()?;
        let mut place = match self.parents.get(&parent.instance_id()) {
            _ if parent.instance_id() == self.root => self.place_under_root(node),
            Some(&place) => place,
            None => {
                let place = self.place_of(&parent, &ClassInfo::of(&parent));
                self.parents.insert(parent.instance_id(), place);
                place
            }
        }?;
        let [live, ignored] = &self.groups;
        if node.is_in_group(live) || class.is("SReplayNode") || class.is("SReplayHookNode") {
            return None;
        }
        place.is_tool = place.is_tool || node.is_in_group(ignored) || is_ours(node, class);
        Some(place)
    }

    /// An autoload whose script is under `addons/` is a plugin's.
    fn place_under_root(&self, node: &Gd<Node>) -> Option<NodePlace> {
        let part = if scene::is_autoload(node) {
            TreePart::Autoloads
        } else {
            TreePart::Scene
        };
        let is_plugin =
            part == TreePart::Autoloads && script_path(node).begins_with("res://addons/");
        (!self.bystanders.contains(&node.instance_id())).then_some(NodePlace {
            part,
            is_tool: is_plugin,
        })
    }
}

fn script_path(node: &Gd<Node>) -> GString {
    node.get_script()
        .map(|script| script.get_path())
        .unwrap_or_default()
}

/// Ghosts and their displays show the watcher's own runs.
fn is_ours(node: &Gd<Node>, class: &ClassInfo) -> bool {
    const CLASSES: [&str; 6] = [
        "GhostPlayer",
        "GhostCrowd",
        "GhostRace",
        "GhostHud",
        "GhostPicker",
        "GhostToggle",
    ];
    let is_named =
        |script: Gd<Script>| CLASSES.contains(&script.get_global_name().to_string().as_str());
    CLASSES.contains(&class.name()) || node.get_script().is_some_and(is_named)
}
