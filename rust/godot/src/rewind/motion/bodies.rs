//! Making the physics agree with bodies that have been put back.
//!
//! A tick is recorded before its physics step. What the step then does depends on forces and on cached
//! contacts, which cannot be read. So its result, which was seen as the next tick began, is put back too.
//!
//! A body has two halves, the node and the server's, and each overwrites the other at its own time.
//! So these are called in turn:
//!
//! | When | Method | Gives |
//! |---|---|---|
//! | As the rewind ends | `restore_body` | The server the state at the tick's end |
//! | Then, or once the step is over | `restore_step` | The server the result of the step |
//! | As the next tick begins | `restore_tick_start` | The node the result of the step |

use godot::classes::physics_server_2d::BodyState;
use godot::prelude::*;

use super::Motion;
use super::layout::{Body, MOST_WORDS, MotionLayout, Quantity, VELOCITIES};
use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::gdext::raw_object::RawObject;
use crate::rewind::context::Phase;

/// The server's states for the [`VELOCITIES`], in the same order. The 2D names serve in 3D too.
const VELOCITY_STATES: [BodyState; 2] = [BodyState::LINEAR_VELOCITY, BodyState::ANGULAR_VELOCITY];

/// Fills `words` with the server's [`VELOCITIES`], laid out as a row has the node's. It leaves them
/// as they are if the node has been freed.
pub(super) fn read_server_velocities(
    layout: &MotionLayout,
    node: &ClassedObject,
    words: &mut [u32],
) {
    let Some(body) = layout.server_body(node) else {
        return;
    };
    let reals = VELOCITY_STATES.into_iter().flat_map(|state| {
        let value = body.get(state);
        match value.get_type() {
            VariantType::VECTOR2 => value.to::<Vector2>().to_array().to_vec(),
            VariantType::VECTOR3 => value.to::<Vector3>().to_array().to_vec(),
            // In 2D the angular velocity is one number.
            _ => vec![value.try_to().unwrap_or(0.0)],
        }
    });
    for (word, real) in words.iter_mut().zip(reals) {
        *word = real.to_bits();
    }
}

/// Runs `place`, which sets the node's transform, in such a way that the transform stays.
///
/// An animatable body that is synced to the physics hands a new transform to the server, and then
/// goes back to its old one until the next step. It learns of the change by a notification, which
/// is therefore switched off meanwhile.
pub(super) fn set_pose(layout: &MotionLayout, node: &ClassedObject, place: impl FnOnce()) {
    if layout.body == Body::Animatable
        && let Ok(mut node) = Gd::<Object>::try_from_instance_id(node.id())
        && node
            .call("is_local_transform_notification_enabled", &[])
            .booleanize()
    {
        node.call("set_notify_local_transform", vslice![false]);
        place();
        if node.is_instance_valid() {
            node.call("set_notify_local_transform", vslice![true]);
        }
    } else {
        place();
    }
}

/// Moves a node while time runs backwards.
pub(super) fn set_transform(layout: &MotionLayout, node: &ClassedObject, transform: &Variant) {
    set_pose(layout, node, || {
        layout.set_to(node, Quantity::Transform, transform)
    });
    if layout.body == Body::Animatable
        && let Some(body) = layout.server_body(node)
    {
        // The server would otherwise put the node back where it last had it.
        body.teleport(&to_global(layout, node, transform));
    }
}

/// Where the node would be in the world if it had the transform `local`.
fn to_global(layout: &MotionLayout, node: &ClassedObject, local: &Variant) -> Variant {
    let get = |id, name| RawObject::from_id(id).get(name).unwrap_or_default();
    let parent = layout
        .calls
        .get_parent
        .call(node, &[])
        .object_id_unchecked();
    let outer = parent
        .map(|id| get(id, &layout.names.global_transform))
        .unwrap_or_default();
    // A parent that has no transform of this dimension does not move its children.
    if outer.get_type() != local.get_type() || get(node.id(), &layout.names.top_level).booleanize()
    {
        return local.clone();
    }
    outer
        .evaluate(local, VariantOperator::MULTIPLY)
        .unwrap_or_default()
}

impl Motion {
    /// Gives the server the latest row of a body or an area. The node and all above it must have
    /// their poses already, since the server takes the global transform.
    pub fn restore_body(&self, node: &ClassedObject) {
        let (layout, row) = (&*self.layout, self.latest());
        let Some(body) = layout.server_body(node) else {
            return;
        };
        if !layout.calls.is_inside_tree.call(node, &[]).booleanize() {
            return;
        }
        // The node would tell the server by itself, but only later, and over what is set here.
        layout.calls.force_update_transform.call(node, &[]);
        if layout.body == Body::None {
            return;
        }
        let transform = layout.calls.get_global_transform.call(node, &[]);
        if matches!(layout.body, Body::Character | Body::Animatable) {
            return body.teleport(&transform);
        }
        // A frozen body may be a kinematic one, which would move there only in the next step.
        if layout.flag(row, Quantity::Frozen) {
            body.teleport(&transform);
        } else {
            body.set(BodyState::TRANSFORM, &transform);
        }
        for (velocity, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
            layout.set(node, velocity, row);
            if layout.body == Body::PushedRigid {
                body.set(state, &layout.server_velocity(row, velocity));
            }
        }
        // This comes last, since setting a transform or a velocity wakes the body.
        layout.set(node, Quantity::Sleeping, row);
    }

    /// Gives the server the result that the step after the latest tick had the first time.
    ///
    /// If that step is still to come, only an animatable body is dealt with: it is aimed at the
    /// result, so that the step moves it there and it carries its riders. A rigid body is left to
    /// the step, and is corrected afterwards by a call with [`Phase::AfterStep`].
    pub fn restore_step(&self, node: &ClassedObject, phase: Phase) {
        let layout = &*self.layout;
        if layout.body != Body::Animatable && phase == Phase::BeforeStep {
            return;
        }
        let stepped = layout.at_tick_start(self.next());
        if *stepped == self.latest()[..stepped.len()] {
            return;
        }
        let Some(body) = layout.server_body(node) else {
            return;
        };
        let transform = to_global(layout, node, &layout.value(&stepped, Quantity::Transform));
        match (layout.body, phase) {
            (Body::Animatable, Phase::BeforeStep) => body.set(BodyState::TRANSFORM, &transform),
            (Body::Animatable, Phase::AfterStep) => body.teleport(&transform),
            _ => {
                body.correct(BodyState::TRANSFORM, &transform);
                for (velocity, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
                    body.correct(state, &layout.value(&stepped, velocity));
                }
            }
        }
    }

    /// Whether the node still has the latest row's transform and velocities, which means that
    /// neither the game nor a step has changed it since it was restored.
    pub fn is_untouched(&self, node: &ClassedObject) -> bool {
        self.has_stepped_words(node, self.latest())
    }

    /// As the first tick after a rewind begins, makes a body what it was when that tick first began.
    pub fn restore_tick_start(&self, node: &ClassedObject) {
        let layout = &*self.layout;
        let stepped = layout.at_tick_start(self.next());
        if self.has_stepped_words(node, &stepped) {
            return;
        }
        set_pose(layout, node, || {
            layout.set(node, Quantity::Transform, &stepped)
        });
        if layout.body == Body::Animatable {
            return;
        }
        let (Some(body), Some(present)) = (layout.server_body(node), layout.read_all(node)) else {
            return;
        };
        if layout.calls.is_inside_tree.call(node, &[]).booleanize() {
            layout.calls.force_update_transform.call(node, &[]);
        }
        for (velocity, state) in VELOCITIES.into_iter().zip(VELOCITY_STATES) {
            // Wheels or `_integrate_forces` have pushed the body since its node was told its speed.
            // Setting the node's velocity overwrites the server's, so that push is added again.
            let told = layout.value(&present, velocity);
            let pushed = body.get(state).evaluate(&told, VariantOperator::SUBTRACT);
            let wanted = layout.value(&stepped, velocity);
            layout.set_to(node, velocity, &wanted);
            if layout.body == Body::PushedRigid
                && let Some(sum) = pushed.and_then(|it| wanted.evaluate(&it, VariantOperator::ADD))
            {
                body.set(state, &sum);
            }
        }
    }

    /// Whether the node has what `row` begins with, in all that a step changes.
    fn has_stepped_words(&self, node: &ClassedObject, row: &[u32]) -> bool {
        let (stepped, mut present) = (&self.layout.stepped, [0; MOST_WORDS]);
        let words = stepped.words.clone();
        self.layout.read(node, stepped, &mut present) && present[words.clone()] == row[words]
    }
}
