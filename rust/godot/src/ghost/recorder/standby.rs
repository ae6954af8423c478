//! Has the players of a level make their copies of it while it is recorded, a little in each frame.
//!
//! Making a copy takes as long as instantiating the level, which a kill-cam must not do in the frame of
//! the death. The recorder takes the lead, since it alone knows that a clip is coming, and which nodes
//! have been spawned.

use foldhash::HashMap;
use ghost_core::ghost::Space;
use ghost_core::ghost::layout::{Layout, RunSubject};
use godot::prelude::*;

use super::target_sampler::TargetSampler;
use crate::ghost::player::{ComingClip, GhostPlayer};
use crate::scene::copy::CopyProgress;

/// Which player's turn it is, and which have their copies.
#[derive(Default)]
pub(super) struct StandbyRota {
    /// The place of the player whose turn it is, modulo the number of the level's players.
    turn: usize,
    /// For each player that is done, how many nodes had been spawned into new slots by then.
    arrivals_when_done: HashMap<InstanceId, usize>,
}

impl StandbyRota {
    /// Gives one player its turn. Call it after a sample, with no borrow held. `None` if there is
    /// no player.
    pub(super) fn give_turn(&mut self, sampler: &TargetSampler, space: Space) -> Option<()> {
        /// Bringing a copy up to date looks at all its nodes. So that waits until there is one new
        /// slot for this many slots in all.
        const SLOTS_PER_ARRIVAL: usize = 8;
        /// In a small level, it still waits for this many new slots.
        const FEWEST_ARRIVALS: usize = 16;
        let (nodes, level) = (sampler.nodes()?, &sampler.parts.target);
        let id = *nodes
            .players()
            .get(self.turn.checked_rem(nodes.players().len())?)?;
        let (slots, arrivals) = nodes.growth();
        let is_current =
            |then: &usize| arrivals - then < FEWEST_ARRIVALS.max(slots / SLOTS_PER_ARRIVAL);
        let describe = || ComingClip {
            layout: Layout {
                kind: match sampler.parts.library.scene_of(level) {
                    Some(_) => RunSubject::ClipOfScene,
                    None => RunSubject::ClipOfNodes,
                },
                added: nodes.added_nodes(),
                ..Layout::default()
            },
            kept_resources: sampler.out.resources.kept.clone(),
            space,
        };
        let progress = match Gd::try_from_instance_id(id) {
            Ok(player)
                if level.is_instance_valid()
                    && !self.arrivals_when_done.get(&id).is_some_and(is_current) =>
            {
                GhostPlayer::stand_by(player, level, describe)
            }
            _ => None,
        };
        if progress == Some(CopyProgress::Whole) {
            self.arrivals_when_done.retain(|id, _| id.lookup_validity());
            self.arrivals_when_done.insert(id, arrivals);
        }
        // A player keeps its turn until it is done.
        if progress != Some(CopyProgress::Partial) {
            self.turn = self.turn.wrapping_add(1);
        }
        Some(())
    }
}
