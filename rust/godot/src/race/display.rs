//! Keeping the `GhostPlayer`, the gap and the distance on the chosen ghost.

use ghost_core::race::{GhostComparison, Run};
use godot::prelude::*;

use super::{GhostRace, GhostSource, PendingSignal};
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

/// What the player was last told.
#[derive(Default)]
pub(super) struct ShownGhost {
    /// The chosen ghost, from the first lap that it runs in.
    pub comparison: Option<GhostComparison>,
    /// Set when a lap starts, until the ghost has.
    pub restart: bool,
    playing: Option<Run>,
    hidden: bool,
    /// Lets a script see the same `GhostData` each time that it asks for a run.
    wrapped: Vec<(Run, Gd<GhostData>)>,
}

impl ShownGhost {
    pub fn data(&mut self, run: &Run) -> Gd<GhostData> {
        if let Some((_, data)) = self.wrapped.iter().find(|(wrapped, _)| wrapped == run) {
            return data.clone();
        }
        self.wrapped.retain(|(wrapped, _)| wrapped.is_shared());
        let data = GhostData::from_document(run.document().clone());
        self.wrapped.push((run.clone(), data.clone()));
        data
    }
}

/// Calls on the player. They can run the game's scripts, so they are made with no borrow held.
pub(super) struct PlayerCommand {
    player: Gd<GhostPlayer>,
    visible: Option<bool>,
    /// A ghost and the time to play it from, or none to stop.
    playback: Option<Option<(Gd<GhostData>, f64)>>,
}

impl PlayerCommand {
    pub fn perform(mut self) {
        if let Some(visible) = self.visible {
            self.player.bind_mut().set_ghost_visible(visible);
        }
        if let Some(playback) = self.playback {
            GhostPlayer::stop(self.player.clone());
            if let Some((data, from)) = playback {
                self.player.bind_mut().set_data(Some(data));
                GhostPlayer::play(self.player, from);
            }
        }
    }
}

impl GhostRace {
    /// Settles on the ghost that should be running, and returns what the player has to be told.
    pub(super) fn cue(&mut self) -> Option<PlayerCommand> {
        let wanted = self.lap.is_running().then(|| self.choose()).flatten();
        let restart = std::mem::take(&mut self.display.restart);
        let changed = wanted != self.display.playing;
        if changed || restart {
            if self.lap.is_running() {
                let kept = self
                    .display
                    .comparison
                    .take()
                    .filter(|comparison| Some(comparison.run()) == wanted.as_ref());
                self.display.comparison =
                    kept.or_else(|| Some(GhostComparison::new(wanted.clone()?, self.fixed_memory)));
            }
            self.display
                .comparison
                .iter_mut()
                .for_each(GhostComparison::restart);
            self.follow();
        }
        let playback = (changed || restart && wanted.is_some()).then(|| {
            wanted
                .as_ref()
                .map(|run| (self.display.data(run), self.lap.elapsed()))
        });
        let visible = (self.display.hidden == self.ghost_visible).then_some(self.ghost_visible);
        (self.display.playing, self.display.hidden) = (wanted, !self.ghost_visible);
        if playback.is_none() && visible.is_none() {
            return None;
        }
        Some(PlayerCommand {
            player: self.player()?,
            visible,
            playback,
        })
    }

    fn choose(&mut self) -> Option<Run> {
        let source = GhostSource::from_constant(self.source)?;
        let run = self.offer(source)?;
        let attempt = self.attempt.as_mut()?;
        if run.ghost().space() == attempt.space {
            return Some(run);
        }
        if attempt.refused.replace(source) != Some(source) {
            self.news.push_back(PendingSignal::GhostRefused(
                source,
                "one of the ghost and the player is 2D, the other 3D".into(),
            ));
        }
        None
    }

    /// Measures the gap from where the player is now.
    pub(super) fn follow(&mut self) {
        let position = self.target().map(|target| target.pose.position);
        if let Some(comparison) = &mut self.display.comparison {
            comparison.update(&self.lap, position);
        }
    }

    pub(super) fn distance(&self) -> Option<f64> {
        let comparison = self
            .display
            .comparison
            .as_ref()
            .filter(|_| self.ghost_visible && self.can_toggle_ghost())?;
        if !self.player_path.is_empty() {
            let player = self.player()?;
            GhostPlayer::get_puppet(player.clone()).filter(|_| player.bind().is_ghost_visible())?;
        }
        let target = self.target()?;
        let limit = if self.max_distance > 0.0 {
            self.max_distance
        } else {
            GhostComparison::default_max_distance(target.space)
        };
        Some(comparison.distance(&self.lap, target.pose.position, limit))
    }
}
