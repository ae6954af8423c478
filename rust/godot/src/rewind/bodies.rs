//! Making the physics agree with bodies that have been put back.
//!
//! A tick is recorded before its physics step. What the step then does depends on forces and on cached
//! contacts, which cannot be read. So its result, which was seen as the next tick began, is put back too.

use godot::classes::PhysicsServer2D;
use godot::classes::physics_server_2d::{BodyMode, BodyState};
use godot::prelude::*;

use super::context::Moment;
use super::motion::{Body, Motion, MotionShape, TRANSFORM, VELOCITIES};
use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::optional_parts;

/// The server's states for the [`VELOCITIES`]. Both servers number their states and modes alike.
const VELOCITY_STATES: [BodyState; 2] = [BodyState::LINEAR_VELOCITY, BodyState::ANGULAR_VELOCITY];
/// What a character's row says of which surfaces it touches.
const CONTACT_FLAGS: [&str; 3] = ["on_floor", "on_wall", "on_ceiling"];

/// A body's node, and its half in the physics server.
struct ServerBody {
    node: Gd<Object>,
    /// The 2D or the 3D server. It is called by name, so that one piece of code serves both.
    server: Gd<Object>,
    rid: Variant,
}

impl ServerBody {
    /// `None` if the node has been freed, or the engine lacks its server.
    fn find(shape: &MotionShape, id: InstanceId) -> Option<Self> {
        let mut node = Gd::<Object>::try_from_instance_id(id).ok()?;
        let server = if shape.is_2d {
            PhysicsServer2D::singleton().upcast()
        } else {
            optional_parts::server("PhysicsServer3D")?
        };
        let rid = node.call("get_rid", &[]);
        Some(Self { node, server, rid })
    }

    fn get(&mut self, state: BodyState) -> Variant {
        self.server
            .call("body_get_state", vslice![self.rid, state.ord()])
    }

    fn set(&mut self, state: BodyState, value: &Variant) {
        self.server
            .call("body_set_state", vslice![self.rid, state.ord(), *value]);
    }

    /// Sets a state only if it differs, since the server rounds a transform that it is given.
    fn correct(&mut self, state: BodyState, value: &Variant) {
        if self.get(state) != *value {
            self.set(state, value);
        }
    }

    /// The server takes a kinematic body to its place in the next step, at whatever speed that needs,
    /// and flings what stands on it. A static one is there at once.
    fn teleport(&mut self, transform: &Variant) {
        if self.get(BodyState::TRANSFORM) != *transform {
            let mode = self.server.call("body_get_mode", vslice![self.rid]);
            for mode in [BodyMode::STATIC.ord().to_variant(), mode] {
                self.server.call("body_set_mode", vslice![self.rid, mode]);
                self.set(BodyState::TRANSFORM, transform);
            }
        }
        self.set(BodyState::TRANSFORM, transform);
    }

    /// Where the node would be in the world if it had the transform `local`.
    fn to_global(&self, local: &Variant) -> Variant {
        let parent = self.node.clone().cast::<Node>().get_parent();
        let outer = parent
            .map(|it| it.get("global_transform"))
            .unwrap_or_default();
        if self.node.get("top_level").booleanize() || outer.get_type() != local.get_type() {
            return local.clone();
        }
        outer
            .evaluate(local, VariantOperator::MULTIPLY)
            .unwrap_or_default()
    }
}

/// Writes the server's [`VELOCITIES`] as a row has the node's.
pub(super) fn read_server_velocities(shape: &MotionShape, id: InstanceId, words: &mut [u32]) {
    let Some(mut body) = ServerBody::find(shape, id) else {
        return;
    };
    let reals = VELOCITY_STATES.into_iter().flat_map(|state| {
        let value = body.get(state);
        match value.get_type() {
            VariantType::VECTOR2 => value.to::<Vector2>().to_array().to_vec(),
            VariantType::VECTOR3 => value.to::<Vector3>().to_array().to_vec(),
            _ => vec![value.try_to().unwrap_or(0.0)],
        }
    });
    for (word, real) in words.iter_mut().zip(reals) {
        *word = real.to_bits();
    }
}

/// Has `place` set a node's transform. An animatable body would hand that to the server, and undo it.
pub(super) fn set_pose(shape: &MotionShape, id: InstanceId, place: impl FnOnce(&mut Gd<Object>)) {
    let Ok(mut node) = Gd::<Object>::try_from_instance_id(id) else {
        return;
    };
    let follows_server = shape.body == Body::Animatable
        && node
            .call("is_local_transform_notification_enabled", &[])
            .booleanize();
    if follows_server {
        node.call("set_notify_local_transform", vslice![false]);
    }
    place(&mut node);
    if follows_server && node.is_instance_valid() {
        node.call("set_notify_local_transform", vslice![true]);
    }
}

/// Moves a node while time runs backwards.
pub(super) fn set_transform(shape: &MotionShape, id: InstanceId, transform: &Variant) {
    set_pose(shape, id, |node| node.set(TRANSFORM, transform));
    if shape.body == Body::Animatable
        && let Some(mut body) = ServerBody::find(shape, id)
    {
        // Or the server would put it back where it last had it.
        body.teleport(&body.to_global(transform));
    }
}

/// Restores a body whose node has its pose, as have all above it.
pub(super) fn restore_body(motion: &Motion, id: InstanceId) {
    let (shape, row) = (&*motion.shape, motion.latest());
    if shape.body == Body::None {
        return;
    }
    let Some(mut body) = ServerBody::find(shape, id) else {
        return;
    };
    let transform = body.node.get("global_transform");
    match shape.body {
        Body::Character | Body::Animatable => body.teleport(&transform),
        _ if body.node.get("freeze").booleanize() => body.teleport(&transform),
        _ => {
            body.set(BodyState::TRANSFORM, &transform);
            for (name, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
                body.node.set(name, &shape.value(row, name));
                body.set(state, &shape.server_velocity(row, name));
            }
            body.node.set("sleeping", &shape.value(row, "sleeping"));
        }
    }
}

/// Gives the server what came of the step after the latest tick. An animatable body is only aimed
/// there if that step is still to come, so that it carries its riders.
pub(super) fn restore_step(motion: &Motion, id: InstanceId, moment: Moment) {
    let shape = &*motion.shape;
    let stepped = shape.at_tick_start(motion.next());
    if *stepped == motion.latest()[..stepped.len()] {
        return;
    }
    let Some(mut body) = ServerBody::find(shape, id) else {
        return;
    };
    let transform = body.to_global(&shape.value(&stepped, TRANSFORM));
    match (shape.body, moment) {
        (Body::Animatable, Moment::BeforeStep) => body.set(BodyState::TRANSFORM, &transform),
        (Body::Animatable, Moment::AfterStep) => body.teleport(&transform),
        (_, Moment::BeforeStep) => {}
        (_, Moment::AfterStep) => {
            body.correct(BodyState::TRANSFORM, &transform);
            for (name, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
                body.correct(state, &shape.value(&stepped, name));
            }
        }
    }
}

/// Whether the game has left a body as it was restored.
pub(super) fn is_untouched(motion: &Motion, node: &ClassedObject) -> bool {
    let width = motion.shape.stepped_width();
    let present = motion.shape.read_all(node);
    present.is_some_and(|present| present[..width] == motion.latest()[..width])
}

/// As the first tick after a rewind begins, makes a body what it was when that tick first began.
pub(super) fn restore_tick_start(motion: &Motion, node: &ClassedObject) {
    let shape = &*motion.shape;
    let stepped = shape.at_tick_start(motion.next());
    let Some(present) = shape.read_all(node) else {
        return;
    };
    if present[..stepped.len()] == *stepped {
        return;
    }
    let transform = shape.value(&stepped, TRANSFORM);
    set_pose(shape, node.id(), |node| node.set(TRANSFORM, &transform));
    if shape.body == Body::Animatable {
        return;
    }
    let Some(mut body) = ServerBody::find(shape, node.id()) else {
        return;
    };
    body.node.call("force_update_transform", &[]);
    for (name, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
        // Wheels have pushed a vehicle since its node was told its speed.
        let pushed = body
            .get(state)
            .evaluate(&body.node.get(name), VariantOperator::SUBTRACT);
        let wanted = shape.value(&stepped, name);
        body.node.set(name, &wanted);
        if shape.body == Body::PushedRigid
            && let Some(sum) = pushed.and_then(|it| wanted.evaluate(&it, VariantOperator::ADD))
        {
            body.set(state, &sum);
        }
    }
}

/// Restores a character's velocity and what it touches, once all other bodies are in their places.
///
/// `is_on_floor()` and the like have no setters. So the character is moved a little into what it
/// touched, and then put back.
pub(super) fn restore_character(motion: &mut Motion, node: &ClassedObject) {
    let (shape, row) = (motion.shape.clone(), motion.latest().to_vec());
    let (Some(present), Some(mut body)) =
        (shape.read_all(node), ServerBody::find(&shape, node.id()))
    else {
        return;
    };
    let differs = |name: &str| shape.words(&present, name) != shape.words(&row, name);
    let [on_floor, on_wall, on_ceiling] = CONTACT_FLAGS.map(|flag| shape.words(&row, flag) != [0]);
    let has_other_contacts = CONTACT_FLAGS.into_iter().any(differs)
        || (on_floor && differs("floor_normal"))
        || (on_wall && differs("wall_normal"))
        || ((on_floor || on_wall) && differs("platform_velocity"));
    if has_other_contacts {
        // A move that can collide with nothing clears the contacts that it has.
        let mask = body.node.get("collision_mask");
        body.node.set("collision_mask", &0.to_variant());
        slide(&mut body.node, &shape, Vector3::ZERO);
        body.node.set("collision_mask", &mask);
        motion.restore_pose(node);
        let mut direction = Vector3::ZERO;
        if on_floor {
            direction -= widened(&shape.value(&row, "floor_normal"));
        }
        if on_wall {
            direction -= widened(&shape.value(&row, "wall_normal"));
        }
        if on_ceiling {
            direction += widened(&body.node.get("up_direction"));
        }
        if on_floor || on_wall || on_ceiling {
            slide(&mut body.node, &shape, direction);
            motion.restore_pose(node);
        }
        if on_floor {
            body.node.call("apply_floor_snap", &[]);
            motion.restore_pose(node);
        }
    }
    if has_other_contacts || differs("velocity") {
        body.node.set("velocity", &shape.value(&row, "velocity"));
    }
}

/// Has a character move a few of its safe margins along `direction`.
fn slide(character: &mut Gd<Object>, shape: &MotionShape, direction: Vector3) {
    const MARGINS: f32 = 12.0;
    let node = character.clone().cast::<Node>();
    let delta = if godot::classes::Engine::singleton().is_in_physics_frame() {
        node.get_physics_process_delta_time()
    } else {
        node.get_process_delta_time()
    };
    let margin = character.get("safe_margin").try_to().unwrap_or(0.0);
    let velocity = direction * MARGINS * margin / (delta as f32).max(f32::EPSILON);
    let velocity = if shape.is_2d {
        Vector2::new(velocity.x, velocity.y).to_variant()
    } else {
        velocity.to_variant()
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
