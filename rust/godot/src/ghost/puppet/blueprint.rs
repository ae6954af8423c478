//! The parts of a character that show, read from a live node or from a scene.
//!
//! A scene is read through its `SceneState` and never instantiated: that would run `_init`, and
//! creating a particle node alone moves the game's random numbers.

use std::collections::HashMap;
use std::rc::Rc;

use ghost_core::ghost::Space;
use godot::classes::{ClassDb, SceneState};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::classes::CopyScope;
use crate::engine::spatial::Spatial;

/// The nodes in this group are neither recorded nor copied, and nor are their children.
pub(crate) const IGNORED_GROUP: &str = "ghost_ignore";

/// The metadata entry on a node that a recorder saw being added. It is no part of the character as
/// such, so a copy has it only for the runs that say so.
pub(crate) const ADDED_ENTRY: &str = "_ghost_added";

/// Classes that only mark a place. A game may hang something on them, so empty ones are kept.
const PLACES: [&str; 4] = ["Node2D", "Node3D", "Marker2D", "Marker3D"];

/// Each class that has come up, followed by those that it extends. Asking the engine is slow.
#[derive(Default)]
struct Ancestries(HashMap<String, Rc<[String]>>);

impl Ancestries {
    fn of(&mut self, class: String) -> Rc<[String]> {
        let ancestry = self.0.entry(class).or_insert_with_key(|class| {
            let classes = ClassDb::singleton();
            let parent = |class: &String| {
                let parent = classes
                    .class_exists(class)
                    .then(|| classes.get_parent_class(class).to_string());
                parent.filter(|parent| !parent.is_empty())
            };
            std::iter::successors(Some(class.clone()), parent).collect()
        });
        ancestry.clone()
    }
}

/// Where a part's properties are.
#[derive(Clone)]
pub(super) enum PropertyOrigin {
    Live(Gd<Node>),
    Saved(Vec<(StringName, Variant)>),
}

/// One node of a character or a level.
#[derive(Clone)]
pub(crate) struct SceneBlueprint {
    pub(crate) name: String,
    /// The path from the character's root, which channel names start with; empty for the root.
    pub(crate) key: String,
    /// Its class, then the one that this extends, and so on.
    ancestry: Rc<[String]>,
    /// The scene that it is the root of, or nothing. `%Name` paths below it end here.
    pub(crate) scene_path: String,
    pub(super) owns_names: bool,
    is_ignored: bool,
    /// Whether it has [`ADDED_ENTRY`].
    pub(crate) is_added: bool,
    pub(super) origin: PropertyOrigin,
    pub(crate) children: Vec<SceneBlueprint>,
}

impl SceneBlueprint {
    /// Reads `node` and what is under it.
    pub(crate) fn of_node(node: &Gd<Node>) -> Self {
        let mut part = Self::live(node, &mut Ancestries::default());
        part.name_children();
        part
    }

    /// Reads a scene, with the scenes that it inherits and instantiates.
    pub(crate) fn of_scene(scene: &Gd<PackedScene>) -> Option<Self> {
        let mut part = Self::saved(scene, &mut Ancestries::default())?;
        part.name_children();
        Some(part)
    }

    /// A new node of an engine class.
    pub(crate) fn of_class(class: &str) -> Self {
        Self::empty(Ancestries::default().of(class.to_owned()))
    }

    /// The part that a `GhostRecorder` in it is aimed at, or else the whole. Channels are named from
    /// the recorder's target, so that is what a ghost is a copy of.
    pub(crate) fn recorded_part(mut self, scope: CopyScope) -> Self {
        let Some(found) = self
            .recorder_target(scope)
            .and_then(|path| self.descend(&path))
        else {
            return self;
        };
        let mut part = std::mem::replace(found, Self::empty(Rc::new([])));
        part.set_key(String::new());
        part
    }

    /// The path to the outermost target of its recorders of this scope.
    pub(crate) fn recorder_target(&self, scope: CopyScope) -> Option<Vec<String>> {
        let mut targets = Vec::new();
        self.find_recorders(scope, &mut Vec::new(), &mut targets);
        targets.into_iter().min_by_key(Vec::len)
    }

    /// Drops the branches that show nothing, except those on the way to a key in `wanted`.
    pub(crate) fn visible_parts(mut self, scope: CopyScope, wanted: &[String]) -> Self {
        self.prune(scope, wanted);
        self
    }

    /// Drops each part below for which `is_dropped` holds, with what is under it.
    pub(crate) fn remove(&mut self, is_dropped: &impl Fn(&Self) -> bool) {
        self.children.retain(|child| !is_dropped(child));
        self.children
            .iter_mut()
            .for_each(|child| child.remove(is_dropped));
    }

    /// Adds the parts of `scene` that have been taken off this character.
    pub(crate) fn restore_from(&mut self, scene: &Self) {
        for (index, saved) in scene.children.iter().enumerate() {
            match self
                .children
                .iter_mut()
                .find(|child| child.key == saved.key)
            {
                Some(child) => child.restore_from(saved),
                None => self
                    .children
                    .insert(index.min(self.children.len()), saved.clone()),
            }
        }
    }

    /// The part with this key.
    pub(crate) fn find_mut(&mut self, key: &str) -> Option<&mut Self> {
        let mut steps = key.split('/').filter(|_| !key.is_empty());
        steps.try_fold(self, |part, step| {
            part.children.iter_mut().find(|child| child.step() == step)
        })
    }

    /// The last step of its key.
    pub(crate) fn step(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }

    /// Gives it another key, and its children those that follow from it.
    pub(super) fn set_key(&mut self, key: String) {
        for child in &mut self.children {
            child.set_key(child_key(&key, child.step()));
        }
        self.key = key;
    }

    /// The node that it was read from, unless that was a scene.
    pub(crate) fn node(&self) -> Option<&Gd<Node>> {
        match &self.origin {
            PropertyOrigin::Live(node) => Some(node).filter(|node| node.is_instance_valid()),
            PropertyOrigin::Saved(_) => None,
        }
    }

    /// Every live node, with its key.
    pub(crate) fn nodes(&self) -> Vec<(String, Gd<Node>)> {
        let live = |part: &Self| Some((part.key.clone(), part.node()?.clone()));
        self.all().filter_map(live).collect()
    }

    /// This part and all under it, in tree order.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            pending.extend(part.children.iter().rev());
            Some(part)
        })
    }

    /// The child that does the moving, when the root is only a holder of rigid bodies.
    pub(super) fn leading_body(&self) -> Option<&str> {
        let is_body = |part: &&SceneBlueprint| part.is("RigidBody2D") || part.is("RigidBody3D");
        let body = self
            .children
            .iter()
            .find(is_body)
            .filter(|_| self.is_place());
        body.map(|part| part.key.as_str())
    }

    /// The live node that stands for where the character is.
    pub(crate) fn focus(&self) -> Option<Spatial> {
        let body = self
            .children
            .iter()
            .find(|child| Some(child.key.as_str()) == self.leading_body());
        Spatial::new(body.unwrap_or(self).node()?.clone())
    }

    pub(crate) fn space(&self) -> Option<Space> {
        [("Node2D", Space::TwoD), ("Node3D", Space::ThreeD)]
            .into_iter()
            .find(|(class, _)| self.is(class))
            .map(|found| found.1)
    }

    /// Whether a copy would show anything.
    pub(crate) fn draws(&self) -> bool {
        let is_unseen = |class: &str| {
            class.starts_with("Animation")
                || class.starts_with("Skeleton")
                || class.starts_with("Bone")
        };
        let scope = CopyScope::Character;
        self.copied_class(scope)
            .is_some_and(|class| !is_unseen(class))
            || (!self.is_left_out(scope) && self.children.iter().any(Self::draws))
    }

    pub(crate) fn is(&self, class: &str) -> bool {
        self.ancestry.iter().any(|known| known == class)
    }

    /// The engine class that is copied for this part, if it is more than a place.
    pub(super) fn copied_class(&self, scope: CopyScope) -> Option<&'static str> {
        // A soft body is a mesh that takes part in physics, and is copied as the mesh alone.
        scope.copied_classes().find(|class| self.is(class))
    }

    /// The class of its copy.
    pub(crate) fn made_class(&self, scope: CopyScope) -> &'static str {
        let plain = || scope.plain_classes().find(|class| self.is(class));
        self.copied_class(scope).or_else(plain).unwrap_or("Node")
    }

    /// Whether a copy does without it and all under it.
    pub(crate) fn is_left_out(&self, scope: CopyScope) -> bool {
        let has_class = || scope.left_out_classes().iter().any(|class| self.is(class));
        self.is_ignored || (has_class() && self.copied_class(scope).is_none())
    }

    /// Whether [`Self::visible_parts`] would keep it.
    pub(crate) fn shows(&self, scope: CopyScope) -> bool {
        !self.is_left_out(scope)
            && (self.shows_itself(scope) || self.children.iter().any(|child| child.shows(scope)))
    }

    /// The engine's stored properties, in the order in which a scene sets them.
    pub(super) fn properties(&self) -> Vec<(StringName, Variant)> {
        let node = match &self.origin {
            PropertyOrigin::Saved(properties) => return properties.clone(),
            PropertyOrigin::Live(node) if node.is_instance_valid() => node,
            PropertyOrigin::Live(_) => return Vec::new(),
        };
        let stored = PropertyUsageFlags::STORAGE.ord();
        let mask = stored | PropertyUsageFlags::SCRIPT_VARIABLE.ord();
        let list = node.get_property_list();
        list.iter_shared()
            .filter(|info| {
                info.get_or_nil("usage").try_to::<i64>().unwrap_or(0) as u64 & mask == stored
            })
            .map(|info| StringName::from(&info.get_or_nil("name").stringify()))
            .map(|name| (name.clone(), node.get(&name)))
            .collect()
    }

    pub(super) fn property(&self, name: &str) -> Variant {
        match &self.origin {
            PropertyOrigin::Live(_) => self.node().map(|node| node.get(name)).unwrap_or_default(),
            PropertyOrigin::Saved(properties) => {
                let found = properties.iter().rfind(|(saved, _)| *saved == name);
                found.map(|(_, value)| value.clone()).unwrap_or_default()
            }
        }
    }

    fn empty(ancestry: Rc<[String]>) -> Self {
        Self {
            name: String::new(),
            key: String::new(),
            ancestry,
            scene_path: String::new(),
            owns_names: false,
            is_ignored: false,
            is_added: false,
            origin: PropertyOrigin::Saved(Vec::new()),
            children: Vec::new(),
        }
    }

    fn live(node: &Gd<Node>, classes: &mut Ancestries) -> Self {
        let scene_path = node.get_scene_file_path().to_string();
        let children = node.get_children();
        Self {
            name: node.get_name().to_string(),
            owns_names: !scene_path.is_empty(),
            scene_path,
            is_ignored: node.is_in_group(IGNORED_GROUP),
            is_added: node.has_meta(ADDED_ENTRY),
            children: children
                .iter_shared()
                .map(|child| Self::live(&child, classes))
                .collect(),
            origin: PropertyOrigin::Live(node.clone()),
            ..Self::empty(classes.of(node.get_class().to_string()))
        }
    }

    fn saved(scene: &Gd<PackedScene>, classes: &mut Ancestries) -> Option<Self> {
        let state: Gd<SceneState> = scene.get_state()?;
        let mut root: Option<Self> = None;
        for index in 0..state.get_node_count() {
            let name = state.get_node_name(index).to_string();
            let class = state.get_node_type(index);
            let added = match state.get_node_instance(index) {
                Some(scene) => Self::saved(&scene, classes),
                // With no class, the entry changes a node of an inherited or instantiated scene.
                None => (!class.is_empty()).then(|| Self::empty(classes.of(class.to_string()))),
            };
            let part = if index == 0 {
                let root = root.insert(added?);
                root.owns_names = true;
                // An instance of a scene that is stored inside another has no path either.
                root.scene_path = Some(scene.get_path().to_string())
                    .filter(|path| !path.contains("::"))
                    .unwrap_or_default();
                Some(root)
            } else {
                let mut path = Vec::new();
                follow(
                    &mut path,
                    &state.get_node_path_ex(index).for_parent(true).done(),
                );
                root.as_mut()?
                    .descend(&path)
                    .and_then(|parent| match added {
                        Some(added) => {
                            let at =
                                usize::try_from(state.get_node_index(index)).unwrap_or(usize::MAX);
                            let at = at.min(parent.children.len());
                            parent.children.insert(at, added);
                            parent.children.get_mut(at)
                        }
                        None => parent.descend(std::slice::from_ref(&name)),
                    })
            };
            let Some(part) = part else { continue };
            part.name = name;
            part.is_ignored |= state.get_node_groups(index).contains(IGNORED_GROUP);
            if let PropertyOrigin::Saved(properties) = &mut part.origin {
                properties.extend((0..state.get_node_property_count(index)).map(|property| {
                    let name = state.get_node_property_name(index, property);
                    (name, state.get_node_property_value(index, property))
                }));
            }
        }
        root
    }

    /// Names that the engine makes up differ from run to run, so those children are numbered.
    fn name_children(&mut self) {
        let mut unnamed = 0;
        for child in &mut self.children {
            let mut step = child.name.clone();
            if step.starts_with('@') {
                step = format!("@{unnamed}");
                let is_ours = child
                    .ancestry
                    .first()
                    .is_some_and(|class| class.starts_with("Ghost"));
                unnamed += usize::from(!is_ours && !child.is_added);
            }
            child.key = child_key(&self.key, &step);
            child.name_children();
        }
    }

    fn descend(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |part, name| {
            part.children.iter_mut().find(|child| &child.name == name)
        })
    }

    fn find_recorders(
        &self,
        scope: CopyScope,
        here: &mut Vec<String>,
        targets: &mut Vec<Vec<String>>,
    ) {
        if self.is("GhostRecorder")
            && self.property("scope").booleanize() == (scope == CopyScope::Scene)
        {
            let path = self.property("target_path").try_to::<NodePath>().ok();
            let path = path
                .filter(|path| !path.is_empty())
                .unwrap_or_else(|| "..".into());
            let mut target = here.clone();
            if follow(&mut target, &path) {
                targets.push(target);
            }
        }
        for child in &self.children {
            here.push(child.name.clone());
            child.find_recorders(scope, here, targets);
            here.pop();
        }
    }

    fn is_place(&self) -> bool {
        self.ancestry
            .first()
            .is_some_and(|class| PLACES.contains(&class.as_str()))
    }

    fn shows_itself(&self, scope: CopyScope) -> bool {
        self.copied_class(scope).is_some() || (self.children.is_empty() && self.is_place())
    }

    fn prune(&mut self, scope: CopyScope, wanted: &[String]) -> bool {
        if !self.key.is_empty() && self.is_left_out(scope) {
            return false;
        }
        let shows = self.shows_itself(scope);
        self.children.retain_mut(|child| child.prune(scope, wanted));
        shows || !self.children.is_empty() || wanted.contains(&self.key)
    }
}

/// The key of the child `step` of the node whose key is `parent`.
pub(crate) fn child_key(parent: &str, step: &str) -> String {
    match parent {
        "" => step.to_owned(),
        _ => format!("{parent}/{step}"),
    }
}

/// Walks `here` along `path`. False if that leaves the character.
fn follow(here: &mut Vec<String>, path: &NodePath) -> bool {
    !path.is_absolute()
        && path
            .get_concatenated_names()
            .to_string()
            .split('/')
            .all(|step| match step {
                "." | "" => true,
                ".." => here.pop().is_some(),
                name => {
                    here.push(name.to_owned());
                    true
                }
            })
}
