//! Puts the puppet's root where the run says.
//!
//! This is all the work of a ghost that only moves, so it makes one direct call in a step where it can.
//! A run's pose is global. A cut is a teleport in it, across which the engine must not interpolate.

use ghost_core::ghost::{Curve, CurveCursor, Ghost};
use godot::classes::CanvasItem;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::Puppet;
use crate::kinds::pose::PosedNode;

/// How much of the root's pose is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RootUpdate {
    /// What differs from the last pose.
    Changes,
    /// All of it, as after a jump or when an animation may have moved the root.
    Whole,
}

/// Plays the run's position, rotation and scale, and sets only what has changed.
pub(super) struct RootPose {
    /// Only its id is kept, so a call on a root that has been freed does nothing.
    root: PosedNode,
    /// A copy has no parent that moves, so its local pose is its global one, and cheaper to set.
    is_copy: bool,
    /// Whether it is the copy of a level, which mostly stands still and is slow to move.
    is_level: bool,
    /// Whether the root is notified at once of a change to its local transform, which may run its
    /// script. It is read only when the run is matched to the puppet.
    notifies_script: bool,
    /// The node in whose space the run was recorded, or `None` for the world's.
    pub(super) reference: Option<Spatial>,
    /// Whether the rotation or the scale ever changes. If not, they are read only after a jump.
    turns: bool,
    /// A range of ticks around `tick`, without its end, that is known to have no cut. It is empty
    /// before the first pose.
    uncut: (u32, u32),
    /// The tick of the last pose, which may lie between two whole ones.
    tick: f64,
    /// Where the position, the rotation and the scale were last read.
    cursors: [CurveCursor; 3],
    /// The last position, with z at 0 in 2D. It is infinite until the first pose, so that that
    /// counts as a move.
    position: Vector3,
    /// The last rotation: a quaternion, or in 2D the angle in radians followed by unused numbers.
    rotation: [f64; 4],
    /// The last scale, or the puppet's own in a run that has none.
    scale: Vector3,
}

impl RootPose {
    /// The puppet's root must be alive.
    pub(super) fn new(ghost: &Ghost, puppet: &Puppet) -> Self {
        let moves = |curve: Option<&Curve>| curve.is_some_and(|curve| !curve.is_constant());
        Self {
            root: PosedNode::of(&puppet.root),
            is_copy: puppet.is_copy(),
            is_level: puppet.target.is_clip(),
            notifies_script: match &puppet.root {
                Spatial::TwoD(node) => node.is_local_transform_notification_enabled(),
                Spatial::ThreeD(node) => node.is_local_transform_notification_enabled(),
            },
            reference: None,
            turns: moves(ghost.rotation()) || moves(ghost.scale()),
            uncut: (0, 0),
            tick: 0.0,
            cursors: Default::default(),
            position: Vector3::INF,
            rotation: [0.0, 0.0, 0.0, 1.0],
            scale: puppet.plain_scale,
        }
    }

    /// Whether the root is alive and can be moved without a script hearing of it at once.
    #[inline]
    pub(super) fn runs_no_script(&self) -> bool {
        !self.notifies_script
            && match self.root {
                PosedNode::TwoD(node) => node.is_alive(),
                PosedNode::ThreeD(node) => node.is_alive(),
            }
    }

    /// Whether `tick` is known to be reached from the last one without a cut.
    #[inline]
    pub(super) fn is_smooth(&self, tick: f64) -> bool {
        (self.uncut.0..self.uncut.1).contains(&(tick as u32))
    }

    /// Poses the root at `tick`. Returns whether a cut was passed, after which the caller has to
    /// reset physics interpolation.
    #[inline]
    pub(super) fn pose(&mut self, ghost: &Ghost, tick: f64, update: RootUpdate) -> bool {
        let is_whole = update == RootUpdate::Whole;
        let last = std::mem::replace(&mut self.tick, tick);
        let was_cut = !self.is_smooth(tick) && self.look_for_cuts(ghost.position(), last, tick);
        let position = vector(ghost.position().sample_with(&mut self.cursors[0], tick));
        let moved = std::mem::replace(&mut self.position, position) != position;
        let turned = (self.turns || is_whole) && self.turn(ghost, tick);
        // The reference may have moved even if the ghost has not.
        if turned || is_whole || self.reference.is_some() {
            self.set_all();
        } else if moved {
            match self.root {
                _ if self.is_copy => self.root.set_position(position),
                PosedNode::TwoD(node) => _ = node.set_global_position(&vector_2d(position)),
                PosedNode::ThreeD(node) if is_in_tree(node) => {
                    node.set_global_position(&position);
                }
                PosedNode::ThreeD(_) => {}
            }
        }
        was_cut
    }

    /// Poses the root again within its reference, which may have moved.
    pub(super) fn follow_reference(&mut self) {
        if self.reference.is_some() && self.position.is_finite() {
            self.set_all();
        }
    }

    /// Returns whether there is a cut between `last` and `tick`, and finds `uncut` anew.
    fn look_for_cuts(&mut self, position: &Curve, last: f64, tick: f64) -> bool {
        /// How many ticks either way are searched, so that the steps within them need no search.
        const REACH: u32 = 256;
        let whole = tick as u32;
        let (from, to) = (whole.saturating_sub(REACH), whole.saturating_add(REACH));
        // With a cut on one side, nothing there is known, and each step towards it searches again.
        let end = |other: u32| {
            if position.has_cut_between(tick, other.into()) {
                whole
            } else {
                other
            }
        };
        self.uncut = (end(from), end(to).saturating_add(1));
        position.has_cut_between(last, tick)
    }

    /// Reads the rotation and the scale at `tick`, and returns whether either changed. Nothing is
    /// set yet.
    fn turn(&mut self, ghost: &Ghost, tick: f64) -> bool {
        let before = (self.rotation, self.scale);
        if let Some(curve) = ghost.rotation() {
            self.rotation = curve.sample_with(&mut self.cursors[1], tick);
        }
        if let Some(curve) = ghost.scale() {
            self.scale = vector(curve.sample_with(&mut self.cursors[2], tick));
        }
        before != (self.rotation, self.scale)
    }

    /// Sets the whole transform, within the reference if there is one.
    fn set_all(&mut self) {
        let [x, y, z, w] = self.rotation.map(|part| part as f32);
        let reference = self
            .reference
            .as_ref()
            .filter(|outer| outer.is_alive() && outer.is_inside_tree());
        match self.root {
            // A transform would show a mirror as half a turn and a negative y scale.
            PosedNode::TwoD(node) if self.is_copy && self.scale.x <= 0.0 && reference.is_none() => {
                node.set_position(&vector_2d(self.position));
                node.set_rotation(&x.into());
                node.set_scale(&vector_2d(self.scale));
            }
            PosedNode::TwoD(node) => {
                let outer = match reference {
                    Some(Spatial::TwoD(outer)) => outer.get_global_transform(),
                    _ => Transform2D::IDENTITY,
                };
                let (scale, position) = (vector_2d(self.scale), vector_2d(self.position));
                let own = Transform2D::from_angle_scale_skew_origin(x, scale, 0.0, position);
                // Even the transform that it has would be passed on to every node and tile below it.
                let is_there = self.is_level
                    && node.upcast::<CanvasItem>().get_transform() == Some(outer * own);
                if !is_there {
                    node.set_global_transform(&(outer * own));
                }
            }
            PosedNode::ThreeD(node) => {
                // A blend of two rotations is a little short, and would shrink the ghost.
                let turn = glam::Mat3::from_quat(glam::Quat::from_xyzw(x, y, z, w).normalize());
                let [a, b, c] = turn.to_cols_array_2d().map(Vector3::from_array);
                let outer = match reference {
                    Some(Spatial::ThreeD(outer)) => outer.get_global_transform(),
                    _ => Transform3D::IDENTITY,
                };
                let transform = outer
                    * Transform3D::from_cols(
                        a * self.scale.x,
                        b * self.scale.y,
                        c * self.scale.z,
                        self.position,
                    );
                if self.is_copy {
                    if !self.is_level || node.get_transform() != Some(transform) {
                        node.set_transform(&transform);
                    }
                } else if is_in_tree(node) {
                    node.set_global_transform(&transform);
                }
            }
        }
    }
}

/// A 3D node has no global pose outside the tree, and the engine would log an error.
fn is_in_tree(node: RawObject<Node3D>) -> bool {
    node.upcast::<Node>().is_inside_tree() == Some(true)
}

#[inline]
fn vector([x, y, z, _]: [f64; 4]) -> Vector3 {
    Vector3::new(x as f32, y as f32, z as f32)
}

#[inline]
fn vector_2d(vector: Vector3) -> Vector2 {
    Vector2::new(vector.x, vector.y)
}
