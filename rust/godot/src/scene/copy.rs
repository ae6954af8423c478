//! Builds the harmless copy: new engine nodes that draw, and plain nodes in place of all others.

use std::collections::HashMap;

use std::rc::Rc;

use ghost_core::scene::channel_name::BEFORE_LEVEL;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::is_safe;
use godot::classes::{BoneAttachment3D, CanvasItem, ColorRect, Polygon2D};
use godot::prelude::*;

use super::{ClassInfo, SceneBlueprint};
use crate::engine::spatial::find_node;

/// What a copy is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CopyUse {
    Showing,
    /// It is shown in the middle of a replay, whose random numbers particles would draw from.
    Previewing,
}

/// One node of what a player moves, be that a copy or a ghost that the game built.
#[derive(Clone)]
pub(crate) struct PuppetNode {
    pub(crate) key: String,
    /// The game can free it.
    pub(crate) node: Gd<Node>,
    pub(crate) class: Rc<ClassInfo>,
    /// The resources that a copy shares with its scene, by property.
    pub(crate) shared: Vec<(StringName, Gd<Resource>)>,
}

impl PuppetNode {
    pub(crate) fn new(key: String, node: Gd<Node>) -> Self {
        Self {
            class: ClassInfo::of(&node),
            key,
            node,
            shared: Vec::new(),
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.node.is_instance_valid()
    }

    /// The node as a `T`, if its class is or extends `T`.
    pub(crate) fn cast<T: Inherits<Node>>(&self) -> Option<Gd<T>> {
        // A cast that fails costs ten times as much as this look.
        let is_one = self.class.is(&T::class_id().to_cow_str());
        is_one.then(|| self.node.clone().try_cast().ok())?
    }
}

/// Copies `part`, and gives each node, the root first. Those of `spare` are used in place of new ones
/// and taken out of it. Each must be what `part` has under its key, and so must all above it.
pub(crate) fn build(
    part: &SceneBlueprint,
    scope: CopyScope,
    purpose: CopyUse,
    spare: &mut HashMap<String, PuppetNode>,
) -> Vec<PuppetNode> {
    let mut builder = CopyBuilder {
        scope,
        purpose,
        spare,
        nodes: Vec::new(),
        materials: HashMap::new(),
        safe_names: HashMap::new(),
    };
    builder.add(part, None);
    let nodes = builder.nodes;
    for part in part.all().filter(|part| part.is("BoneAttachment3D")) {
        attach_to_external_skeleton(part, &nodes);
    }
    nodes
}

/// Where a new node goes.
#[derive(Clone, Copy)]
struct Placement<'a> {
    parent: &'a Gd<Node>,
    /// The node at which its `%Name` paths end.
    owner: &'a Gd<Node>,
}

struct CopyBuilder<'a> {
    spare: &'a mut HashMap<String, PuppetNode>,
    scope: CopyScope,
    purpose: CopyUse,
    nodes: Vec<PuppetNode>,
    /// A ghost's own shader materials, so that what the game sets on its own does not show here.
    materials: HashMap<InstanceId, Variant>,
    /// Whether each property that has come up may be copied.
    safe_names: HashMap<StringName, bool>,
}

impl CopyBuilder<'_> {
    /// Adds the copy of `part` and of all under it. Only the root has no `placement`.
    fn add(&mut self, part: &SceneBlueprint, placement: Option<Placement>) {
        let is_ghost = self.scope != CopyScope::Scene;
        let made = match self.spare.remove(&part.key) {
            Some(kept) => {
                // Added nodes stand in the order of their run.
                if let Some(Placement { parent, .. }) = placement
                    && part.is_added
                    && kept.node.get_parent().as_ref() == Some(parent)
                {
                    parent.clone().move_child(&kept.node, -1);
                }
                kept
            }
            None => self.make_in_place(part, placement),
        };
        let node = made.node.clone();
        self.nodes.push(made);
        if part.children.is_empty() {
            return;
        }
        let owner = match placement {
            Some(placement) if !part.owns_names => placement.owner.clone(),
            _ => node.clone(),
        };
        // A canvas group leaves out children with a z index, so their order stands in for it.
        let mut children: Vec<_> = part.children.iter().collect();
        if is_ghost && children.iter().any(|child| child.is("CanvasItem")) {
            children.sort_by_cached_key(|child| z_index(child));
        }
        for child in children {
            self.add(
                child,
                Some(Placement {
                    parent: &node,
                    owner: &owner,
                }),
            );
        }
    }

    /// Makes a node, and gives it its name, its parent and its owner.
    fn make_in_place(&mut self, part: &SceneBlueprint, placement: Option<Placement>) -> PuppetNode {
        let made = self.make(part);
        let mut node = made.node.clone();
        if !part.name.is_empty() && !part.name.starts_with('@') {
            node.set_name(&part.name);
        }
        if let Some(Placement { parent, owner }) = placement {
            parent.clone().add_child(&node);
            // What is drawn before a level stands beside it.
            if !part.key.starts_with(BEFORE_LEVEL) || owner.is_ancestor_of(&node) {
                node.set_owner(owner);
            }
            if self.scope != CopyScope::Scene && part.is("CanvasItem") && z_index(part) != 0 {
                node.cast::<CanvasItem>()
                    .set_draw_behind_parent(z_index(part) < 0);
            }
        }
        made
    }

    /// A new node with those of `part`'s properties that are safe to copy.
    fn make(&mut self, part: &SceneBlueprint) -> PuppetNode {
        let mut class = part.made_class(self.scope);
        if self.purpose == CopyUse::Previewing && class.name().contains("Particles") {
            class = part.made_class(CopyScope::Character);
        }
        let made = class.instantiate().and_then(|made| made.try_to().ok());
        let mut made = PuppetNode {
            key: part.key.clone(),
            node: made.unwrap_or_else(Node::new_alloc),
            class,
            shared: Vec::new(),
        };
        for (name, value) in part.properties(self.scope) {
            let is_safe = self.safe_names.entry(name.clone());
            if *is_safe.or_insert_with_key(|name| is_safe_name(name, self.scope)) {
                self.set(&mut made, name, value);
            }
        }
        match made.cast::<ColorRect>() {
            Some(rectangle) if self.scope != CopyScope::Scene => {
                PuppetNode::new(made.key, as_polygon(rectangle))
            }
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
        made.node.set(&name, &value);
    }
}

fn is_safe_name(name: &StringName, scope: CopyScope) -> bool {
    is_safe(&name.to_string(), scope)
}

pub(crate) fn z_index(part: &SceneBlueprint) -> i32 {
    part.property("z_index").try_to().unwrap_or(0)
}

/// The path is kept only where it stays inside the copy: the live skeleton must not move it.
fn attach_to_external_skeleton(part: &SceneBlueprint, nodes: &[PuppetNode]) -> Option<()> {
    let path = part
        .property("external_skeleton")
        .try_to::<NodePath>()
        .ok()?;
    let node = &nodes.iter().find(|made| made.key == part.key)?.node;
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
