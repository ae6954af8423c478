//! Finds out cheaply which nodes need reading.
//!
//! Most of a level stands still. Its samplers lie all over the memory, so only touching them would be
//! most of a sample's cost. The glances lie side by side instead, each with the few numbers that tell
//! whether its node is as it was.

use godot::classes::{CanvasItem, MeshInstance3D};
use godot::prelude::*;

use super::node_sampler::NodeSampler;
use crate::engine::gdext::glance::{GlancedNode, Placing};
use crate::engine::gdext::raw_object::RawCast;
use crate::kinds::{ReadTurn, SampleOutput, SamplerPace};
use crate::scene::ClassInfo;

/// What was last seen of the node in one slot. That of an empty slot sees nothing and wants nothing.
pub(super) struct NodeGlance {
    /// `None` for a node that is neither 2D nor 3D, and for all of a character, which is small.
    node: Option<GlancedNode>,
    /// Its local transform and its own visibility, as they were in the last sample.
    placing: Placing,
    /// A hash of its tints and materials, as they were when it was last looked at for a flash. See
    /// [`GlancedNode::look`].
    look: u64,
    /// Which turns the node's sampler needs even if nothing is seen.
    pace: SamplerPace,
}

/// Casts a node's id to the class that it is glanced at as. gdext's own casts would be a tenth of
/// the time that a clip takes to start.
pub(super) struct GlanceCasts {
    node_2d: RawCast<Node2D>,
    item: RawCast<CanvasItem>,
    mesh: RawCast<MeshInstance3D>,
    node_3d: RawCast<Node3D>,
}

impl GlanceCasts {
    pub(super) fn new() -> Self {
        Self {
            node_2d: RawCast::new(),
            item: RawCast::new(),
            mesh: RawCast::new(),
            node_3d: RawCast::new(),
        }
    }

    /// `None` for a node that is neither 2D nor 3D.
    pub(super) fn of(&self, id: InstanceId, class: &ClassInfo) -> Option<GlancedNode> {
        // A class comes before the one that it extends, so that the nearest is chosen.
        match () {
            () if class.is("Node2D") => self.node_2d.of(id).map(GlancedNode::Node2D),
            () if class.is("CanvasItem") => self.item.of(id).map(GlancedNode::Item),
            () if class.is("MeshInstance3D") => self.mesh.of(id).map(GlancedNode::Mesh),
            () if class.is("Node3D") => self.node_3d.of(id).map(GlancedNode::Node3D),
            () => None,
        }
    }
}

impl Default for NodeGlance {
    fn default() -> Self {
        Self {
            pace: SamplerPace::Idle,
            ..Self::new(None)
        }
    }
}

impl NodeGlance {
    /// For a node whose sampler has yet to be read.
    pub(super) fn new(node: Option<GlancedNode>) -> Self {
        Self {
            node,
            placing: node.and_then(GlancedNode::placing).unwrap_or_default(),
            look: node.map_or(0, GlancedNode::look),
            pace: SamplerPace::EverySample,
        }
    }

    /// Has the node's sampler read in the next sample, whatever is seen.
    pub(super) fn wake(&mut self) {
        self.pace = SamplerPace::EverySample;
    }

    /// Looks at the node, and reads it if a change or `turn` calls for that. `sampler` is called
    /// only then, so that the memory of an idle node's sampler is not touched.
    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        out: &mut SampleOutput,
        mut turn: ReadTurn,
        sampler: impl FnOnce() -> Option<&'a mut NodeSampler>,
    ) {
        let mut is_due = match self.pace {
            SamplerPace::Idle => turn >= ReadTurn::Common,
            SamplerPace::EveryFlash => turn >= ReadTurn::Flashing,
            SamplerPace::EverySample => true,
        };
        if let Some(node) = self.node
            && let Some(placing) = node.placing()
        {
            if placing != self.placing {
                // Games set a node up while it is hidden, and then show it.
                if placing.is_visible() != self.placing.is_visible() {
                    turn = ReadTurn::Everything;
                }
                (self.placing, is_due) = (placing, true);
            }
            if turn >= ReadTurn::Flashing
                && std::mem::replace(&mut self.look, node.look()) != self.look
            {
                (turn, is_due) = (turn.max(ReadTurn::Common), true);
            }
        }
        if is_due {
            self.pace = sampler().map_or(SamplerPace::Idle, |sampler| {
                // The glance has looked for this node's flashes and seen none, or the turn would be
                // `Common` by now.
                if turn == ReadTurn::Flashing && !sampler.looks_for_flashes() {
                    turn = ReadTurn::Changing;
                }
                sampler.read(out, turn);
                sampler.pace()
            });
        }
    }
}
