//! The few values that a clip reads of every node, on every tick or every third.
//!
//! They are read with one look-up of the node and no `Variant`, and kept as bare numbers, since all that
//! matters is whether they are what they were.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use godot::classes::{CanvasItem, MeshInstance3D};
use godot::prelude::*;
use godot::sys::{self, GDExtensionObjectPtr as ObjectPointer};

use super::method_bind::{MethodBind, argument};
use super::raw_object::{RawObject, pointer_to};

/// A node that can be glanced at, as the nearest of these classes. That decides which getters are
/// called.
#[derive(Clone, Copy)]
pub(crate) enum GlancedNode {
    Node2D(RawObject<Node2D>),
    /// A control, whose transform is left out: it signals when that changes.
    Item(RawObject<CanvasItem>),
    /// Its look is its mesh, its materials and its transparency.
    Mesh(RawObject<MeshInstance3D>),
    /// Any other 3D node, which has no look.
    Node3D(RawObject<Node3D>),
}

/// A node's local transform, padded with zeros in 2D. It is kept as bits, so that a NaN equals itself.
pub(crate) type TransformBits = [u32; 12];

/// A `&'static MethodBind` for a class, a method and its hash. Each use has a static of its own,
/// and so is looked up once.
macro_rules! method {
    ($class:literal, $name:literal, $hash:literal) => {{
        static METHOD: MethodBind = MethodBind::new($class, $name, $hash);
        &METHOD
    }};
}

impl GlancedNode {
    /// Whether [`Self::look`] or [`Self::surfaces`] reads the property `title` of this node.
    pub fn sees(self, title: &str) -> bool {
        match self {
            Self::Node2D(_) | Self::Item(_) => {
                ["modulate", "self_modulate", "material"].contains(&title)
            }
            Self::Mesh(_) => {
                [
                    "mesh",
                    "material_override",
                    "material_overlay",
                    "transparency",
                ]
                .contains(&title)
                    || title.starts_with("surface_material_override/")
            }
            Self::Node3D(_) => false,
        }
    }

    /// The node's transform. `None` for a control, and once the node has been freed.
    #[inline]
    pub fn transform(self) -> Option<TransformBits> {
        let getter = match self {
            Self::Node2D(_) => method!("CanvasItem", "get_transform", 3_814_499_831),
            Self::Item(_) => return None,
            Self::Mesh(_) | Self::Node3D(_) => method!("Node3D", "get_transform", 3_229_777_777),
        };
        // SAFETY: the node is alive and of the method's class. A transform is six or twelve floats,
        // which the engine writes to the start of the array.
        Some(unsafe { getter.call(self.pointer()?, &[]) })
    }

    /// Whether the node is visible itself, or `None` once it has been freed.
    #[inline]
    pub fn is_visible(self) -> Option<bool> {
        let getter = match self {
            Self::Node2D(_) | Self::Item(_) => method!("CanvasItem", "is_visible", 36_873_697),
            Self::Mesh(_) | Self::Node3D(_) => method!("Node3D", "is_visible", 36_873_697),
        };
        // SAFETY: the node is alive and of the method's class.
        Some(unsafe { getter.call(self.pointer()?, &[]) })
    }

    /// A hash of the tints and materials, with which games make a node flash. It is 0 once the node
    /// has been freed.
    ///
    /// A resource counts by its id. So the hash changes when a material is swapped, and not when
    /// one is edited.
    #[inline]
    pub fn look(self) -> u64 {
        let (Some(node), hasher) = (self.pointer(), FixedState::default()) else {
            return 0;
        };
        match self {
            // SAFETY: the node is alive and of each method's class, and no getter frees it. A colour is
            // four floats, and the other method returns a resource.
            Self::Node2D(_) | Self::Item(_) => unsafe {
                hasher.hash_one((
                    method!("CanvasItem", "get_modulate", 3_444_240_500)
                        .call::<[u32; 4]>(node, &[]),
                    method!("CanvasItem", "get_self_modulate", 3_444_240_500)
                        .call::<[u32; 4]>(node, &[]),
                    resource_id(method!("CanvasItem", "get_material", 5_934_680), node, &[]),
                ))
            },
            // SAFETY: the same, with a `float`.
            Self::Mesh(_) => unsafe {
                hasher.hash_one((
                    method!("GeometryInstance3D", "get_transparency", 1_740_695_150)
                        .call::<u64>(node, &[]),
                    resource_id(
                        method!("GeometryInstance3D", "get_material_override", 5_934_680),
                        node,
                        &[],
                    ),
                    resource_id(
                        method!("GeometryInstance3D", "get_material_overlay", 5_934_680),
                        node,
                        &[],
                    ),
                    resource_id(
                        method!("MeshInstance3D", "get_mesh", 1_808_005_922),
                        node,
                        &[],
                    ),
                ))
            },
            Self::Node3D(_) => 0,
        }
    }

    /// The same for the materials of a mesh's surfaces, and 0 for any other node. They are apart, as
    /// an animation sets them without calling a method.
    #[inline]
    pub fn surfaces(self) -> u64 {
        let Self::Mesh(mesh) = self else { return 0 };
        let Some(node) = pointer_to(mesh.id()) else {
            return 0;
        };
        let count = method!(
            "MeshInstance3D",
            "get_surface_override_material_count",
            3_905_245_786
        );
        let material = method!(
            "MeshInstance3D",
            "get_surface_override_material",
            2_897_466_400
        );
        // SAFETY: as in `look`. Each surface is below their count.
        unsafe {
            (0..count.call::<i64>(node, &[])).fold(0, |hash, surface| {
                let id = resource_id(material, node, &[argument(&surface)]);
                FixedState::default().hash_one((hash, id))
            })
        }
    }

    /// It stays the same when the node has been freed.
    #[inline]
    pub fn id(self) -> InstanceId {
        match self {
            Self::Node2D(node) => node.id(),
            Self::Item(node) => node.id(),
            Self::Mesh(node) => node.id(),
            Self::Node3D(node) => node.id(),
        }
    }

    /// The node's address, unless it has been freed. It holds only until a script can run.
    #[inline]
    fn pointer(self) -> Option<ObjectPointer> {
        pointer_to(self.id())
    }
}

/// The id of the resource that a getter returns, or 0 for none.
///
/// # Safety
/// As for [`MethodBind::call`], with a method that returns a resource which `node` itself holds.
#[inline]
unsafe fn resource_id(
    getter: &MethodBind,
    node: ObjectPointer,
    arguments: &[sys::GDExtensionConstTypePtr],
) -> u64 {
    // SAFETY: Godot returns a resource as a counted pointer. The count is given back at once, and is
    // never the last, as the node has one too.
    unsafe {
        let resource: ObjectPointer = getter.call(node, arguments);
        if resource.is_null() {
            return 0;
        }
        method!("RefCounted", "unreference", 2_240_911_060).call::<bool>(resource, &[]);
        sys::interface_fn!(object_get_instance_id)(resource)
    }
}
