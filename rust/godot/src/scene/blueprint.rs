//! A character or a level as a tree of descriptions, read from a live node or from a scene.
//!
//! A scene is read through its `SceneState` and never instantiated: that would run `_init`, and
//! creating a particle node alone moves the game's random numbers.
//!
//! Each node of the tree is called a *part*. A part from a scene has its own list of values. A live
//! part has only its node, so its properties are those of the moment at which they are asked for,
//! and it has none once the node has been freed.

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ghost_core::ghost::Space;
use ghost_core::scene::channel_name::child_key;
use ghost_core::scene::classes::{CopyScope, NodeCopy};
use godot::classes::SceneState;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::{ClassInfo, PropertyInfo, SceneLibrary};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::Spatial;

/// The nodes in this group are neither recorded nor copied, and nor are their children.
pub(crate) const IGNORED_GROUP: &str = "ghost_ignore";

/// The metadata entry on a node that a recorder saw being added. It is no part of the character as
/// such, so a copy has it only for the runs that say so.
pub(crate) const ADDED_ENTRY: &str = "_ghost_added";

/// Classes that only mark a place. A game may hang something on them, so empty ones are kept.
const PLACES: [&str; 4] = ["Node2D", "Node3D", "Marker2D", "Marker3D"];

/// The classes whose nodes store much that their class does not list: bones, libraries and cells.
const STORE_THEIR_OWN: [&str; 5] = [
    "Skeleton3D",
    "AnimationMixer",
    "Bone2D",
    "TileMap",
    "GridMap",
];

/// Where a part's properties are.
#[derive(Clone)]
enum PropertyOrigin {
    /// They are read from the node when they are needed.
    Live(Gd<Node>),
    /// Those of a scene's entry, after those of the scenes that it inherits or instantiates.
    ///
    /// Where a name comes twice, the later value counts.
    Saved(Rc<Vec<(StringName, Variant)>>),
}

/// One node of a character or a level.
#[derive(Clone)]
pub(crate) struct SceneBlueprint {
    /// As the node or the scene has it. Empty for a part that is made from a class.
    pub(crate) name: String,
    /// The path from the character's root, which channel names start with; empty for the root.
    pub(crate) key: String,
    /// The byte in `key` at which its last step begins.
    step_start: usize,
    /// The class of the original. That of its copy is [`Self::made_class`].
    pub(crate) class: Rc<ClassInfo>,
    /// The scene that it is the root of, or nothing. `%Name` paths below it end here.
    pub(crate) scene_path: String,
    /// Whether it owns the nodes below it in a copy, as the root of a scene does.
    pub(super) owns_names: bool,
    /// Whether it is in [`IGNORED_GROUP`].
    is_ignored: bool,
    /// Whether it came in mid-run: a live node that has [`ADDED_ENTRY`], or a part made from a
    /// recipe.
    pub(crate) is_added: bool,
    origin: PropertyOrigin,
    /// See [`Self::origin_id`].
    origin_id: usize,
    /// In tree order, without internal ones.
    pub(crate) children: Vec<SceneBlueprint>,
}

impl SceneBlueprint {
    /// Reads the names, classes and shape of `node` and all under it. No property is read yet.
    pub(crate) fn of_node(node: &Gd<Node>) -> Self {
        let mut part = Self::live(node, &[IGNORED_GROUP, ADDED_ENTRY].map(StringName::from));
        part.name_children();
        part
    }

    /// Reads a scene, with the scenes that it inherits and instantiates.
    pub(super) fn of_scene(scene: &Gd<PackedScene>, library: &SceneLibrary) -> Option<Self> {
        let mut part = Self::saved(scene, library)?;
        part.name_children();
        Some(part)
    }

    /// A new node of an engine class.
    pub(crate) fn of_class(class: Rc<ClassInfo>) -> Self {
        Self {
            name: String::new(),
            key: String::new(),
            step_start: 0,
            class,
            scene_path: String::new(),
            owns_names: false,
            is_ignored: false,
            is_added: false,
            origin: PropertyOrigin::Saved(Rc::default()),
            origin_id: 0,
            children: Vec::new(),
        }
    }

    /// A new `Node`.
    pub(crate) fn of_plain_node() -> Self {
        Self::of_class(ClassInfo::cached("Node".into()))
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
        let mut part = std::mem::replace(found, Self::of_class(found.class.clone()));
        part.set_key(String::new());
        part
    }

    /// The names that lead from this part down to the target of a `GhostRecorder` of this scope. Of
    /// several targets it takes the nearest to the root.
    ///
    /// The path is empty if the target is this part, and `None` if no recorder in it aims inside
    /// it.
    pub(crate) fn recorder_target(&self, scope: CopyScope) -> Option<Vec<String>> {
        let mut targets = Vec::new();
        self.find_recorders(scope, &mut Vec::new(), &mut targets);
        targets.into_iter().min_by_key(Vec::len)
    }

    /// Drops the branches that show nothing, except those on the way to a key in `wanted`.
    pub(crate) fn visible_parts(self, scope: CopyScope, wanted: &[String]) -> Self {
        self.visible_parts_and_others(scope, wanted).0
    }

    /// Like [`Self::visible_parts`], and also gives the keys of the parts that it drops.
    pub(crate) fn visible_parts_and_others(
        mut self,
        scope: CopyScope,
        wanted: &[String],
    ) -> (Self, Vec<String>) {
        let (mut wanted, mut dropped) = (wanted.to_vec(), Vec::new());
        wanted.sort_unstable();
        self.prune(scope, &wanted, &mut dropped);
        (self, dropped)
    }

    /// A clone of this part that has no children, and does not pay for cloning them.
    pub(crate) fn without_children(&self) -> Self {
        Self {
            name: self.name.clone(),
            key: self.key.clone(),
            class: self.class.clone(),
            scene_path: self.scene_path.clone(),
            origin: self.origin.clone(),
            children: Vec::new(),
            ..*self
        }
    }

    /// Drops each part below for which `is_dropped` holds, with what is under it.
    pub(crate) fn remove(&mut self, is_dropped: &impl Fn(&Self) -> bool) {
        self.children.retain(|child| !is_dropped(child));
        self.children
            .iter_mut()
            .for_each(|child| child.remove(is_dropped));
    }

    /// Adds the parts of `scene` that the game has taken off this character, each at its index in
    /// the scene as far as there are that many children. Parts are matched by their keys.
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

    /// The part with this key, counted from this part. Each step searches the children one by one.
    pub(crate) fn find_mut(&mut self, key: &str) -> Option<&mut Self> {
        if key.is_empty() {
            return Some(self);
        }
        key.split('/').try_fold(self, |part, step| {
            part.children.iter_mut().find(|child| child.step() == step)
        })
    }

    /// The last step of its key.
    pub(crate) fn step(&self) -> &str {
        &self.key[self.step_start..]
    }

    /// Gives it another key, and its children those that follow from it.
    pub(super) fn set_key(&mut self, key: String) {
        for child in &mut self.children {
            child.set_key(child_key(&key, child.step()));
        }
        self.take_key(key);
    }

    /// The live node that it was read from. `None` if it came from a scene or a class, or if the
    /// node has been freed.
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

    /// The key of the child that does the moving, if this part is only a place that holds rigid
    /// bodies. It is the first such body.
    pub(crate) fn leading_body(&self) -> Option<&str> {
        let is_body = |part: &&SceneBlueprint| part.is("RigidBody2D") || part.is("RigidBody3D");
        let body = self.children.iter().find(is_body)?;
        self.is_place().then_some(&body.key)
    }

    /// The live node that stands for where the character is: its [`Self::leading_body`], or else
    /// its root.
    pub(crate) fn focus(&self) -> Option<Spatial> {
        let body = self
            .children
            .iter()
            .find(|child| Some(child.key.as_str()) == self.leading_body());
        Spatial::new(body.unwrap_or(self).node()?.clone())
    }

    /// Whether it is 2D or 3D, if it is either.
    pub(crate) fn space(&self) -> Option<Space> {
        [("Node2D", Space::TwoD), ("Node3D", Space::ThreeD)]
            .into_iter()
            .find(|(class, _)| self.is(class))
            .map(|found| found.1)
    }

    /// Whether a character's copy would have anything to see. Players, skeletons and bones are
    /// copied, but draw nothing by themselves.
    pub(crate) fn draws(&self) -> bool {
        let is_unseen = |class: &str| {
            class.starts_with("Animation")
                || class.starts_with("Skeleton")
                || class.starts_with("Bone")
        };
        let scope = CopyScope::Character;
        (self.is_shown(scope) && !is_unseen(self.class.name()))
            || (!self.is_left_out(scope) && self.children.iter().any(Self::draws))
    }

    /// Whether its class is or extends `class`.
    pub(crate) fn is(&self, class: &str) -> bool {
        self.class.is(class)
    }

    /// The class of its copy. Where a copy would leave the class out it is `Node`, since a root has
    /// to be made in any case.
    pub(crate) fn made_class(&self, scope: CopyScope) -> Rc<ClassInfo> {
        let made = self.class.made_class(scope).cloned();
        made.unwrap_or_else(|| ClassInfo::cached("Node".into()))
    }

    /// Whether a copy does without it and all under it.
    pub(crate) fn is_left_out(&self, scope: CopyScope) -> bool {
        self.is_ignored || self.class.node_copy(scope) == NodeCopy::LeftOut
    }

    /// A number that two parts share if they are clones of one entry of a scene, as it was read
    /// once. It is 0 for live parts and for those made from a class.
    ///
    /// It tells whether a node of an earlier copy can be kept for this part.
    pub(crate) fn origin_id(&self) -> usize {
        self.origin_id
    }

    /// Whether it is in [`IGNORED_GROUP`].
    pub(crate) fn is_ignored(&self) -> bool {
        self.is_ignored
    }

    /// Whether [`Self::visible_parts`] would keep it.
    pub(crate) fn shows(&self, scope: CopyScope) -> bool {
        !self.is_left_out(scope)
            && (self.shows_itself(scope) || self.children.iter().any(|child| child.shows(scope)))
    }

    /// The stored properties that its copy may need, in the order in which a scene sets them. Those at
    /// their class's default may be left out.
    pub(super) fn properties(&self, scope: CopyScope) -> Vec<(StringName, Variant)> {
        let node = match &self.origin {
            PropertyOrigin::Saved(properties) => return properties.to_vec(),
            PropertyOrigin::Live(node) if node.is_instance_valid() => node,
            PropertyOrigin::Live(_) => return Vec::new(),
        };
        let with_value = |name: &StringName| (name.clone(), node.get(name));
        // Asking a node for its own list takes a hundred times as long as reading its class's
        // properties.
        if STORE_THEIR_OWN.iter().any(|class| self.is(class)) {
            let mut listed = PropertyInfo::all_of(node);
            listed
                .retain(|it| it.is_stored() && !it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE));
            return listed.iter().map(|info| with_value(&info.name)).collect();
        }
        let class = self.made_class(scope);
        let mut properties = Vec::new();
        for (info, default) in class.defaults() {
            let value = node.get(&info.name);
            if value != *default {
                properties.push((info.name.clone(), value));
            }
        }
        let listed = class.own_table(scope).listed_by(&node.clone().upcast());
        let stored = listed.iter().filter(|(_, is_stored)| *is_stored);
        properties.extend(stored.map(|(property, _)| with_value(&property.name)));
        properties
    }

    /// Whether its scene gives it the path of another node.
    pub(super) fn has_node_path(&self) -> bool {
        let is_path =
            |(_, value): &(StringName, Variant)| value.get_type() == VariantType::NODE_PATH;
        matches!(&self.origin, PropertyOrigin::Saved(properties) if properties.iter().any(is_path))
    }

    /// The value of one property. It is nil, and not the class's default, if a scene does not set
    /// it or the live node has been freed. For a live part it may run a script's getter.
    pub(crate) fn property(&self, name: &str) -> Variant {
        match &self.origin {
            PropertyOrigin::Live(_) => self.node().map(|node| node.get(name)).unwrap_or_default(),
            PropertyOrigin::Saved(properties) if properties.is_empty() => Variant::nil(),
            PropertyOrigin::Saved(properties) => {
                let name = StringName::from(name);
                let found = properties.iter().rfind(|(saved, _)| *saved == name);
                found.map(|(_, value)| value.clone()).unwrap_or_default()
            }
        }
    }

    /// Gives it another key, and leaves its children's as they are.
    fn take_key(&mut self, key: String) {
        self.step_start = key.rfind('/').map_or(0, |slash| slash + 1);
        self.key = key;
    }

    /// Reads a live branch, without keys. `marks` are the names of the ignored group and the added
    /// entry, which are made once.
    fn live(node: &Gd<Node>, marks @ [ignored, added]: &[StringName; 2]) -> Self {
        let scene_path = node.get_scene_file_path().to_string();
        let children = (0..node.get_child_count()).filter_map(|place| node.get_child(place));
        Self {
            name: node.get_name().to_string(),
            owns_names: !scene_path.is_empty(),
            scene_path,
            is_ignored: node.is_in_group(ignored),
            is_added: node.has_meta(added),
            children: children.map(|child| Self::live(&child, marks)).collect(),
            origin: PropertyOrigin::Live(node.clone()),
            ..Self::of_class(ClassInfo::of(node))
        }
    }

    /// Reads a scene's entries into a tree, without keys. `None` if it has no root.
    fn saved(scene: &Gd<PackedScene>, library: &SceneLibrary) -> Option<Self> {
        let state: Gd<SceneState> = scene.get_state()?;
        let mut root: Option<Self> = None;
        for index in 0..state.get_node_count() {
            let name = state.get_node_name(index).to_string();
            let class = state.get_node_type(index);
            let added = match state.get_node_instance(index) {
                Some(scene) => library.read(&scene).map(|saved| saved.blueprint.clone()),
                // With no class, the entry changes a node of an inherited or instantiated scene.
                None => (!class.is_empty())
                    .then(|| Self::of_class(ClassInfo::cached(GString::from(&class)))),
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
                            // The index is -1 where the scene gives none, and the node then goes
                            // last.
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
            static NODES_READ: AtomicUsize = AtomicUsize::new(1);
            // Even an entry that only overrides values gets a new number, so that its part is not
            // taken for the same node of another instance.
            part.origin_id = NODES_READ.fetch_add(1, Ordering::Relaxed);
            part.is_ignored |= state.get_node_groups(index).contains(IGNORED_GROUP);
            if let PropertyOrigin::Saved(properties) = &mut part.origin {
                Rc::make_mut(properties).extend((0..state.get_node_property_count(index)).map(
                    |property| {
                        let name = state.get_node_property_name(index, property);
                        (name, state.get_node_property_value(index, property))
                    },
                ));
            }
        }
        root
    }

    /// Gives a key to each part below this one.
    ///
    /// Names that the engine makes up, such as `@Sprite2D@41`, differ each time that the game is
    /// played. Those children get the steps `@0`, `@1` and so on instead.
    fn name_children(&mut self) {
        let mut unnamed = 0;
        for child in &mut self.children {
            let mut step = child.name.clone();
            if step.starts_with('@') {
                step = format!("@{unnamed}");
                let is_ours = child.class.name().starts_with("Ghost");
                // Our own nodes and added ones must not shift the numbers of the character's.
                unnamed += usize::from(!is_ours && !child.is_added);
            }
            child.take_key(child_key(&self.key, &step));
            child.name_children();
        }
    }

    /// The part that `path` leads down to. It holds the nodes' names, which are not always the
    /// steps of their keys.
    fn descend(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |part, name| {
            // A scene lists each node before its children, so it is mostly the last so far.
            part.children.iter_mut().rfind(|child| &child.name == name)
        })
    }

    /// Adds to `targets` the path of the target of each recorder of `scope`. `here` is this part's own
    /// path.
    fn find_recorders(
        &self,
        scope: CopyScope,
        here: &mut Vec<String>,
        targets: &mut Vec<Vec<String>>,
    ) {
        // `scope` is 0 on a character's recorder, and nil where a scene leaves it at that.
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
        for child in self
            .children
            .iter()
            .filter(|it| !it.children.is_empty() || it.is("GhostRecorder"))
        {
            here.push(child.name.clone());
            child.find_recorders(scope, here, targets);
            here.pop();
        }
    }

    /// Whether it is of one of the [`PLACES`] itself.
    fn is_place(&self) -> bool {
        PLACES.contains(&self.class.name())
    }

    /// Whether its copy is more than a place.
    fn is_shown(&self, scope: CopyScope) -> bool {
        matches!(self.class.node_copy(scope), NodeCopy::Shown(_))
    }

    /// Whether it is kept whatever its children are: it draws, or it is an empty place.
    fn shows_itself(&self, scope: CopyScope) -> bool {
        self.is_shown(scope)
            || (self.children.is_empty() && self.is_place())
            || (scope == CopyScope::Scene
                && (self.node()).is_some_and(|node| is_drawn_by_script(node, &self.class)))
    }

    /// [`Self::visible_parts`] in place, with `wanted` sorted. Returns whether this part stays.
    fn prune(&mut self, scope: CopyScope, wanted: &[String], dropped: &mut Vec<String>) -> bool {
        // The root, whose key is empty, is never left out.
        if !self.key.is_empty() && self.is_left_out(scope) {
            return false;
        }
        let shows = self.shows_itself(scope);
        self.children.retain_mut(|child| {
            let stays = child.prune(scope, wanted, dropped);
            if !stays {
                dropped.extend(child.all().map(|part| part.key.clone()));
            }
            stays
        });
        shows || !self.children.is_empty() || wanted.binary_search(&self.key).is_ok()
    }
}

/// Whether a script draws on `node`: its own in `_draw()`, or any that listens to its `draw` signal.
pub(crate) fn is_drawn_by_script(node: &Gd<Node>, class: &ClassInfo) -> bool {
    if !class.is("CanvasItem") {
        return false;
    }
    let script = RawObject::new(node).upcast::<Object>().get_script();
    let has_script = script.is_some_and(|script| !script.is_nil());
    // C# spells it in its own way.
    (has_script && (node.has_method("_draw") || node.has_method("_Draw")))
        || (node.has_connections("draw") && has_script_listener(node))
}

/// Whether any of the connections of `draw` is a script's, and not the engine's or our own.
fn has_script_listener(node: &Gd<Node>) -> bool {
    let has_script = |connection: VarDictionary| {
        let callable = connection.get("callable")?.try_to::<Callable>().ok()?;
        let listener = callable.object()?;
        // A lambda that does not use `self` belongs to its script.
        Some(listener.get_script().is_some() || listener.is_class("Script"))
    };
    let connections = node.get_signal_connection_list("draw");
    connections
        .iter_shared()
        .any(|it| has_script(it) == Some(true))
}

/// Walks `here`, the names from the root to a part, along `path`. False if the path is absolute or
/// climbs above the root, and `here` is then of no use.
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
