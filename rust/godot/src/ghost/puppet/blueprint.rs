//! The parts of a character that show, read from a live node or from a scene.
//!
//! A scene is read through its `SceneState` and never instantiated: that would run `_init`, and
//! creating a particle node alone moves the game's random numbers.

use ghost_core::ghost::Space;
use godot::classes::{ClassDb, SceneState};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::spatial::Spatial;

/// Classes that are copied as they are. Subclasses come before the classes that they extend.
const COPIED: [&str; 25] = [
    "Sprite2D",
    "AnimatedSprite2D",
    "Polygon2D",
    "Line2D",
    "MeshInstance2D",
    "MultiMeshInstance2D",
    "CanvasGroup",
    "Skeleton2D",
    "Bone2D",
    "ColorRect",
    "MeshInstance3D",
    "MultiMeshInstance3D",
    "Sprite3D",
    "AnimatedSprite3D",
    "CSGBox3D",
    "CSGCylinder3D",
    "CSGSphere3D",
    "CSGTorus3D",
    "CSGMesh3D",
    "CSGPolygon3D",
    "CSGCombiner3D",
    "Skeleton3D",
    "BoneAttachment3D",
    "AnimationPlayer",
    "AnimationTree",
];

/// Classes that are left out with everything under them.
const LEFT_OUT: [&str; 5] = [
    "Control",
    "CanvasLayer",
    "Viewport",
    "GhostPlayer",
    "GhostCrowd",
];

/// Classes that only mark a place. A game may hang something on them, so empty ones are kept.
const PLACES: [&str; 4] = ["Node2D", "Node3D", "Marker2D", "Marker3D"];

/// Where a part's properties are.
pub(super) enum PropertyOrigin {
    Live(Gd<Node>),
    Saved(Vec<(StringName, Variant)>),
}

/// One node of a character.
pub(crate) struct CharacterNode {
    pub(super) name: String,
    /// The path from the character's root, which channel names start with; empty for the root.
    pub(super) key: String,
    pub(super) class: StringName,
    /// Whether `%Name` paths below this part end here: it is the root of a scene.
    pub(super) owns_names: bool,
    pub(super) origin: PropertyOrigin,
    pub(super) children: Vec<CharacterNode>,
}

impl CharacterNode {
    /// Reads `node` and what is under it.
    pub(crate) fn of_node(node: &Gd<Node>) -> Self {
        let mut part = Self::live(node);
        part.name_children();
        part
    }

    /// Reads a scene, with the scenes that it inherits and instantiates.
    pub(crate) fn of_scene(scene: &Gd<PackedScene>) -> Option<Self> {
        let mut part = Self::saved(&scene.get_state()?)?;
        part.name_children();
        Some(part)
    }

    /// The part that the character's own `GhostRecorder` is aimed at, or else the whole. Channels
    /// are named from the recorder's target, so that is what a ghost is a copy of.
    pub(crate) fn recorded_part(mut self) -> Self {
        let mut targets = Vec::new();
        self.find_recorders(&mut Vec::new(), &mut targets);
        let Some(path) = targets.into_iter().min_by_key(Vec::len) else {
            return self;
        };
        let Some(found) = self.descend(&path) else {
            return self;
        };
        let mut part = std::mem::replace(found, Self::empty("", "Node".into()));
        part.key.clear();
        part.name_children();
        part
    }

    /// Drops the branches that show nothing, except those on the way to a key in `wanted`.
    pub(crate) fn visible_parts(mut self, wanted: &[String]) -> Self {
        self.prune(wanted);
        self
    }

    /// Every live node, with its key.
    pub(crate) fn nodes(&self) -> Vec<(String, Gd<Node>)> {
        let live = |part: &Self| match &part.origin {
            PropertyOrigin::Live(node) => Some((part.key.clone(), node.clone())),
            PropertyOrigin::Saved(_) => None,
        };
        self.all().filter_map(live).collect()
    }

    /// This part and all under it, in tree order.
    pub(super) fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            pending.extend(part.children.iter().rev());
            Some(part)
        })
    }

    /// The child that does the moving, when the root is only a holder of rigid bodies.
    pub(super) fn leading_body(&self) -> Option<&str> {
        let is_body = |part: &&CharacterNode| part.is("RigidBody2D") || part.is("RigidBody3D");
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
        match &body.unwrap_or(self).origin {
            PropertyOrigin::Live(node) => Spatial::new(node.clone()),
            PropertyOrigin::Saved(_) => None,
        }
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
        self.copied_class().is_some_and(|class| !is_unseen(class))
            || (!LEFT_OUT.iter().any(|class| self.is(class))
                && self.children.iter().any(Self::draws))
    }

    pub(super) fn is(&self, class: &str) -> bool {
        let classes = ClassDb::singleton();
        classes.class_exists(&self.class) && classes.is_parent_class(&self.class, class)
    }

    /// The engine class that is copied for this part, if it is more than a place.
    pub(super) fn copied_class(&self) -> Option<&'static str> {
        // A soft body is a mesh that takes part in physics, and is copied as the mesh alone.
        COPIED.into_iter().find(|class| self.is(class))
    }

    /// The engine's stored properties, in the order in which a scene sets them.
    pub(super) fn properties(&self) -> Vec<(StringName, Variant)> {
        let node = match &self.origin {
            PropertyOrigin::Saved(properties) => return properties.clone(),
            PropertyOrigin::Live(node) => node,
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
            PropertyOrigin::Live(node) => node.get(name),
            PropertyOrigin::Saved(properties) => {
                let found = properties.iter().rfind(|(saved, _)| *saved == name);
                found.map(|(_, value)| value.clone()).unwrap_or_default()
            }
        }
    }

    fn empty(name: &str, class: StringName) -> Self {
        Self {
            name: name.to_owned(),
            key: String::new(),
            class,
            owns_names: false,
            origin: PropertyOrigin::Saved(Vec::new()),
            children: Vec::new(),
        }
    }

    fn live(node: &Gd<Node>) -> Self {
        let mut part = Self::empty(&node.get_name().to_string(), (&node.get_class()).into());
        part.owns_names = !node.get_scene_file_path().is_empty();
        part.children = node
            .get_children()
            .iter_shared()
            .map(|child| Self::live(&child))
            .collect();
        part.origin = PropertyOrigin::Live(node.clone());
        part
    }

    fn saved(state: &Gd<SceneState>) -> Option<Self> {
        let mut root: Option<Self> = None;
        for index in 0..state.get_node_count() {
            let name = state.get_node_name(index).to_string();
            let class = state.get_node_type(index);
            let added = match state.get_node_instance(index) {
                Some(scene) => scene.get_state().and_then(|state| Self::saved(&state)),
                // With no class, the entry changes a node of an inherited or instantiated scene.
                None => (!class.is_empty()).then(|| Self::empty("", class)),
            };
            let part = if index == 0 {
                let root = root.insert(added?);
                root.owns_names = true;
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
                unnamed += usize::from(!child.class.to_string().starts_with("Ghost"));
            }
            child.key = if self.key.is_empty() {
                step
            } else {
                format!("{}/{step}", self.key)
            };
            child.name_children();
        }
    }

    fn descend(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |part, name| {
            part.children.iter_mut().find(|child| &child.name == name)
        })
    }

    fn find_recorders(&self, here: &mut Vec<String>, targets: &mut Vec<Vec<String>>) {
        if self.class == "GhostRecorder" {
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
            child.find_recorders(here, targets);
            here.pop();
        }
    }

    fn is_place(&self) -> bool {
        PLACES.iter().any(|class| self.class == *class)
    }

    fn prune(&mut self, wanted: &[String]) -> bool {
        let copied = self.copied_class().is_some();
        if !copied && !self.key.is_empty() && LEFT_OUT.iter().any(|class| self.is(class)) {
            return false;
        }
        let is_bare_place = self.children.is_empty() && self.is_place();
        self.children.retain_mut(|child| child.prune(wanted));
        copied || is_bare_place || !self.children.is_empty() || wanted.contains(&self.key)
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
