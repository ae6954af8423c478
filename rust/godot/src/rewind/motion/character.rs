//! Giving a character body back its velocity, and what it touched.
//!
//! `is_on_floor()` and the like have no setters. So the character is moved a little into what it
//! touched, and then put back. That also tells it which body it stands on.

use godot::classes::Engine;
use godot::prelude::*;

use super::Motion;
use super::layout::{Quantity, Space};
use crate::engine::gdext::character_normals::Normal;
use crate::engine::gdext::getter_list::ClassedObject;

/// What a character's row says of which surfaces it touches.
const CONTACT_FLAGS: [Quantity; 3] = [Quantity::OnFloor, Quantity::OnWall, Quantity::OnCeiling];

impl Motion {
    /// Restores a character, once it and all other bodies are in their places.
    pub fn restore_character(&mut self, node: &ClassedObject) {
        let layout = self.layout.clone();
        let Some(present) = layout.read_all(node) else {
            return;
        };
        let row = self.latest();
        let differs = |it: Quantity| layout.words(&present, it) != layout.words(row, it);
        let [on_floor, on_wall, _] = CONTACT_FLAGS.map(|flag| layout.flag(row, flag));
        if CONTACT_FLAGS.into_iter().any(differs)
            || (on_floor && differs(Quantity::FloorNormal))
            || (on_wall && differs(Quantity::WallNormal))
            || ((on_floor || on_wall) && differs(Quantity::PlatformVelocity))
        {
            self.touch_again(node);
        }
        // Touching again gives the normals back only roughly, so the exact ones are written over
        // them.
        let row = self.latest();
        if let Some(normals) = &layout.normals
            && (on_floor || on_wall)
        {
            normals.set(
                node,
                Normal::Floor,
                layout.words(row, Quantity::FloorNormal),
            );
            normals.set(node, Normal::Wall, layout.words(row, Quantity::WallNormal));
        }
        // This comes last, since touching again has overwritten the velocity.
        layout.set(node, Quantity::Velocity, row);
    }

    /// Makes the character touch what the latest row says, and nothing else.
    fn touch_again(&mut self, node: &ClassedObject) {
        let Ok(body) = &mut Gd::<Object>::try_from_instance_id(node.id()) else {
            return;
        };
        let (layout, row) = (self.layout.clone(), self.latest().to_vec());
        let [on_floor, on_wall, on_ceiling] = CONTACT_FLAGS.map(|flag| layout.flag(&row, flag));
        // A move that can collide with nothing clears the contacts that it has.
        let mask = body.get("collision_mask");
        body.set("collision_mask", &0.to_variant());
        slide(body, layout.space, Vector3::ZERO);
        body.set("collision_mask", &mask);
        self.restore_pose(node);
        // A normal points out of its surface. A ceiling's is not kept, and is taken to point down.
        let mut direction = Vector3::ZERO;
        if on_floor {
            direction -= widened(&layout.value(&row, Quantity::FloorNormal));
        }
        if on_wall {
            direction -= widened(&layout.value(&row, Quantity::WallNormal));
        }
        if on_ceiling {
            direction += widened(&body.get("up_direction"));
        }
        if on_floor || on_wall || on_ceiling {
            slide(body, layout.space, direction);
            self.restore_pose(node);
        }
        // It may have been held to a slope by snapping alone.
        if on_floor {
            body.call("apply_floor_snap", &[]);
            self.restore_pose(node);
        }
    }
}

/// Has a character move a few of its safe margins along `direction`.
fn slide(character: &mut Gd<Object>, space: Space, direction: Vector3) {
    /// How far it moves, in safe margins.
    const MARGINS: f32 = 12.0;
    let node = character.clone().cast::<Node>();
    // `move_and_slide()` picks its delta in the same way, and multiplies the velocity by it.
    let delta = if Engine::singleton().is_in_physics_frame() {
        node.get_physics_process_delta_time()
    } else {
        node.get_process_delta_time()
    };
    let margin = character.get("safe_margin").try_to().unwrap_or(0.0);
    let velocity = direction * MARGINS * margin / (delta as f32).max(f32::EPSILON);
    let velocity = match space {
        Space::Flat => Vector2::new(velocity.x, velocity.y).to_variant(),
        Space::Solid => velocity.to_variant(),
    };
    character.set("velocity", &velocity);
    character.call("move_and_slide", &[]);
}

/// A 2D or a 3D vector as a 3D one.
fn widened(vector: &Variant) -> Vector3 {
    match vector.try_to::<Vector2>() {
        Ok(flat) => Vector3::new(flat.x, flat.y, 0.0),
        Err(_) => vector.try_to().unwrap_or_default(),
    }
}
