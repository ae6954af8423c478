//! The MultiMesh that shows a crowd, in 2D or 3D.
//!
//! The node is the game's, and so may be its MultiMesh, mesh and material. The crowd sets the
//! layout and the instances, and supplies whatever is missing. What it changes of the node is on
//! loans. A MultiMesh of the game's own is only emptied in the end, and keeps the layout and any
//! default mesh that the crowd gave it.
//!
//! The game may change any of it between two frames, so the layout is checked on each.

use ghost_core::ghost::Space;
use ghost_core::ghost::crowd::CrowdBounds;
use glam::{Affine3A, Vec3A};
use godot::classes::base_material_3d::Flags;
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{
    MultiMesh, MultiMeshInstance2D, MultiMeshInstance3D, RenderingServer, Texture2D,
};
use godot::prelude::*;

use super::default_look::{capsule, frame_material, quad, tinted_material};
use super::sprite_sheet::{SpriteSheet, atlas_region};
use crate::engine::spatial::find_node;
use crate::scene::Loans;

/// Both the editor's warning and the error at run time.
pub(super) const NO_TARGET: &str = "Set target_path to a MultiMeshInstance2D or a \
                                    MultiMeshInstance3D, or make the crowd a child of one.";

/// The side of a 2D ghost that has neither mesh nor texture, in pixels.
const PLAIN_SIDE: f32 = 16.0;

/// A crowd at one moment.
pub(crate) struct CrowdFrame {
    /// How many ghosts it has, of which those that have ended are scaled to nothing.
    pub count: i32,
    /// The instances, laid out as `MultiMesh.buffer` takes them.
    pub buffer: PackedFloat32Array,
    /// The box around the ghosts' origins, in the target's space, with their largest scale.
    pub bounds: CrowdBounds,
    /// The texture and the rectangle of a sprite, whose frames are in the buffer as custom data.
    pub sprite: Option<(Gd<Texture2D>, Rect2)>,
}

/// A crowd's target. Keep one no longer than a call, since the node may be freed.
pub(crate) enum MultiMeshTarget {
    TwoD(Gd<MultiMeshInstance2D>),
    ThreeD(Gd<MultiMeshInstance3D>),
}

impl MultiMeshTarget {
    /// The target at `path` from `crowd`, or its parent if the path is empty. `None` as for
    /// [`Self::of`].
    pub fn find(crowd: &Gd<Node>, path: &NodePath) -> Option<Self> {
        Self::of(match path.is_empty() {
            true => crowd.get_parent()?,
            false => find_node(crowd, path)?,
        })
    }

    pub fn node(&self) -> Gd<Node> {
        match self {
            Self::TwoD(node) => node.clone().upcast(),
            Self::ThreeD(node) => node.clone().upcast(),
        }
    }

    /// Notes what [`Self::show`] will change of the node. With a `sprite`, that includes its look.
    pub(super) fn note_loans(&self, sprite: Option<&SpriteSheet>) -> Loans {
        let supplies_look = sprite.is_some()
            || matches!(self, Self::ThreeD(node) if node.get_material_override().is_none());
        let mut loans = Loans::default();
        let node = self.node();
        loans.note(&node, "physics_interpolation_mode");
        match self.multimesh() {
            // Its instances are the crowd's, and must not stay behind.
            Some(multimesh) => {
                loans.call_later(&multimesh, "set_instance_count", vec![0.to_variant()]);
                if sprite.is_some() {
                    loans.note(&multimesh, "mesh");
                }
            }
            None => loans.note(&node, "multimesh"),
        }
        let changed = match self {
            Self::TwoD(_) => ["texture", "material"],
            Self::ThreeD(_) => ["material_override", "cast_shadow"],
        };
        // Only what the crowd supplies: the game may change its own at any time.
        if supplies_look {
            for property in changed {
                loans.note(&node, property);
            }
        }
        loans
    }

    /// `None` unless `node` is a MultiMesh instance inside the tree.
    pub fn of(node: Gd<Node>) -> Option<Self> {
        match Some(node).filter(|node| node.is_inside_tree())?.try_cast() {
            Ok(node) => Some(Self::TwoD(node)),
            Err(node) => node.try_cast().ok().map(Self::ThreeD),
        }
    }

    pub fn space(&self) -> Space {
        match self {
            Self::TwoD(_) => Space::TwoD,
            Self::ThreeD(_) => Space::ThreeD,
        }
    }

    /// From global space, where ghosts are recorded, to the node's own.
    pub fn global_to_local(&self) -> Affine3A {
        let columns = match self {
            Self::TwoD(node) => {
                let Transform2D { a, b, origin } = node.get_global_transform();
                [
                    [a.x, a.y, 0.0],
                    [b.x, b.y, 0.0],
                    [0.0, 0.0, 1.0],
                    [origin.x, origin.y, 0.0],
                ]
            }
            Self::ThreeD(node) => {
                let Transform3D { basis, origin } = node.get_global_transform();
                [basis.col_a(), basis.col_b(), basis.col_c(), origin]
                    .map(|column| column.to_array())
            }
        };
        let global = Affine3A::from_cols_array_2d(&columns);
        // A node scaled to nothing has no inverse, and shows nothing anyway.
        if global.matrix3.determinant().is_normal() {
            global.inverse()
        } else {
            Affine3A::IDENTITY
        }
    }

    /// Shows a frame, or no ghost at all. It changes the game's nodes and resources, which may run
    /// scripts.
    pub fn show(&mut self, frame: Option<CrowdFrame>) {
        let Some(CrowdFrame {
            count,
            buffer,
            bounds,
            sprite,
        }) = frame
        else {
            if let Some(mut multimesh) = self.multimesh() {
                multimesh.set_visible_instance_count(0);
            }
            return;
        };
        let mut multimesh = self.prepare(count, sprite);
        let mesh_box = multimesh
            .get_mesh()
            .map(|mesh| mesh.get_aabb())
            .unwrap_or_default();
        // A ghost may be turned any way, so its mesh reaches as far as its furthest corner.
        let reach = mesh_box
            .position
            .abs()
            .coord_max(mesh_box.end().abs())
            .length();
        let corner = |corner: Vec3A| Vector3::from_array(corner.to_array());
        let origins = Aabb::new(corner(bounds.min), corner(bounds.max - bounds.min));
        // Without a box the renderer works one out from every instance, at more than our own cost.
        let all = origins.grow(reach * bounds.scale);
        RenderingServer::singleton().multimesh_set_custom_aabb(multimesh.get_rid(), all);
        multimesh.set_buffer(&buffer);
        multimesh.set_visible_instance_count(count);
        if let Self::TwoD(node) = self {
            // A canvas item is culled by the box that it had when it was last drawn.
            node.queue_redraw();
        }
    }

    /// What the user should change so that tints show, if anything. Only a standard 3D material is
    /// judged.
    pub fn tint_warning(&self) -> Option<&'static str> {
        let Self::ThreeD(node) = self else {
            return None;
        };
        let mesh = self
            .multimesh()?
            .get_mesh()
            .filter(|mesh| mesh.get_surface_count() > 0)?;
        let material = node
            .get_material_override()
            .or_else(|| mesh.surface_get_material(0))?;
        let material = material.try_cast::<godot::classes::BaseMaterial3D>().ok()?;
        (!material.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR)).then_some(
            "The ghosts' tints will not show. In the target's material, turn on Vertex Color > \
             Use as Albedo, and Transparency too for translucent ghosts.",
        )
    }

    fn multimesh(&self) -> Option<Gd<MultiMesh>> {
        match self {
            Self::TwoD(node) => node.get_multimesh(),
            Self::ThreeD(node) => node.get_multimesh(),
        }
    }

    /// The node's MultiMesh, laid out for a buffer of `count` ghosts. `sprite` is as in
    /// [`CrowdFrame`]. Its texture and rectangle, like the defaults, are applied only when the
    /// layout has to change.
    fn prepare(&mut self, count: i32, sprite: Option<(Gd<Texture2D>, Rect2)>) -> Gd<MultiMesh> {
        let format = match self {
            Self::TwoD(_) => TransformFormat::TRANSFORM_2D,
            Self::ThreeD(_) => TransformFormat::TRANSFORM_3D,
        };
        let mut multimesh = self.multimesh().unwrap_or_else(MultiMesh::new_gd);
        let fits = multimesh.get_instance_count() == count
            && multimesh.get_transform_format() == format
            && multimesh.is_using_colors()
            && multimesh.is_using_custom_data() == sprite.is_some();
        if !fits {
            // The engine changes the layout only of a MultiMesh that has no instances.
            multimesh.set_visible_instance_count(-1);
            multimesh.set_instance_count(0);
            multimesh.set_transform_format(format);
            multimesh.set_use_colors(true);
            multimesh.set_use_custom_data(sprite.is_some());
            multimesh.set_instance_count(count);
            // The quad shows the whole texture, and the shader narrows that to each ghost's frame.
            if let (Self::TwoD(node), Some((texture, rectangle))) = (&mut *self, sprite) {
                multimesh.set_mesh(&quad(rectangle, Rect2::new(Vector2::ZERO, Vector2::ONE)));
                node.set_texture(&texture);
                if node.get_material().is_none() {
                    node.set_material(&frame_material());
                }
            }
            self.add_defaults(&mut multimesh);
        }
        // Godot would slide each ghost across its teleports. The crowd samples between ticks itself.
        self.node()
            .set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        multimesh
    }

    /// Supplies whichever of MultiMesh, mesh and material the user left out.
    fn add_defaults(&mut self, multimesh: &mut Gd<MultiMesh>) {
        let mesh = multimesh.get_mesh().unwrap_or_else(|| match self {
            Self::TwoD(node) => {
                // The renderer is given an `AtlasTexture`'s whole sheet, so the quad's UVs have to
                // pick out the region.
                let plain = Rect2::new(Vector2::ZERO, Vector2::splat(PLAIN_SIDE));
                let (sheet, region) = node.get_texture().map_or((plain.size, plain), |texture| {
                    let (sheet, region) = atlas_region(&texture);
                    (sheet.get_size().coord_max(Vector2::ONE), region)
                });
                quad(
                    Rect2::new(-region.size / 2.0, region.size),
                    Rect2::new(region.position / sheet, region.size / sheet),
                )
            }
            Self::ThreeD(_) => capsule(),
        });
        multimesh.set_mesh(&mesh);
        match self {
            Self::TwoD(node) => node.set_multimesh(&*multimesh),
            Self::ThreeD(node) => {
                node.set_multimesh(&*multimesh);
                // A material of the game's own is left alone, and the editor warns if it shows no tint.
                let bare = (0..mesh.get_surface_count())
                    .all(|surface| mesh.surface_get_material(surface).is_none());
                if bare && node.get_material_override().is_none() {
                    node.set_material_override(&tinted_material());
                    node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
                }
            }
        }
    }
}
