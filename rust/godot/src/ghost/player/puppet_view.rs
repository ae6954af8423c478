//! A puppet with the run that it plays and the look that it has.

use std::sync::Arc;

use ghost_core::ghost::Ghost;
use godot::prelude::*;

use super::ghost_bindings::GhostBindings;
use super::puppet_source::{PuppetError, PuppetSource};
use crate::engine::misuse::{describe, misuse};
use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{CharacterNode, Puppet};

pub(super) const DEFAULT_TINT: Color = Color::from_rgba(1.0, 1.0, 1.0, 0.5);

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
    pub(super) source: PuppetSource,
    pub(super) is_visible: bool,
    pub(super) style: PuppetStyle,
}

/// What to show.
#[derive(Clone, Copy)]
pub(crate) struct PoseRequest {
    /// None leaves the pose as it is.
    pub(super) time: Option<f64>,
    pub(super) visible: bool,
    /// The pose does not follow from the last one.
    pub(super) jumped: bool,
    /// Physics interpolation may smooth this move.
    pub(super) in_tick: bool,
}

#[derive(Default)]
pub(super) struct PuppetStyle {
    pub(super) tint: Color,
    pub(super) label: GString,
    pub(super) fade_distance: f32,
    pub(super) fade_path: NodePath,
}

#[derive(Default)]
pub(crate) struct PuppetView {
    bindings: Option<GhostBindings>,
    /// Set while a step needs nothing but [`GhostBindings::move_root_only`].
    is_root_only: bool,
    is_visible: bool,
    /// The puppet's original and its number of parts, if it was taken before its `_ready`.
    unready: Option<(Gd<Node>, usize)>,
    puppet: Option<Puppet>,
    /// A fault that was logged, so that it is not logged on every call.
    logged_error: Option<PuppetError>,
    style: PuppetStyle,
    fade_target: Option<Spatial>,
    applied_tint: Option<Color>,
    applied_label: GString,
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
        let has_fade_target = self.fade_target.as_ref().is_some_and(Spatial::is_alive);
        (self.style.fade_distance > 0.0 && !has_fade_target).then_some(ViewChange::Style)
    }

    /// Whether its look changes while it stands still.
    pub(super) fn follows_the_game(&self) -> bool {
        self.style.fade_distance > 0.0
    }

    /// Gives back a ghost that the game built. A copy goes along with its player.
    pub(super) fn leave_tree(&mut self) {
        if self.puppet.as_ref().is_some_and(|puppet| !puppet.is_copy()) {
            self.release();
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
            bindings, puppet, ..
        } = std::mem::take(self);
        bindings.into_iter().for_each(GhostBindings::undo);
        puppet.into_iter().for_each(Puppet::discard);
    }

    /// Makes the puppet if there is none, and matches `ghost` to it if that is new.
    pub(super) fn prepare(
        &mut self,
        source: &PuppetSource,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
        need: PuppetNeed,
    ) {
        let is_needed = |player: &Gd<Node>| need > PuppetNeed::IfOwn || source.has_target(player);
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
            && let Err(error) = self.try_prepare(source, ghost, player)
            && need == PuppetNeed::Required
            && self.logged_error.as_ref() != Some(&error)
        {
            misuse(player, &error.to_string());
            self.logged_error = Some(error);
        }
    }

    pub(super) fn set_style(&mut self, settings: ViewSettings, player: &mut Gd<Node>) {
        let ViewSettings {
            style, is_visible, ..
        } = settings;
        self.is_visible = is_visible;
        if !player.is_instance_valid() {
            return;
        }
        if style.fade_path != self.style.fade_path
            || self
                .fade_target
                .as_ref()
                .is_none_or(|target| !target.is_alive())
        {
            let character = (style.fade_distance > 0.0)
                .then(|| find_node(player, &style.fade_path))
                .flatten();
            self.fade_target = character
                .and_then(|character| CharacterNode::of_node(&character).recorded_part().focus());
        }
        if let Some(puppet) = self
            .puppet
            .as_mut()
            .filter(|_| style.label != self.applied_label)
        {
            puppet.set_label(&style.label, player);
            self.applied_label = style.label.clone();
        }
        self.style = style;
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
                    jumped: false,
                    in_tick: true,
                },
            ) if self.is_root_only => bindings.move_root_only(time),
            _ => false,
        }
    }

    pub(super) fn show(&mut self, request: PoseRequest) {
        let Some(puppet) = self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()) else {
            return;
        };
        let (mut visible, mut jumped) = (false, request.jumped);
        if let (Some(bindings), Some(time)) = (&mut self.bindings, request.time) {
            jumped |= bindings.pose(time, request.jumped);
            visible = self.is_visible && request.visible && bindings.is_root_visible();
        }
        if self.is_shown.replace(visible) != Some(visible) && puppet.root.is_alive() {
            puppet.root.set_visible(visible);
            jumped = true;
        }
        // The engine ignores this for a hidden node, so it comes after showing.
        let snaps = jumped || !request.in_tick;
        if snaps && visible && puppet.root.is_alive() {
            puppet.root.node().reset_physics_interpolation();
        }
        let is_plain = self.applied_label.is_empty() && self.style.fade_distance <= 0.0;
        if request.jumped || !is_plain {
            self.apply_style(snaps);
        }
        self.is_root_only = is_plain && visible && self.unready.is_none();
    }

    /// Applies the tint, the fade and the label.
    pub(super) fn apply_style(&mut self, snaps: bool) {
        let Some(puppet) = self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()) else {
            return;
        };
        let PuppetStyle {
            tint,
            fade_distance,
            ..
        } = self.style;
        let fades = fade_distance > 0.0 && puppet.focus.is_alive();
        let nearest = self
            .fade_target
            .as_ref()
            .filter(|target| fades && target.is_alive());
        let fade = nearest.map_or(1.0, |target| {
            (target.position().distance_to(puppet.focus.position()) / fade_distance).min(1.0)
        });
        let faded = tint.with_alpha(tint.a * fade);
        if (puppet.is_tinted() || fades || tint != DEFAULT_TINT)
            && self.applied_tint.replace(faded) != Some(faded)
        {
            puppet.set_tint(faded);
        }
        puppet.place_label(
            if self.is_shown == Some(true) {
                fade
            } else {
                0.0
            },
            snaps,
        );
    }

    fn try_prepare(
        &mut self,
        source: &PuppetSource,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
    ) -> Result<(), PuppetError> {
        let is_current = |bindings: &mut GhostBindings| {
            ghost.as_ref().is_some_and(|ghost| bindings.plays(ghost))
        };
        if let Some(old) = self.bindings.take_if(|bindings| !is_current(bindings)) {
            old.undo();
        }
        let puppet = match self.puppet.take() {
            Some(puppet) => puppet,
            None => {
                let original = source
                    .live_node(player)
                    .filter(|node| !node.is_node_ready());
                self.unready = original.map(|node| (node.clone(), count_parts(&node)));
                source.make_puppet(player)?
            }
        };
        let puppet = self.puppet.insert(puppet);
        let Some(ghost) = ghost.filter(|_| self.bindings.is_none() && puppet.root.is_alive())
        else {
            return Ok(());
        };
        if ghost.space() != puppet.root.space() {
            return Err(PuppetError::WrongSpace(ghost.space()));
        }
        let bindings = self
            .bindings
            .insert(GhostBindings::new(ghost, puppet, &source.listed));
        // A ghost that the game built, such as a beacon, may lack parts on purpose.
        if puppet.is_copy() && !bindings.missing().is_empty() && self.unready.is_none() {
            let names = bindings
                .missing()
                .iter()
                .map(|name| format!("{name:?}"))
                .collect::<Vec<_>>()
                .join(", ");
            godot_warn!(
                "{}: The run plays without {names}, which the character no longer has.",
                describe(player)
            );
        }
        Ok(())
    }
}

fn count_parts(source: &Gd<Node>) -> usize {
    CharacterNode::of_node(source)
        .visible_parts(&[])
        .nodes()
        .len()
}
