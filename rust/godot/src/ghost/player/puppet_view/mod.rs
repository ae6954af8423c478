//! What a player shows: posing the puppet, and giving it its look. [`preparation`] makes it.
//!
//! The view decides nothing about time. It is handed a [`PoseRequest`], and owns all that is needed
//! to show it. Any method that changes a node may run the game's scripts, and is called from a
//! request. The exception is `move_root_only`, which is called under the player's borrow. A script
//! may free the puppet or the player at any point, so both are checked again between steps.

mod preparation;

use std::sync::Arc;

use ghost_core::ghost::Ghost;
use godot::prelude::*;

use super::clip_view::ClipView;
use super::copy_signature::CopySignature;
use super::ghost_bindings::GhostBindings;
use super::puppet_look::{PuppetLook, PuppetStyle};
use super::puppet_settings::{PuppetError, PuppetSettings};
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{Interpolation, Puppet};
use crate::kinds::Continuity;

/// What the view has to catch up with. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ViewChange {
    /// The look alone, which a game may animate on every frame.
    Style,
    /// Everything, as after a jump.
    Pose,
    /// The puppet has to be made again.
    Puppet,
}

/// Whether a puppet has to be made, from the weakest need to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PuppetNeed {
    /// Only a ghost that the game built is taken.
    IfOwn,
    /// One is made if it can be, and nothing is logged if it cannot.
    Wanted,
    /// It is an error if there is none.
    Required,
}

/// The player's properties, as the view needs them.
pub(crate) struct ViewSettings {
    /// What the puppet is made from. It is used only when one is made or matched to a run.
    pub(super) puppet: PuppetSettings,
    /// `ghost_visible`.
    pub(super) is_visible: bool,
    /// What can change on a puppet that stays.
    pub(super) style: PuppetStyle,
}

/// Where in the main loop a pose is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StepTime {
    /// Physics interpolation may smooth the move.
    InTick,
    /// In a frame, or in a call that does not count as a tick.
    OutsideTick,
}

/// What to show.
#[derive(Clone, Copy)]
pub(crate) struct PoseRequest {
    /// The position in the run, in seconds. `None` if playback has not started, which hides the
    /// puppet and leaves its pose as it is.
    pub(super) time: Option<f64>,
    /// Whether playback has a pose to show. `ghost_visible` and the run itself may still hide it.
    pub(super) visible: bool,
    pub(super) continuity: Continuity,
    pub(super) step_time: StepTime,
    /// The speed of playback, and 0 while it stands still.
    pub(super) speed: f64,
}

/// Whether a player's ghost or clip is to be seen at its present time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Shown,
    Hidden,
}

/// What a player shows: its puppet, the run that is matched to that, and a clip's viewport.
#[derive(Default)]
pub(crate) struct PuppetView {
    /// `None` without a run or a puppet, and if the two do not match.
    bindings: Option<GhostBindings>,
    /// Set while a step needs nothing but [`GhostBindings::move_root_only`].
    is_root_only: bool,
    /// `ghost_visible`.
    is_visible: bool,
    /// The puppet's original and its number of parts, if it was taken before its `_ready`. That may
    /// add parts, so the puppet is checked again once it has run.
    unready: Option<(Gd<Node>, usize)>,
    /// It stays here after the game has freed its nodes; see [`Self::has_puppet`].
    puppet: Option<Puppet>,
    /// What the copy was made from, which tells whether it will do for another run.
    signature: CopySignature,
    /// `Some` just if the puppet is the copy of a level.
    clip: Option<ClipView>,
    /// The node at `relative_to_path`.
    reference: Option<Spatial>,
    /// A fault that was logged, so that it is not logged on every call.
    logged_error: Option<PuppetError>,
    look: PuppetLook,
    /// Whether the puppet was last shown or hidden. `None` before its first pose.
    visibility: Option<Visibility>,
}

impl PuppetView {
    /// The id of the node that `get_puppet()` returns, which may have been freed.
    pub(super) fn root_id(&self) -> Option<InstanceId> {
        Some(self.puppet.as_ref()?.root_id)
    }

    /// Whether the puppet is matched to this very run, or for `None` to no run.
    pub(super) fn plays(&self, ghost: Option<&Arc<Ghost>>) -> bool {
        match (&self.bindings, ghost) {
            (Some(bindings), Some(ghost)) => bindings.plays(ghost),
            (bindings, ghost) => bindings.is_none() && ghost.is_none(),
        }
    }

    pub(super) fn missing(&self) -> &[String] {
        self.bindings.as_ref().map_or(&[], GhostBindings::missing)
    }

    /// What a step has to mend: a puppet that may have to be made again, or a node that is gone and
    /// may have been replaced. That is the character to fade near, the reference, or the 2D level
    /// that the ghost is drawn in.
    pub(super) fn pending_change(&self) -> Option<ViewChange> {
        // Only another run or setting can mend these, and either has the puppet tried again.
        if matches!(
            self.logged_error,
            Some(PuppetError::ClipOnCharacter | PuppetError::No3d)
        ) && self.puppet.is_none()
        {
            return None;
        }
        if self.unready.is_some() || !self.has_puppet() {
            return Some(ViewChange::Pose);
        }
        let has_reference = self.reference.as_ref().is_some_and(Spatial::is_alive);
        let lacks_node = (self.clip.is_none() && self.look.lacks_fade_target())
            || (!self.look.style().reference_path.is_empty() && !has_reference)
            || self.puppet.as_ref().and_then(Puppet::has_level) == Some(false);
        lacks_node.then_some(ViewChange::Style)
    }

    /// Whether it has work to do while playback stands still.
    pub(super) fn follows_the_game(&self) -> bool {
        self.look.follows_the_game()
            || self.reference.is_some()
            || self.clip.is_some()
            || self
                .puppet
                .as_ref()
                .is_some_and(|puppet| puppet.has_level().is_some())
            || self
                .bindings
                .as_ref()
                .is_some_and(GhostBindings::has_effects)
    }

    /// Gives back what belongs to the game. A copy goes along with its player.
    pub(super) fn leave_tree(&mut self) {
        if let Some(clip) = &mut self.clip {
            clip.give_level_back();
        }
        match &mut self.puppet {
            Some(puppet) if puppet.is_copy() => puppet.leave_level(),
            Some(_) => self.release(),
            None => {}
        }
    }

    /// Whether there is a puppet that the game has not freed.
    fn has_puppet(&self) -> bool {
        self.puppet
            .as_ref()
            .is_some_and(|puppet| puppet.root.is_alive())
    }

    /// Frees a copy, or gives back a ghost that the game built. The whole view is then as new, so
    /// the style has to be set again.
    pub(super) fn release(&mut self) {
        let Self {
            bindings,
            puppet,
            clip,
            ..
        } = std::mem::take(self);
        if let Some(mut puppet) = puppet {
            if let Some(bindings) = bindings {
                bindings.undo(&mut puppet);
            }
            puppet.discard();
        }
        if let Some(clip) = clip {
            clip.discard();
        }
    }

    /// Takes the look from `settings`, and finds the nodes that they name.
    pub(super) fn set_style(&mut self, settings: ViewSettings, player: &mut Gd<Node>) {
        let ViewSettings {
            style, is_visible, ..
        } = settings;
        self.is_visible = is_visible;
        if !player.is_instance_valid() {
            return;
        }
        self.look.set_style(style, self.puppet.as_ref(), player);
        // A clip has no label.
        if let (Some(puppet), None) = (&mut self.puppet, &self.clip) {
            self.look.apply_label_text(puppet, player);
        }
        if player.is_instance_valid() {
            self.reference = Spatial::find(player, &self.look.style().reference_path);
            if let Some(puppet) = &mut self.puppet {
                puppet.place_in_level(player);
                if let Some(clip) = &mut self.clip {
                    clip.choose_followed(&self.look.style().clip, &puppet.nodes, player);
                }
            }
        }
        let reference = || {
            Spatial::new(
                self.reference
                    .as_ref()
                    .filter(|node| node.is_alive())?
                    .node(),
            )
        };
        if let Some(bindings) = &mut self.bindings {
            bindings.set_reference(reference());
        }
        // The new style may need work on every step, so the next `show` decides again.
        self.is_root_only = false;
    }

    /// Does a plain step if no script can run in it, and so may be called under the player's
    /// borrow. False if [`Self::show`] is needed.
    #[inline]
    pub(super) fn move_root_only(&mut self, request: PoseRequest) -> bool {
        match (&mut self.bindings, request) {
            (
                Some(bindings),
                PoseRequest {
                    time: Some(time),
                    visible: true,
                    continuity: Continuity::Smooth,
                    step_time: StepTime::InTick,
                    ..
                },
            ) if self.is_root_only => bindings.move_root_only(time),
            _ => false,
        }
    }

    /// Poses the puppet, and shows or hides it.
    pub(super) fn show(&mut self, request: PoseRequest) {
        let Some(puppet) = self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()) else {
            return;
        };
        let (mut visible, mut jumped) = (false, request.continuity == Continuity::Jump);
        if let (Some(bindings), Some(time)) = (&mut self.bindings, request.time) {
            jumped |= bindings.pose(time, request.continuity, puppet.style.as_mut());
            visible = self.is_visible && request.visible && bindings.is_root_visible();
        }
        let visibility = if visible {
            Visibility::Shown
        } else {
            Visibility::Hidden
        };
        // A puppet that appears must not slide in from where it was hidden, so that counts as a
        // jump.
        if self.visibility.replace(visibility) != Some(visibility) && puppet.root.is_alive() {
            puppet.root.set_visible(visible);
            jumped = true;
        }
        // The engine ignores a reset of interpolation for a hidden node, so it comes after showing.
        let interpolation = if jumped || request.step_time == StepTime::OutsideTick {
            Interpolation::Reset
        } else {
            Interpolation::Kept
        };
        if interpolation == Interpolation::Reset
            && visible
            && let Ok(mut top) = Gd::<Node>::try_from_instance_id(puppet.root_id)
        {
            top.reset_physics_interpolation();
        }
        let is_plain = !self.follows_the_game();
        if request.continuity == Continuity::Jump || !is_plain {
            self.follow_the_game(request.speed, interpolation);
        }
        self.is_root_only = is_plain && visible && self.unready.is_none();
    }

    /// Does what does not depend on the time: the look, the place in the level, sounds and the clip's
    /// picture. `speed` is that of playback, and 0 while it stands still.
    pub(super) fn follow_the_game(&mut self, speed: f64, interpolation: Interpolation) {
        let visibility = self.visibility.unwrap_or(Visibility::Hidden);
        if let Some(bindings) = &mut self.bindings {
            // While playback runs, each pose takes the reference into account already.
            if speed == 0.0 {
                bindings.follow_reference();
            }
            bindings.play_effects(match visibility {
                Visibility::Shown => speed,
                Visibility::Hidden => 0.0,
            });
        }
        let Some(puppet) = &mut self.puppet else {
            return;
        };
        match &mut self.clip {
            Some(clip) => {
                clip.set_tint(self.look.clip_tint());
                clip.update(visibility, &self.look.style().clip, interpolation);
            }
            None => {
                puppet.follow_level();
                self.look.apply(puppet, visibility, interpolation);
            }
        }
    }
}
