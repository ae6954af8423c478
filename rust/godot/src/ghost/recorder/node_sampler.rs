//! Reads one node, through the samplers that the kinds have for it.
//!
//! A node is read for what has changed before, when it signals that it looks different, when a
//! [glance](super::node_glance) finds that it has moved or flashes, and otherwise in turn with the
//! other nodes.
//!
//! Nothing is read in a signal's handler. That only posts a [`NodeSignal`], which the node tree
//! passes on at the next sample.

use ghost_core::scene::slots::SlotId;
use godot::prelude::*;

use crate::kinds::pose::{PoseSampler, PoseSpace};
use crate::kinds::{Arrival, KINDS, ReadTurn, RecordedNode, SampleOutput, Sampler, SamplerPace};
use crate::scene::{ClassInfo, Connection, Mailbox};

/// A node that is drawn anew on every frame is read whole no more often than this. The properties
/// that games change most are still read after each redraw.
const SECONDS_BETWEEN_WHOLE_READS: f64 = 0.1;

/// What a clip's node has signalled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeSignal {
    /// A canvas item has been drawn anew, as it is after nearly any change of its look.
    Redrawn,
    /// A control has another place or size.
    Moved,
    /// A child has come, gone or been moved.
    ChildrenReordered,
}

impl NodeSignal {
    /// Has `node` post it to `signals` under `slot`.
    fn connect(
        self,
        node: &Gd<Node>,
        slot: SlotId,
        signals: &Mailbox<(SlotId, Self)>,
    ) -> Connection {
        /// Only a sample empties the mailbox, so a recording that stands still must not gather
        /// signals for ever.
        const MOST_SIGNALS: usize = 1 << 18;
        let name = match self {
            Self::Redrawn => "draw",
            Self::Moved => "item_rect_changed",
            Self::ChildrenReordered => "child_order_changed",
        };
        let signals = signals.clone();
        Connection::new(node, name, move |_| {
            let mut signals = signals.open();
            if signals.len() < MOST_SIGNALS {
                signals.push((slot, self));
            }
        })
    }
}

/// All the samplers of one node, with what decides how much they read next. It lasts as long as the
/// node stays in its slot.
pub(super) struct NodeSampler {
    /// `None` for a node that is neither 2D nor 3D, and without `auto_detect`.
    pose: Option<PoseSampler>,
    /// The least that its next reading covers, whatever turn that is given.
    due: ReadTurn,
    /// The fastest that any of its samplers asked for at their last reading.
    pace: SamplerPace,
    /// Whether it has been drawn anew since it was last read whole.
    is_redrawn: bool,
    /// The earliest time at which a redraw has it read whole, in seconds since the recording's
    /// start.
    next_whole_read: f64,
    /// One for each kind that has anything to follow of it.
    samplers: Vec<Box<dyn Sampler>>,
    /// The samplers that are read before any node's other samplers, since they say what those need
    /// not read.
    leaders: Vec<Box<dyn Sampler>>,
    /// They post the node's signals, and are disconnected when they are dropped.
    connections: Vec<(NodeSignal, Connection)>,
}

impl NodeSampler {
    /// Nothing is read until its first turn, when it is known which properties animations set. A clip's
    /// node posts to `signals` under `slot`.
    pub(super) fn new(
        out: &mut SampleOutput,
        node: &RecordedNode,
        (arrival, space): (Arrival, PoseSpace),
        (slot, signals): (SlotId, &Mailbox<(SlotId, NodeSignal)>),
    ) -> Self {
        let detects_looks = node.options.detects_looks;
        let kinds = KINDS
            .into_iter()
            .filter(|kind| detects_looks || !kind.is_detected());
        let samplers = kinds.filter_map(|kind| kind.sampler(node, out));
        let (leaders, samplers) = samplers.partition(|sampler| sampler.leads());
        let mut sampler = Self {
            pose: if detects_looks {
                PoseSampler::new(node, space)
            } else {
                None
            },
            due: ReadTurn::First(arrival),
            pace: SamplerPace::Idle,
            is_redrawn: false,
            next_whole_read: 0.0,
            samplers,
            leaders,
            connections: (signals_of(node)
                .map(|signal| (signal, signal.connect(node.node, slot, signals))))
            .collect(),
        };
        // An animation may have been setting this node since before it got its slot.
        if let Some(titles) = out.animated.get(&node.node.instance_id_unchecked()) {
            sampler.set_animated(titles);
        }
        sampler
    }

    /// Listens to the order of the children of its `node`, which has gained one, if that has come to
    /// matter.
    pub(super) fn follow_order(
        &mut self,
        node: &Gd<Node>,
        class: &ClassInfo,
        (slot, signals): (SlotId, &Mailbox<(SlotId, NodeSignal)>),
    ) {
        let signal = NodeSignal::ChildrenReordered;
        if self.connections.iter().all(|it| it.0 != signal) && has_order(node, class) {
            self.connections
                .push((signal, signal.connect(node, slot, signals)));
        }
    }

    /// Whether the tree has to call [`Self::read_leaders`] for each sample.
    pub(super) fn has_leaders(&self) -> bool {
        !self.leaders.is_empty()
    }

    /// Says which of its properties playing animations set. Its next reading is then a whole one.
    pub(super) fn set_animated(&mut self, titles: &[String]) {
        if let Some(pose) = &mut self.pose {
            pose.set_animated(titles);
        }
        for sampler in &mut self.samplers {
            sampler.set_animated(titles);
        }
        self.due = self.due.max(ReadTurn::Everything);
    }

    /// Has its next reading look further, since the node has signalled a change.
    pub(super) fn hear(&mut self, signal: NodeSignal) {
        self.is_redrawn |= signal == NodeSignal::Redrawn;
        self.due = self.due.max(ReadTurn::Common);
    }

    /// Has every value written again, as after the ghost was hidden for want of a character.
    pub(super) fn start_again(&mut self) {
        self.due = ReadTurn::First(Arrival::Successor);
    }

    /// Notes where the node is in a frame, so that motion in `_process` is timed rightly.
    pub(super) fn see_frame(&mut self) {
        if let Some(pose) = &mut self.pose {
            pose.see_frame();
        }
    }

    /// Call it before [`Self::read`] of any node. It does not use up the turn that is due, which
    /// the other samplers still get.
    pub(super) fn read_leaders(&mut self, out: &mut SampleOutput) {
        for leader in &mut self.leaders {
            leader.read(out, self.due);
        }
    }

    /// Reads the pose, and as much else as `turn` or an earlier signal calls for. It may run the
    /// node's script.
    #[inline]
    pub(super) fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) {
        let mut turn = turn.max(std::mem::replace(&mut self.due, ReadTurn::Changing));
        match (&mut self.pose, turn) {
            (Some(pose), ReadTurn::First(arrival)) => pose.start(out, arrival),
            (Some(pose), _) => pose.read(out),
            (None, _) => {}
        }
        if self.is_redrawn && out.time >= self.next_whole_read {
            turn = turn.max(ReadTurn::Everything);
        }
        if turn > ReadTurn::Changing || self.pace == SamplerPace::EverySample {
            self.read_samplers(out, turn);
        }
    }

    /// Which turns it needs while a glance sees no change of its node.
    #[inline]
    pub(super) fn pace(&self) -> SamplerPace {
        let is_moving = self.pose.as_ref().is_some_and(|pose| !pose.is_settled());
        if is_moving || self.is_redrawn || self.due > ReadTurn::Changing {
            SamplerPace::EverySample
        } else {
            self.pace
        }
    }

    /// Whether its samplers look for flashes themselves, and not only when a glance has seen one.
    #[inline]
    pub(super) fn looks_for_flashes(&self) -> bool {
        self.pace > SamplerPace::Idle
    }

    /// The node has left: what it played must end on the ghost.
    pub(super) fn end(self, out: &mut SampleOutput) {
        for mut sampler in self.leaders.into_iter().chain(self.samplers) {
            sampler.end(out);
        }
    }

    /// Reads all but the pose, and notes which turns they want next.
    fn read_samplers(&mut self, out: &mut SampleOutput, turn: ReadTurn) {
        if turn >= ReadTurn::Everything && std::mem::take(&mut self.is_redrawn) {
            self.next_whole_read = out.time + SECONDS_BETWEEN_WHOLE_READS;
        }
        self.pace = SamplerPace::Idle;
        for sampler in &mut self.samplers {
            self.pace = self.pace.max(sampler.read(out, turn));
        }
    }
}

/// The signals that a node is listened to for. A character is read often enough without.
fn signals_of(node: &RecordedNode) -> impl Iterator<Item = NodeSignal> {
    let (is_clip, class) = (node.is_in_clip(), node.class);
    // A plain place draws nothing of its own.
    let draws = class.is("CanvasItem") && node.table.class_name() != "Node2D";
    let signals = [
        (draws, NodeSignal::Redrawn),
        (class.is("Control"), NodeSignal::Moved),
        (has_order(node.node, class), NodeSignal::ChildrenReordered),
    ];
    signals
        .into_iter()
        .filter_map(move |(is_wanted, signal)| (is_clip && is_wanted).then_some(signal))
}

/// Whether the order of a node's children shows, and can change. 3D nodes are drawn in no order.
fn has_order(node: &Gd<Node>, class: &ClassInfo) -> bool {
    !class.is("Node3D") && node.get_child_count() > 1
}
