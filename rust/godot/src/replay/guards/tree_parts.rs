//! Which nodes are the game's, and which belong to whoever records, watches or tests it.
//!
//! A node's place is decided as it enters the tree, and is handed down from its parent. Joining one
//! of the groups later changes nothing for that node.

use foldhash::HashMap;
use ghost_core::replay::TreePart;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::replay::scene;
use crate::scene::ClassInfo;

/// Controls in this group belong to the watcher, and get the real devices during a replay.
pub(in crate::replay) const LIVE_GROUP: &str = "sreplay_live";
/// Nodes in this group, and their children, are left out of the automatic checks.
const IGNORE_GROUP: &str = "sreplay_ignore";
/// Our ghost nodes and their displays. They show the watcher's own runs, which are not those that
/// the player saw.
const OUR_CLASSES: [&str; 6] = [
    "GhostPlayer",
    "GhostCrowd",
    "GhostRace",
    "GhostHud",
    "GhostPicker",
    "GhostToggle",
];

/// Where a node of the game is.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodePlace {
    /// Whether it is under an autoload or in the scene.
    pub part: TreePart,
    /// Whether it only serves the game, and so is not checked: a plugin's autoload, one of our
    /// ghost nodes, a node in [`IGNORE_GROUP`], or anything below those.
    pub is_tool: bool,
}

/// Works out each node's place from its parent's.
#[derive(Debug)]
pub(super) struct TreeParts {
    /// A cache of the place of each node that has had a child. `None` if it is not the game's.
    parents: HashMap<InstanceId, Option<NodePlace>>,
    /// The root's children from before the session, other than autoloads and the current scene.
    /// They are not the game's.
    bystanders: Vec<InstanceId>,
    root: InstanceId,
    /// [`LIVE_GROUP`] and [`IGNORE_GROUP`], made once.
    groups: [StringName; 2],
    /// Whether each script that has been met is one of [`OUR_CLASSES`].
    scripts: HashMap<InstanceId, bool>,
}

impl TreeParts {
    /// Takes whatever else is under the root at this time for a bystander.
    pub fn new(tree: &Gd<SceneTree>) -> Self {
        let (root, current) = (scene::root_of(tree), tree.get_current_scene());
        let children = root.get_children_ex().include_internal(true).done();
        let bystanders = children
            .iter_shared()
            .filter(|it| !scene::is_autoload(it) && Some(it) != current.as_ref());
        Self {
            parents: HashMap::default(),
            bystanders: bystanders.map(|node| node.instance_id()).collect(),
            root: root.instance_id(),
            groups: [LIVE_GROUP.into(), IGNORE_GROUP.into()],
            scripts: HashMap::default(),
        }
    }

    /// `None` if the node is not the game's: the root, a bystander, the autoload `SReplay`, a hook
    /// node, a node in [`LIVE_GROUP`], or anything below the last four. Call it for each node that
    /// enters the tree, parents first.
    pub fn place_of(&mut self, node: &Gd<Node>, class: &ClassInfo) -> Option<NodePlace> {
        const MOST_REMEMBERED: usize = 1 << 16;
        // Freed parents are never removed one by one. What is still needed is worked out again.
        if self.parents.len() > MOST_REMEMBERED {
            self.parents.clear();
            self.scripts.clear();
        }
        // It may have been somewhere else before.
        self.parents.remove(&node.instance_id());
        let parent = RawObject::new(node).get_parent()?;
        let mut place = match self.parents.get(&parent.id()) {
            _ if parent.id() == self.root => self.place_under_root(node),
            Some(&place) => place,
            None => {
                let parent = parent.to_gd()?;
                let place = self.place_of(&parent, &ClassInfo::of(&parent));
                self.parents.insert(parent.instance_id(), place);
                place
            }
        }?;
        let [live, ignored] = &self.groups;
        if node.is_in_group(live) || class.is("SReplayNode") || class.is("SReplayHookNode") {
            return None;
        }
        place.is_tool = place.is_tool || node.is_in_group(ignored) || self.is_ours(node, class);
        Some(place)
    }

    /// Whether it is one of [`OUR_CLASSES`].
    fn is_ours(&mut self, node: &Gd<Node>, class: &ClassInfo) -> bool {
        let script = RawObject::new(node).upcast::<Object>().get_script();
        let Some(id) = script.and_then(|it| it.object_id_unchecked()) else {
            return OUR_CLASSES.contains(&class.name());
        };
        // The displays are scripts, so they are known by their `class_name`.
        let is_named = *self.scripts.entry(id).or_insert_with(|| {
            let name = node.get_script().map(|it| it.get_global_name().to_string());
            name.is_some_and(|it| OUR_CLASSES.contains(&it.as_str()))
        });
        is_named || OUR_CLASSES.contains(&class.name())
    }

    /// The place of one of the root's children. An autoload whose script is under `addons/` is a
    /// plugin's.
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

/// Empty for a node with no script.
fn script_path(node: &Gd<Node>) -> GString {
    node.get_script()
        .map(|script| script.get_path())
        .unwrap_or_default()
}
