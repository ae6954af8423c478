//! What a `GhostPlayer` does with no borrow held.

use std::sync::Arc;

use ghost_core::ghost::Ghost;
use godot::prelude::*;

use super::puppet_settings::is_recorded_level;
use super::puppet_view::{PoseRequest, PuppetNeed, PuppetView, ViewSettings};
use crate::ghost::puppet::Interpolation;
use crate::scene::{CharacterRest, SceneLibrary};

/// Work that may run the game's scripts. A request that has the view gives it back in its outcome.
pub(crate) enum PlayerRequest {
    /// Notes how the node at `source_path` looks before the game changes it.
    NoteRest(Gd<Node>, SceneLibrary),
    /// The player has left the tree, so the view gives back what it has of the game's.
    Release(Box<PuppetView>),
    /// A step that needs more than a move of the root.
    Step(Box<PuppetView>, PoseRequest),
    /// A step in which playback does not move, though the game may.
    StandStill(Box<PuppetView>),
    /// Gives the puppet another look, and leaves its pose. The number is the speed of playback.
    Restyle(Box<PuppetView>, Box<ViewSettings>, f64),
    /// Brings everything up to date: the puppet, the run's match to it, the look and the pose.
    Refresh(Box<PuppetView>, Box<Refresh>),
    /// One of the player's signals, by its name.
    Emit(&'static str, Vec<Variant>),
}

/// All that is needed to make the puppet if need be, match the run to it and pose it.
pub(crate) struct Refresh {
    pub(super) settings: ViewSettings,
    /// With `None` a puppet can still be made, and stays hidden.
    pub(super) ghost: Option<Arc<Ghost>>,
    /// Whether the puppet that there is has to go, as a setting that it was made from has changed.
    pub(super) remakes_puppet: bool,
    pub(super) need: PuppetNeed,
    pub(super) pose: PoseRequest,
}

/// What the player's state is told when a request is done.
pub(super) enum RequestOutcome {
    /// The request did not have the view, and was no signal.
    Nothing,
    ViewReturned(Box<PuppetView>),
    /// The handlers have returned, so the next signal may follow.
    Emitted,
}

impl PlayerRequest {
    /// Carries it out, with no borrow of the player held. `player` is called only if the node is
    /// needed, as a cast costs a tenth of a step.
    pub(super) fn perform(self, player: impl FnOnce() -> Gd<Node>) -> RequestOutcome {
        RequestOutcome::ViewReturned(match self {
            Self::NoteRest(original, library) => {
                // A level is copied from its scene file, which is all that has to be kept of it.
                if is_recorded_level(&original) {
                    library.scene_of(&original);
                } else {
                    CharacterRest::note(&original, &library);
                }
                return RequestOutcome::Nothing;
            }
            Self::Emit(signal, arguments) => {
                player().emit_signal(signal, &arguments);
                return RequestOutcome::Emitted;
            }
            Self::Release(mut view) => {
                view.leave_tree();
                view
            }
            Self::Step(mut view, pose) => {
                view.show(pose);
                view
            }
            Self::StandStill(mut view) => {
                view.follow_the_game(0.0, Interpolation::Kept);
                view
            }
            Self::Restyle(mut view, settings, speed) => {
                view.set_style(*settings, &mut player());
                view.follow_the_game(speed, Interpolation::Kept);
                view
            }
            Self::Refresh(mut view, refresh) => {
                let mut player = player();
                if refresh.remakes_puppet {
                    view.release();
                }
                view.prepare(
                    &refresh.settings.puppet,
                    refresh.ghost,
                    &mut player,
                    refresh.need,
                );
                // The style comes after the puppet, since it makes a label for that and places it
                // in the level.
                view.set_style(refresh.settings, &mut player);
                view.show(refresh.pose);
                view
            }
        })
    }
}
