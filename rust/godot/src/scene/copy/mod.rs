//! Builds the harmless copy: new engine nodes that draw, and plain nodes in place of all others.
//!
//! A copy is kept from one run to the next, so [`update`] makes only the nodes that it lacks. For a
//! level it may be given a time after which it leaves the rest for later.
//!
//! A copy is harmless because none of its nodes is duplicated or instantiated from a scene. Each
//! node is a new object of an engine class that the core allows, and is given only the properties
//! that the core calls safe. Scripts, groups and signal connections are never carried over.
//! Animations are made safe later, when the kinds take the nodes over.

mod late_cells;
mod slice;

use std::rc::Rc;
use std::time::Instant;

use foldhash::HashMap;
use ghost_core::scene::channel_name::BEFORE_LEVEL;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::is_safe;
use godot::classes::{BoneAttachment3D, CanvasItem, ColorRect, Polygon2D};
use godot::prelude::*;

use super::{ClassInfo, SceneBlueprint};
use crate::engine::global_random::{self, PcgState};
use crate::engine::spatial::find_node;
pub(crate) use late_cells::LateCells;
pub(crate) use slice::{CopyProgress, CopySlice, CopyStage};

/// What a copy is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CopyUse {
    /// It is shown as a ghost or as a clip, with its particles if the scope has them.
    Showing,
    /// It is shown in the middle of a replay. Particles would draw from that replay's random
    /// numbers, so emitters become plain nodes.
    Previewing,
}

/// One node of what a player moves, be that a copy or a ghost that the game built.
#[derive(Clone)]
pub(crate) struct PuppetNode {
    /// The start of the names of its channels.
    pub(crate) key: String,
    /// The game can free it, so ask [`Self::is_alive`] before using it.
    pub(crate) node: Gd<Node>,
    /// That of the node itself, which for a copy may be an ancestor of its original's.
    pub(crate) class: Rc<ClassInfo>,
    /// The resources that a level's copy shares with its scene, each with the property that holds
    /// it. A clip puts its own in their places here. Empty for a character's copy.
    pub(crate) shared: Vec<(StringName, Gd<Resource>)>,
    /// The cells of the large layers of a tile map that was made in a slice. Whoever asked for the slice has
    /// to set them.
    pub(crate) late_cells: Vec<LateCells>,
    /// The [`SceneBlueprint::origin_id`] of what a copy was made from.
    origin_id: usize,
}

impl PuppetNode {
    /// Describes a node that was not made from a blueprint, such as one of a ghost that the game
    /// built.
    pub(crate) fn new(key: String, node: Gd<Node>) -> Self {
        Self {
            class: ClassInfo::of(&node),
            key,
            node,
            shared: Vec::new(),
            late_cells: Vec::new(),
            origin_id: 0,
        }
    }

    /// Whether it can be kept as the copy of `part`: it was made from the same entry of the same
    /// scene, has the class that is wanted, and is alive.
    pub(crate) fn is_copy_of(
        &self,
        part: &SceneBlueprint,
        scope: CopyScope,
        purpose: CopyUse,
    ) -> bool {
        let class = class_of_copy(part, scope, purpose);
        let is_rectangle = || scope != CopyScope::Scene && class.is("ColorRect");
        self.origin_id == part.origin_id()
            && (Rc::ptr_eq(&self.class, &class) || (is_rectangle() && self.class.is("Polygon2D")))
            && self.is_alive()
    }

    /// Whether the game has not freed it.
    pub(crate) fn is_alive(&self) -> bool {
        self.node.is_instance_valid()
    }

    /// The node as a `T`, if its class is or extends `T`.
    pub(crate) fn cast<T: Inherits<Node>>(&self) -> Option<Gd<T>> {
        // A cast that fails costs ten times as much as this look.
        let is_one = self.class.is_a::<T>();
        is_one.then(|| self.node.clone().try_cast().ok())?
    }
}

/// What [`update`] leaves.
pub(crate) struct UpdatedCopy {
    /// The root first, and each node before its children.
    pub(crate) nodes: Vec<PuppetNode>,
    /// The places in `nodes` of the new ones.
    pub(crate) made: Vec<usize>,
    /// Whether the slice's time ended before its stage did.
    pub(crate) is_cut_short: bool,
}

/// Makes a whole copy of `part`, outside the tree, and gives its nodes with the root first. The
/// caller has to add the root to the tree or free it.
pub(crate) fn build(part: &SceneBlueprint, scope: CopyScope, purpose: CopyUse) -> Vec<PuppetNode> {
    update(part, scope, purpose, Vec::new(), None).nodes
}

/// Turns the copy that has the nodes `earlier` into one of `part`. Those of them that `part` lacks are
/// freed, and the first must be a copy of its root. With no `slice`, all that is missing is made.
pub(crate) fn update(
    part: &SceneBlueprint,
    scope: CopyScope,
    purpose: CopyUse,
    earlier: Vec<PuppetNode>,
    slice: Option<CopySlice>,
) -> UpdatedCopy {
    let mut builder = CopyBuilder {
        scope,
        purpose,
        slice,
        deadline: None,
        after_joining: (!earlier.is_empty()).then(AfterJoining::default),
        kept: keep_copies(part, scope, purpose, earlier),
        copy: UpdatedCopy {
            nodes: Vec::new(),
            made: Vec::new(),
            is_cut_short: false,
        },
        attachments: Vec::new(),
        materials: HashMap::default(),
        safe_names: HashMap::default(),
        random_state: None,
    };
    builder.add(part, None);
    if let Some(later) = builder.after_joining {
        later.finish();
    }
    for (part, node) in builder.attachments {
        attach_to_external_skeleton(part, &node);
    }
    if let Some(state) = builder.random_state {
        global_random::restore(state);
    }
    builder.copy
}

/// Decides which nodes of `earlier` stay. The others are freed at once, as new ones may need their
/// names.
///
/// The result has an entry for each part, in reverse tree order so that the builder can pop them.
/// It is `None` where a node has to be made, as for everything under a part whose node does not
/// stay. With no earlier nodes it is empty.
fn keep_copies(
    root: &SceneBlueprint,
    scope: CopyScope,
    purpose: CopyUse,
    earlier: Vec<PuppetNode>,
) -> Vec<Option<PuppetNode>> {
    let keys = earlier.iter().map(|node| node.key.as_str());
    let places: HashMap<_, _> = keys.zip(0..).collect();
    let (mut chosen, mut pending) = (Vec::new(), vec![(root, true)]);
    while !places.is_empty()
        && let Some((part, has_parent)) = pending.pop()
    {
        let is_copy =
            |place: &usize| has_parent && earlier[*place].is_copy_of(part, scope, purpose);
        let place = places.get(part.key.as_str()).copied().filter(is_copy);
        let children = children_in_order(part, scope).into_iter().rev();
        pending.extend(children.map(|child| (child, place.is_some())));
        chosen.push(place);
    }
    let mut earlier: Vec<_> = earlier.into_iter().map(Some).collect();
    let kept = chosen.into_iter().rev().map(|place| earlier[place?].take());
    let kept = kept.collect();
    for unused in earlier.into_iter().flatten() {
        // Its parent may have taken it along.
        if unused.is_alive() {
            unused.node.free();
        }
    }
    kept
}

/// The children of `part` in the order that their copies have.
fn children_in_order(part: &SceneBlueprint, scope: CopyScope) -> Vec<&SceneBlueprint> {
    // A canvas group leaves out children with a z index, so a ghost has their order in its place.
    let mut children: Vec<_> = part.children.iter().collect();
    if scope != CopyScope::Scene && children.iter().any(|child| child.is("CanvasItem")) {
        children.sort_by_cached_key(|child| z_index(child));
    }
    children
}

/// Where a node goes.
#[derive(Clone, Copy)]
struct Placement<'a> {
    parent: &'a Gd<Node>,
    /// Its index among the parent's children, if the parent is a kept node and so may have others.
    /// `None` under a new parent, where it is simply added last.
    index: Option<i32>,
    /// The node at which its `%Name` paths end.
    owner: &'a Gd<Node>,
}

/// What can be done to new branches only once they hang in the copy that was there.
#[derive(Default)]
struct AfterJoining {
    /// Each node with the one that is to own it.
    owners: Vec<(Gd<Node>, Gd<Node>)>,
    /// The properties that hold the paths of nodes, which may be `%Name`s of those owners.
    paths: Vec<(Gd<Node>, StringName, Variant)>,
}

impl AfterJoining {
    /// Owners come first, as the paths may need them.
    fn finish(self) {
        for (mut node, owner) in self.owners {
            // What is drawn before a level stands beside it.
            if owner.is_ancestor_of(&node) {
                node.set_owner(&owner);
            }
        }
        for (mut node, property, path) in self.paths {
            node.set(&property, &path);
        }
    }
}

/// Walks a blueprint, and makes the nodes that it has not been handed.
struct CopyBuilder<'a> {
    scope: CopyScope,
    purpose: CopyUse,
    /// `None` makes all that is missing.
    slice: Option<CopySlice>,
    /// When the slice ends, once its first node has been made.
    deadline: Option<Instant>,
    /// What [`keep_copies`] found for the parts that are yet to come, the next one last.
    kept: Vec<Option<PuppetNode>>,
    /// What has been made or kept so far.
    copy: UpdatedCopy,
    /// `None` if the whole copy is new, and so is outside the tree.
    after_joining: Option<AfterJoining>,
    /// The new bone attachments, which may need skeletons that come after them.
    attachments: Vec<(&'a SceneBlueprint, Gd<Node>)>,
    /// A ghost's duplicates of shader materials, by the id of the original, so that what the game
    /// sets on its own does not show here. Nodes that shared a material share its duplicate.
    materials: HashMap<InstanceId, Variant>,
    /// Whether each property that has come up may be copied.
    safe_names: HashMap<StringName, bool>,
    /// The game's random numbers before a level's first emitter was made. They are put back, since a
    /// level is copied while the game runs.
    random_state: Option<PcgState>,
}

impl<'a> CopyBuilder<'a> {
    /// Adds the copy of `part` and of all under it, and returns whether there is one. Only the root has
    /// no `placement`.
    fn add(&mut self, part: &'a SceneBlueprint, placement: Option<Placement>) -> bool {
        let kept = self.kept.pop().flatten();
        let is_new = kept.is_none();
        let made = match kept {
            Some(kept) => kept,
            None if self.has_to_wait(part, placement) => {
                // Nothing under a part that has no copy can have one, so these are all empty.
                let below = part.all().count() - 1;
                self.kept.truncate(self.kept.len().saturating_sub(below));
                return false;
            }
            None => self.make_in_place(part, placement),
        };
        // A kept leaf that is not an added one needs no more work, and so no handle.
        let node =
            (is_new || part.is_added || !part.children.is_empty()).then(|| made.node.clone());
        if is_new {
            self.copy.made.push(self.copy.nodes.len());
        }
        self.copy.nodes.push(made);
        let Some(node) = node else { return true };
        let owner = match placement {
            Some(placement) if !part.owns_names => placement.owner,
            _ => &node,
        };
        let index = (!is_new).then_some(0);
        self.add_children(
            part,
            Placement {
                parent: &node,
                index,
                owner,
            },
        );
        if let Some(Placement {
            parent,
            index: Some(index),
            ..
        }) = placement
        {
            // A new branch enters the tree whole, as the instance of a scene does.
            if is_new {
                parent.clone().add_child(&node);
            }
            // Added nodes stand in the order of their run, which differs from clip to clip.
            if (is_new || part.is_added)
                && node.get_parent().as_ref() == Some(parent)
                && node.get_index() != index
            {
                parent
                    .clone()
                    .move_child(&node, index.min(parent.get_child_count() - 1));
            }
        }
        true
    }

    /// Adds the copies of the children of `part`, under the parent in `placement`.
    fn add_children(&mut self, part: &'a SceneBlueprint, mut placement: Placement) {
        for child in children_in_order(part, self.scope) {
            // What is drawn before a level is moved out of it.
            if self.add(child, Some(placement)) && child.key != BEFORE_LEVEL {
                placement.index = placement.index.map(|index| index + 1);
            }
        }
    }

    /// Whether `part` is left for a later slice, as its stage has not come or the time is up. The
    /// root never waits. The first part that may be made starts the slice's clock.
    fn has_to_wait(&mut self, part: &SceneBlueprint, placement: Option<Placement>) -> bool {
        let (Some(slice), Some(Placement { parent, index, .. })) = (self.slice, placement) else {
            return false;
        };
        // A `TabContainer` chooses its tab as it enters the tree, so a new one must have them all
        // by then.
        if index.is_none() && parent.is_class("TabContainer") {
            return false;
        }
        if self.copy.is_cut_short || CopyStage::of(part) > slice.stage {
            return true;
        }
        let now = Instant::now();
        self.copy.is_cut_short = now > *self.deadline.get_or_insert(now + slice.time);
        self.copy.is_cut_short
    }

    /// Makes a node, and gives it its name, its parent and its owner.
    fn make_in_place(
        &mut self,
        part: &'a SceneBlueprint,
        placement: Option<Placement>,
    ) -> PuppetNode {
        let made = self.make(part);
        let mut node = made.node.clone();
        // Names with an `@` are made up by the engine, which gives the copy one of its own.
        if !part.name.is_empty() && !part.name.starts_with('@') {
            node.set_name(&part.name);
        }
        if part.is("BoneAttachment3D") {
            self.attachments.push((part, node.clone()));
        }
        if let Some(Placement {
            parent,
            index,
            owner,
        }) = placement
        {
            if index.is_none() {
                parent.clone().add_child(&node);
            }
            // Godot takes only an ancestor as an owner, and a new branch has yet to join its
            // parent.
            match &mut self.after_joining {
                Some(later) if !owner.is_ancestor_of(&node) => {
                    later.owners.push((node.clone(), owner.clone()))
                }
                _ => node.set_owner(owner),
            }
            // A ghost has no z indices, so a negative one becomes drawing behind the parent.
            if self.scope != CopyScope::Scene && part.is("CanvasItem") && z_index(part) != 0 {
                node.cast::<CanvasItem>()
                    .set_draw_behind_parent(z_index(part) < 0);
            }
        }
        made
    }

    /// A new node with those of `part`'s properties that are safe to copy.
    fn make(&mut self, part: &SceneBlueprint) -> PuppetNode {
        let class = class_of_copy(part, self.scope, self.purpose);
        if self.scope == CopyScope::Scene && class.is_emitter() && self.random_state.is_none() {
            self.random_state = global_random::read(None);
        }
        let made = class.instantiate().and_then(|made| made.try_to().ok());
        let mut made = PuppetNode {
            key: part.key.clone(),
            node: made.unwrap_or_else(Node::new_alloc),
            class,
            shared: Vec::new(),
            late_cells: Vec::new(),
            origin_id: part.origin_id(),
        };
        for (name, mut value) in part.properties(self.scope) {
            if self.slice.is_some() {
                made.late_cells
                    .extend(LateCells::take(part, &name, &mut value));
            }
            let is_safe = self.safe_names.entry(name.clone());
            if *is_safe.or_insert_with_key(|name| is_safe_name(name, self.scope)) {
                self.set(&mut made, name, value);
            }
        }
        match made.cast::<ColorRect>() {
            Some(rectangle) if self.scope != CopyScope::Scene => PuppetNode {
                origin_id: made.origin_id,
                ..PuppetNode::new(made.key, as_polygon(rectangle))
            },
            _ => made,
        }
    }

    /// Sets one property. A clip notes the resources that it shares, and a ghost gets its own shader
    /// materials.
    fn set(&mut self, made: &mut PuppetNode, name: StringName, mut value: Variant) {
        if value.get_type() == VariantType::OBJECT && value.booleanize() {
            // Another node, and a viewport's texture, would lead out of the copy.
            let Ok(resource) = value.try_to::<Gd<Resource>>() else {
                return;
            };
            let class = ClassInfo::of(&resource);
            if class.is("ViewportTexture") {
                return;
            }
            if self.scope == CopyScope::Scene {
                made.shared.push((name.clone(), resource));
            } else if class.is("ShaderMaterial") && resource.get_script().is_none() {
                let own = self.materials.entry(resource.instance_id());
                value = own
                    .or_insert_with(|| resource.duplicate_resource().to_variant())
                    .clone();
            }
        }
        match &mut self.after_joining {
            // A `%Name` in a path is found through the node's owner, which is set only afterwards.
            Some(later) if value.get_type() == VariantType::NODE_PATH => {
                later.paths.push((made.node.clone(), name, value))
            }
            _ => made.node.set(&name, &value),
        }
    }
}

/// The class that is made for `part`. A preview has a plain node in the place of an emitter.
///
/// It gets that by asking for the scope of a character without particles.
fn class_of_copy(part: &SceneBlueprint, scope: CopyScope, purpose: CopyUse) -> Rc<ClassInfo> {
    let class = part.made_class(scope);
    if purpose == CopyUse::Previewing && class.is_emitter() {
        part.made_class(CopyScope::Character)
    } else {
        class
    }
}

/// Whether a copy may be given the property of this name.
fn is_safe_name(name: &StringName, scope: CopyScope) -> bool {
    is_safe(&name.to_string(), scope)
}

/// The `z_index` of a 2D part. It is 0 for a 3D part, and where the scene does not set it.
pub(crate) fn z_index(part: &SceneBlueprint) -> i32 {
    part.property("z_index").try_to().unwrap_or(0)
}

/// Gives a bone attachment the external skeleton of its original, which [`CopyBuilder::make`]
/// leaves out as unsafe.
///
/// Call it once all nodes are made. The path is kept only if it then leads to a node, since the
/// live skeleton must not move the copy.
fn attach_to_external_skeleton(part: &SceneBlueprint, node: &Gd<Node>) -> Option<()> {
    let path = part
        .property("external_skeleton")
        .try_to::<NodePath>()
        .ok()?;
    if !part.property("use_external_skeleton").booleanize() {
        return None;
    }
    find_node(node, &path)?;
    let mut attachment = node.clone().try_cast::<BoneAttachment3D>().ok()?;
    attachment.set_use_external_skeleton(true);
    attachment.set_external_skeleton(&path);
    for name in ["bone_name", "bone_idx"] {
        attachment.set(name, &part.property(name));
    }
    Some(())
}

/// Frees `rectangle`, and gives a polygon of the same place, size and colours.
///
/// Prototypes often draw a character with a `ColorRect`, which as a control would take clicks.
fn as_polygon(rectangle: Gd<ColorRect>) -> Gd<Node> {
    let size = rectangle.get_end() - rectangle.get_begin();
    let mut polygon = Polygon2D::new_alloc();
    polygon.set_polygon(
        &[
            Vector2::ZERO,
            Vector2::new(size.x, 0.0),
            size,
            Vector2::new(0.0, size.y),
        ]
        .into(),
    );
    polygon.set_position(rectangle.get_begin());
    polygon.set_color(rectangle.get_color());
    polygon.set_visible(rectangle.is_visible());
    polygon.set_modulate(rectangle.get_modulate());
    rectangle.free();
    polygon.upcast()
}
