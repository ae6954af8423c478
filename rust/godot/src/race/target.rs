//! Reading the recorder's target.

use ghost_core::ghost::{Pose, Space};
use glam::{DQuat, DVec3};

use crate::engine::spatial::{PoseReader, Spatial};

/// The recorder's target as it is now.
pub(super) struct RaceTarget {
    pub id: u64,
    pub space: Space,
    /// Its position is NaN if any part of the transform is not finite.
    pub pose: Pose,
    /// To give to the next reading.
    pub angle: PoseReader,
}

impl RaceTarget {
    /// `None` if the node is outside the tree.
    pub fn read(node: &Spatial, mut angle: PoseReader) -> Option<Self> {
        if !node.is_inside_tree() {
            return None;
        }
        let pose = angle.read(node).unwrap_or(Pose {
            position: DVec3::NAN,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
        });
        Some(Self {
            id: node.node().instance_id().to_i64() as u64,
            space: node.space(),
            pose,
            angle,
        })
    }
}
