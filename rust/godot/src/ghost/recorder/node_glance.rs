//! Finds out cheaply which nodes need reading.
//!
//! Most of a level stands still. Its samplers lie all over the memory, so only touching them would be
//! most of a sample's cost. The glances lie side by side instead, each with the few numbers that tell
//! whether its node is as it was. Of a node that nothing has called, only what the engine may change by
//! itself is looked at.

use std::mem::replace;

use godot::classes::{CanvasItem, MeshInstance3D};
use godot::prelude::*;

use super::node_calls::{ClassNumber, NodeCalls};
use super::node_sampler::NodeSampler;
use crate::engine::gdext::glance::{GlancedNode, TransformBits};
use crate::engine::gdext::raw_object::RawCast;
use crate::kinds::{ReadTurn, SampleOutput, SamplerPace};
use crate::scene::ClassInfo;

/// What was last seen of the node in one slot. That of an empty slot sees nothing and wants nothing.
pub(super) struct NodeGlance {
    /// `None` for a node that is neither 2D nor 3D, and for all of a character, which is small.
    node: Option<GlancedNode>,
    class: ClassNumber,
    /// Its local transform and its own visibility, as they were in the last sample.
    transform: TransformBits,
    is_visible: bool,
    /// [`GlancedNode::look`] and [`GlancedNode::surfaces`], as they were when it was last looked at
    /// for a flash.
    look: u64,
    surfaces: u64,
    /// The least turn that it has not had since it was last called, of `Flashing` and `Common`.
    unread: Option<ReadTurn>,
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
            ..Self::new(None, ClassNumber::default())
        }
    }
}

impl NodeGlance {
    /// For a node whose sampler has yet to be read.
    pub(super) fn new(node: Option<GlancedNode>, class: ClassNumber) -> Self {
        Self {
            node,
            class,
            transform: node.and_then(GlancedNode::transform).unwrap_or_default(),
            is_visible: node.and_then(GlancedNode::is_visible).unwrap_or_default(),
            surfaces: node.map_or(0, GlancedNode::surfaces),
            unread: Some(ReadTurn::Flashing),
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
        calls: &NodeCalls,
        sampler: impl FnOnce() -> Option<&'a mut NodeSampler>,
    ) {
        let mut has_changed = false;
        if let Some(node) = self.node {
            (turn, has_changed) = self.look_at(node, turn, calls);
        }
        let is_due = has_changed
            || match self.pace {
                SamplerPace::Idle => turn >= ReadTurn::Common,
                SamplerPace::EveryFlash => turn >= ReadTurn::Flashing,
                SamplerPace::EverySample => true,
            };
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

    /// Returns the turn that the node is to get in place of `turn`, and whether a change was seen.
    #[inline]
    fn look_at(
        &mut self,
        node: GlancedNode,
        mut turn: ReadTurn,
        calls: &NodeCalls,
    ) -> (ReadTurn, bool) {
        let is_called = calls.may_reach(node.id(), self.class);
        if is_called {
            self.unread = Some(ReadTurn::Flashing);
        } else if turn == ReadTurn::Common && self.unread.is_none() {
            // Only the last sample of a clip has this turn, and it has no time to spare.
            turn = ReadTurn::Flashing;
        }
        let mut has_changed = node
            .transform()
            .is_some_and(|now| replace(&mut self.transform, now) != now);
        // A container shows and hides controls without calling them.
        if (is_called || matches!(node, GlancedNode::Item(_)))
            && node
                .is_visible()
                .is_some_and(|now| replace(&mut self.is_visible, now) != now)
        {
            // Games set a node up while it is hidden, and then show it.
            turn = ReadTurn::Everything;
        }
        if turn >= ReadTurn::Flashing {
            let mut has_flashed = replace(&mut self.surfaces, node.surfaces()) != self.surfaces;
            if self.unread == Some(ReadTurn::Flashing) {
                has_flashed |= replace(&mut self.look, node.look()) != self.look;
                self.unread = Some(ReadTurn::Common);
            }
            if has_flashed {
                (turn, has_changed) = (turn.max(ReadTurn::Common), true);
            }
        }
        if turn >= ReadTurn::Common {
            self.unread = None;
        }
        (turn, has_changed)
    }
}
