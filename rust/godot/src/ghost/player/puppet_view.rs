//! A puppet with the run that it plays and the look that it has.

use std::sync::Arc;

use ghost_core::ghost::Ghost;
use godot::classes::Engine;
use godot::prelude::*;

use super::ghost_bindings::GhostBindings;
use super::puppet_source::{PuppetSource, wrong_space};
use crate::engine::misuse::{describe, misuse};
use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{CharacterNode, Puppet};

pub(super) const DEFAULT_TINT: Color = Color::from_rgba(1.0, 1.0, 1.0, 0.5);

/// What to show.
#[derive(Clone, Copy)]
pub(super) struct PoseRequest {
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
pub(super) struct PuppetView {
    performance: Option<GhostBindings>,
    /// Set while a step needs nothing but [`GhostBindings::glide`].
    can_glide: bool,
    has_events: bool,
    /// The puppet's original and its number of parts, if it was taken before its `_ready`.
    unready: Option<(Gd<Node>, usize)>,
    puppet: Option<Puppet>,
    /// A fault that was logged, so that it is not logged on every call.
    complaint: String,
    style: PuppetStyle,
    fade_target: Option<Spatial>,
    applied_tint: Option<Color>,
    applied_label: GString,
    is_shown: Option<bool>,
}

impl PuppetView {
    pub(super) fn root(&self) -> Option<&Spatial> {
        self.puppet.as_ref().map(|puppet| &puppet.root)
    }

    pub(super) fn missing(&self) -> &[String] {
        self.performance
            .as_ref()
            .map_or(&[], GhostBindings::missing)
    }

    pub(super) fn has_events(&self) -> bool {
        self.has_events
    }

    /// Whether the puppet may have to be made again.
    pub(super) fn is_provisional(&self) -> bool {
        self.unready.is_some()
    }

    /// Whether the character to fade near is gone, and may have been replaced.
    pub(super) fn lacks_fade_target(&self) -> bool {
        self.style.fade_distance > 0.0
            && self
                .fade_target
                .as_ref()
                .is_none_or(|target| !target.is_alive())
    }

    /// Lets go of the puppet.
    pub(super) fn dismiss(&mut self) {
        let Self {
            performance,
            puppet,
            ..
        } = std::mem::take(self);
        performance.into_iter().for_each(GhostBindings::undo);
        puppet.into_iter().for_each(Puppet::discard);
    }

    /// Makes the puppet if there is none, and matches `ghost` to it if that is new. With `must_play`
    /// it is an error if that fails.
    pub(super) fn prepare(
        &mut self,
        casting: &PuppetSource,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
        must_play: bool,
    ) {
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
        if has_grown || self.root().is_some_and(|root| !root.is_alive()) {
            self.dismiss();
        }
        self.has_events = ghost
            .as_ref()
            .is_some_and(|ghost| !ghost.events().is_empty());
        if let Err(fault) = self.try_prepare(casting, ghost, player)
            && must_play
            && fault != self.complaint
            && !Engine::singleton().is_editor_hint()
        {
            misuse(player, &fault);
            self.complaint = fault;
        }
    }

    pub(super) fn set_style(&mut self, style: PuppetStyle, player: &mut Gd<Node>) {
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
        self.can_glide = false;
    }

    /// Does a plain step if no script can run in it. False if [`Self::show`] is needed.
    #[inline]
    pub(super) fn glide(&mut self, cue: PoseRequest) -> bool {
        match (&mut self.performance, cue) {
            (
                Some(performance),
                PoseRequest {
                    time: Some(time),
                    visible: true,
                    jumped: false,
                    in_tick: true,
                },
            ) if self.can_glide => performance.glide(time),
            _ => false,
        }
    }

    pub(super) fn show(&mut self, cue: PoseRequest) {
        let Some(puppet) = self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()) else {
            return;
        };
        let (mut visible, mut jumped) = (false, cue.jumped);
        if let (Some(performance), Some(time)) = (&mut self.performance, cue.time) {
            jumped |= performance.pose(time, cue.jumped);
            visible = cue.visible && performance.is_root_visible();
        }
        if self.is_shown.replace(visible) != Some(visible) && puppet.root.is_alive() {
            puppet.root.set_visible(visible);
            jumped = true;
        }
        // The engine ignores this for a hidden node, so it comes after showing.
        let snaps = jumped || !cue.in_tick;
        if snaps && visible && puppet.root.is_alive() {
            puppet.root.node().reset_physics_interpolation();
        }
        let is_plain = self.applied_label.is_empty() && self.style.fade_distance <= 0.0;
        if cue.jumped || !is_plain {
            self.dress(snaps);
        }
        self.can_glide = is_plain && visible && self.unready.is_none();
    }

    /// Applies the tint, the fade and the label.
    pub(super) fn dress(&mut self, snaps: bool) {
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
        casting: &PuppetSource,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
    ) -> Result<(), String> {
        let is_current = |performance: &mut GhostBindings| {
            ghost.as_ref().is_some_and(|ghost| performance.plays(ghost))
        };
        if let Some(old) = self
            .performance
            .take_if(|performance| !is_current(performance))
        {
            old.undo();
        }
        let puppet = match self.puppet.take() {
            Some(puppet) => puppet,
            None => {
                let source = casting
                    .source(player)
                    .filter(|source| !source.is_node_ready());
                self.unready = source.map(|source| (source.clone(), count_parts(&source)));
                casting.cast(player)?
            }
        };
        let puppet = self.puppet.insert(puppet);
        let Some(ghost) = ghost.filter(|_| self.performance.is_none() && puppet.root.is_alive())
        else {
            return Ok(());
        };
        if ghost.space() != puppet.root.space() {
            return Err(wrong_space(ghost.space()));
        }
        let performance =
            self.performance
                .insert(GhostBindings::new(ghost, puppet, &casting.listed));
        // A ghost that the game built, such as a beacon, may lack parts on purpose.
        if puppet.is_copy() && !performance.missing().is_empty() && self.unready.is_none() {
            let names = performance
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
