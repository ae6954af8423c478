//! How the making of a level's copy is shared out among frames.
//!
//! Each slice adds to a copy that is in the tree already, so that entering it is shared out too.

use std::time::Duration;

use crate::scene::SceneBlueprint;

/// Whether a copy has all its nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyProgress {
    /// More slices are needed.
    Partial,
    Whole,
}

/// The order in which nodes join a copy that is made in slices. Each may look for those of earlier
/// stages as it enters the tree, and is then sure to find them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CopyStage {
    /// Nearly all nodes.
    Independent,
    /// Nodes that have the path of another node, as a mesh has of its skeleton.
    Referring,
    /// Players, whose tracks are checked against the nodes that are there.
    AnimationPlayers,
    /// Trees, which take their animations from those players.
    AnimationTrees,
}

impl CopyStage {
    /// `None` after the last stage, when the copy is whole.
    pub(crate) fn next(self) -> Option<Self> {
        match self {
            Self::Independent => Some(Self::Referring),
            Self::Referring => Some(Self::AnimationPlayers),
            Self::AnimationPlayers => Some(Self::AnimationTrees),
            Self::AnimationTrees => None,
        }
    }

    /// The earliest stage in which `part` may be made.
    pub(super) fn of(part: &SceneBlueprint) -> Self {
        match () {
            () if part.is("AnimationTree") => Self::AnimationTrees,
            () if part.is("AnimationMixer") => Self::AnimationPlayers,
            () if part.has_node_path() => Self::Referring,
            () => Self::Independent,
        }
    }
}

/// How much of a copy may be made in one go.
#[derive(Clone, Copy)]
pub(crate) struct CopySlice {
    /// The latest stage whose nodes are made.
    pub(crate) stage: CopyStage,
    /// How long nodes are made for, from the first. One is made in any case.
    pub(crate) time: Duration,
}
