//! Making a puppet, matching a run to it and posing it.

use std::sync::Arc;

use ghost_core::ghost::layout::Layout;
use ghost_core::ghost::{Ghost, Space};
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use super::clip_view::ClipView;
use super::ghost_bindings::{GhostBindings, PlannedRun};
use super::puppet_look::{PuppetLook, PuppetStyle};
use super::puppet_settings::{CopySignature, PuppetError, PuppetSettings, RunPlan};
use crate::engine::misuse::{describe, misuse};
use crate::engine::optional_parts::has_3d;
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{Interpolation, Puppet};
use crate::kinds::Continuity;
use crate::scene::resources::ResourceFinder;
use crate::scene::{PuppetNode, SceneBlueprint};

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

/// Whether a puppet has to be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PuppetNeed {
    /// Only a ghost that the game built is taken.
    IfOwn,
    Wanted,
    /// It is an error if there is none.
    Required,
}

/// The player's properties, as the view needs them.
pub(crate) struct ViewSettings {
    pub(super) puppet: PuppetSettings,
    pub(super) is_visible: bool,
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
    /// None leaves the pose as it is.
    pub(super) time: Option<f64>,
    pub(super) visible: bool,
    pub(super) continuity: Continuity,
    pub(super) step_time: StepTime,
    /// That of playback, and 0 while it stands still.
    pub(super) speed: f64,
}

/// What a player shows: its puppet, the run that is matched to that, and a clip's viewport.
#[derive(Default)]
pub(crate) struct PuppetView {
    bindings: Option<GhostBindings>,
    /// Set while a step needs nothing but [`GhostBindings::move_root_only`].
    is_root_only: bool,
    /// `ghost_visible`.
    is_visible: bool,
    /// The puppet's original and its number of parts, if it was taken before its `_ready`.
    unready: Option<(Gd<Node>, usize)>,
    puppet: Option<Puppet>,
    /// What the copy was made from, which tells whether it will do for another run.
    signature: CopySignature,
    clip: Option<ClipView>,
    /// The node at `relative_to_path`.
    reference: Option<Spatial>,
    /// A fault that was logged, so that it is not logged on every call.
    logged_error: Option<PuppetError>,
    look: PuppetLook,
    /// Whether the puppet was last shown or hidden. `None` before its first pose.
    is_shown: Option<bool>,
}

impl PuppetView {
    pub(super) fn root_id(&self) -> Option<InstanceId> {
        Some(self.puppet.as_ref()?.root_id)
    }

    /// Whether the puppet is matched to this very run.
    pub(super) fn plays(&self, ghost: Option<&Arc<Ghost>>) -> bool {
        match (&self.bindings, ghost) {
            (Some(bindings), Some(ghost)) => bindings.plays(ghost),
            (bindings, ghost) => bindings.is_none() && ghost.is_none(),
        }
    }

    pub(super) fn missing(&self) -> &[String] {
        self.bindings.as_ref().map_or(&[], GhostBindings::missing)
    }

    /// What a step has to mend: a puppet that may have to be made again, or a character to fade near
    /// that is gone and may have been replaced.
    pub(super) fn pending_change(&self) -> Option<ViewChange> {
        if self.unready.is_some() || !self.has_puppet() {
            return Some(ViewChange::Pose);
        }
        let has_reference = self.reference.as_ref().is_some_and(Spatial::is_alive);
        let lacks_node = self.look.lacks_fade_target()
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

    fn has_puppet(&self) -> bool {
        self.puppet
            .as_ref()
            .is_some_and(|puppet| puppet.root.is_alive())
    }

    /// Lets go of the puppet.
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

    /// Makes the puppet if there is none, and matches `ghost` to it if that is new.
    pub(super) fn prepare(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
        need: PuppetNeed,
    ) {
        let is_needed =
            |player: &Gd<Node>| need > PuppetNeed::IfOwn || settings.own_puppet(player).is_some();
        if !player.is_instance_valid() || !is_needed(player) {
            return;
        }
        let is_settled = |(original, _): &mut (Gd<Node>, _)| {
            !original.is_instance_valid() || original.is_node_ready()
        };
        // The game's own ghost is taken anew in any case, as its `_ready` starts its autoplay.
        let is_copy = self.puppet.as_ref().is_some_and(Puppet::is_copy);
        let has_grown = self
            .unready
            .take_if(is_settled)
            .is_some_and(|(original, parts)| {
                original.is_instance_valid() && (!is_copy || count_parts(&original) != parts)
            });
        if has_grown || (self.puppet.is_some() && !self.has_puppet()) {
            self.release();
        }
        // Giving a puppet back may have run a script that freed the player.
        if player.is_instance_valid()
            && let Err(error) = self.try_prepare(settings, ghost, player)
            && need == PuppetNeed::Required
            && self.logged_error.as_ref() != Some(&error)
        {
            misuse(player, &error.to_string());
            self.logged_error = Some(error);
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
        self.is_root_only = false;
    }

    /// Does a plain step if no script can run in it. False if [`Self::show`] is needed.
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
        if self.is_shown.replace(visible) != Some(visible) && puppet.root.is_alive() {
            puppet.root.set_visible(visible);
            jumped = true;
        }
        // The engine ignores this for a hidden node, so it comes after showing.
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
        let is_shown = self.is_shown == Some(true);
        if let Some(bindings) = &mut self.bindings {
            if speed == 0.0 {
                bindings.follow_reference();
            }
            bindings.play_effects(if is_shown { speed } else { 0.0 });
        }
        let Some(puppet) = &mut self.puppet else {
            return;
        };
        match &mut self.clip {
            Some(clip) => {
                clip.set_tint(self.look.clip_tint());
                clip.update(is_shown, &self.look.style().clip, interpolation);
            }
            None => {
                puppet.follow_level();
                self.look.apply(puppet, is_shown, interpolation);
            }
        }
    }

    /// [`Self::prepare`]'s work, with the fault returned. Each step may run a script that frees the
    /// player.
    fn try_prepare(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
    ) -> Result<(), PuppetError> {
        let is_current = |bindings: &mut GhostBindings| {
            ghost.as_ref().is_some_and(|ghost| bindings.plays(ghost))
        };
        if let Some((old, puppet)) = self
            .bindings
            .take_if(|bindings| !is_current(bindings))
            .zip(self.puppet.as_mut())
        {
            old.undo(puppet);
        }
        if self.bindings.is_some()
            || (ghost.is_none() && self.puppet.is_some())
            || !player.is_instance_valid()
        {
            return Ok(());
        }
        let mut resources = settings.resource_finder();
        let (renamed, missing) =
            self.make_puppet(settings, ghost.as_deref(), player, &mut resources)?;
        let (Some(ghost), Some(puppet)) = (
            ghost,
            self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()),
        ) else {
            return Ok(());
        };
        if ghost.space() != puppet.root.space() {
            return Err(PuppetError::WrongSpace(ghost.space()));
        }
        if let Some(clip) = &mut self.clip {
            clip.set_ghost(&ghost);
        }
        let is_copy = puppet.is_copy();
        // The run may have another part that moves, which both are measured from.
        self.look.forget_fade_target();
        let planned = PlannedRun {
            original: ghost,
            renamed,
            resources,
            missing,
        };
        self.bindings = GhostBindings::new(planned, puppet, &settings.listed);
        // A ghost that the game built, such as a beacon, may lack parts on purpose.
        if is_copy
            && !self.missing().is_empty()
            && self.unready.is_none()
            && player.is_instance_valid()
            && !settings.is_preview
        {
            let names: Vec<_> = self
                .missing()
                .iter()
                .map(|name| format!("{name:?}"))
                .collect();
            godot_warn!(
                "{}: The run plays without {}. A path has to be loaded or in allowed_paths, and a name has to be the character's or in renames; the rest cannot be recorded.",
                describe(player),
                names.join(", ")
            );
        }
        Ok(())
    }

    /// Makes the puppet, unless the one that there is will do. Returns the run with the puppet's
    /// names if those are others, and the names of the nodes that it lacks.
    fn make_puppet(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<&Ghost>,
        player: &mut Gd<Node>,
        resources: &mut ResourceFinder,
    ) -> Result<(Option<Ghost>, Vec<String>), PuppetError> {
        if ghost.is_some_and(|ghost| ghost.space() == Space::ThreeD) && !has_3d() {
            return Err(PuppetError::No3d);
        }
        let layout = ghost.map(Layout::of).unwrap_or_default();
        let own = if layout.is_clip() {
            None
        } else {
            settings.own_puppet(player)
        };
        let renamed_by_game = || ghost.and_then(|ghost| settings.renames.apply(ghost));
        let planned = own
            .is_none()
            .then(|| settings.plan(player, ghost, &layout, resources))
            .transpose();
        let (mut plan, outcome) = match planned {
            // A copy outlasts the character that it was made from.
            Err(PuppetError::NoNode { .. })
                if self.puppet.is_some() && self.clip.is_some() == layout.is_clip() =>
            {
                return Ok((renamed_by_game(), Vec::new()));
            }
            planned => match planned? {
                Some(RunPlan {
                    puppet,
                    renamed,
                    missing,
                }) => (Some(puppet), (renamed, missing)),
                None => (None, (renamed_by_game(), Vec::new())),
            },
        };
        let signature = plan.as_ref().map(CopySignature::of).unwrap_or_default();
        let space = ghost.map(Ghost::space);
        let fits = |puppet: &Puppet| self.clip.is_none() || Some(puppet.root.space()) == space;
        if self.puppet.as_ref().is_some_and(fits) && self.signature == signature {
            return Ok(outcome);
        }
        let is_whole = |puppet: &&mut Puppet| {
            puppet.nodes.iter().all(PuppetNode::is_alive) && Some(puppet.root.space()) == space
        };
        if let Some(puppet) = self.puppet.as_mut().filter(is_whole)
            && let Some(kept) = self.signature.kept_keys(&signature)
            && let Some(plan) = plan.take()
        {
            puppet.change_level(plan, |key| kept.contains(key));
            self.signature = signature;
            return Ok(outcome);
        }
        self.release();
        if !player.is_instance_valid() {
            return Ok(outcome);
        }
        // A level is copied from its scene file, whatever its `_ready` does.
        let original = settings
            .live_node(player)
            .filter(|node| !node.is_node_ready() && !layout.is_clip());
        self.unready = original.map(|node| (node.clone(), count_parts(&node)));
        self.puppet = match (plan, if layout.is_clip() { space } else { None }) {
            (None, _) => own.filter(Spatial::is_alive).map(Puppet::adopt),
            (Some(plan), None) => Puppet::copy_character(plan, settings.style.clone(), player),
            (Some(plan), Some(space)) => {
                let clip = self
                    .clip
                    .insert(ClipView::new(player, plan.live_nodes.root));
                let mut puppet = Puppet::copy_level(plan, space, &mut clip.viewport());
                for camera in clip.recorded_cameras() {
                    puppet.add_node(camera);
                }
                Some(puppet)
            }
        };
        self.signature = signature;
        if let (Some(puppet), None) = (&mut self.puppet, &self.clip) {
            puppet.set_layers(settings.render_layers);
        }
        Ok(outcome)
    }
}

/// How many of a character's nodes a copy would have, which tells whether its `_ready` added any.
fn count_parts(original: &Gd<Node>) -> usize {
    SceneBlueprint::of_node(original)
        .visible_parts(CopyScope::Character, &[])
        .nodes()
        .len()
}
