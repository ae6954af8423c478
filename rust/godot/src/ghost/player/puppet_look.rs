//! A puppet's tint, its label and its fade near the game's character.
//!
//! These can change on every frame, so each is applied only when it differs from what the puppet was
//! last given.

use super::puppet_view::Visibility;
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use super::clip_view::ClipSettings;
use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{Interpolation, Puppet};
use crate::scene::SceneBlueprint;

/// `tint`'s default. A game that leaves it has not asked for its own ghost or a clip to be tinted.
pub(super) const DEFAULT_TINT: Color = Color::from_rgba(1.0, 1.0, 1.0, 0.5);

/// The player's properties that can change without the puppet being made again.
#[derive(Default)]
pub(super) struct PuppetStyle {
    pub(super) tint: Color,
    /// Empty for no label.
    pub(super) label: GString,
    /// The distance from the character at which the fade begins, in pixels or metres; 0 for no
    /// fade.
    pub(super) fade_distance: f32,
    /// The path of the character to fade near.
    pub(super) fade_path: NodePath,
    /// `relative_to_path`.
    pub(super) reference_path: NodePath,
    pub(super) clip: ClipSettings,
}

/// The style that the game asked for, and how much of it the puppet has been given.
#[derive(Default)]
pub(super) struct PuppetLook {
    style: PuppetStyle,
    /// The part of the live character that moves, once it has been found.
    fade_target: Option<Spatial>,
    /// The tint that the puppet was last given, with the fade in it.
    applied_tint: Option<Color>,
    /// The text of the label that the puppet has, or empty if it has none.
    applied_label: GString,
}

impl PuppetLook {
    /// As it was last set, whether or not the puppet has been given it.
    pub(super) fn style(&self) -> &PuppetStyle {
        &self.style
    }

    /// Takes a new style, and finds the character to fade near. `puppet` says which of its parts moves.
    pub(super) fn set_style(
        &mut self,
        style: PuppetStyle,
        puppet: Option<&Puppet>,
        player: &Gd<Node>,
    ) {
        if style.fade_path != self.style.fade_path || !self.has_fade_target() {
            // Finding the part that moves reads the whole character, so it is kept while the path is
            // the same.
            // A clip never fades, and its level would be read whole.
            let is_clip = puppet.is_some_and(|puppet| puppet.target.is_clip());
            let character = (style.fade_distance > 0.0 && !is_clip)
                .then(|| find_node(player, &style.fade_path))
                .flatten();
            let part = character
                .map(|node| SceneBlueprint::of_node(&node).recorded_part(CopyScope::Character));
            let key = puppet.and_then(|puppet| puppet.focus_key.as_deref());
            self.fade_target = part.and_then(|mut part| {
                let moving = key.and_then(|key| Spatial::new(part.find_mut(key)?.node()?.clone()));
                moving.or_else(|| part.focus())
            });
        }
        self.style = style;
    }

    fn has_fade_target(&self) -> bool {
        self.fade_target.as_ref().is_some_and(Spatial::is_alive)
    }

    /// Whether it is to fade near a character that is not there, and so has to look again.
    pub(super) fn lacks_fade_target(&self) -> bool {
        self.style.fade_distance > 0.0 && !self.has_fade_target()
    }

    /// Drops the part to fade near, so that the next [`Self::set_style`] looks for it again.
    pub(super) fn forget_fade_target(&mut self) {
        self.fade_target = None;
    }

    /// Whether it has work to do while playback stands still.
    pub(super) fn follows_the_game(&self) -> bool {
        self.style.fade_distance > 0.0 || !self.applied_label.is_empty()
    }

    /// The tint for a clip's picture. A clip is opaque until the game chooses a tint.
    pub(super) fn clip_tint(&self) -> Color {
        Some(self.style.tint)
            .filter(|tint| *tint != DEFAULT_TINT)
            .unwrap_or(Color::WHITE)
    }

    /// Makes the label anew under `player`, if its text has changed.
    pub(super) fn apply_label_text(&mut self, puppet: &mut Puppet, player: &mut Gd<Node>) {
        if self.style.label != self.applied_label {
            puppet.set_label(&self.style.label, player);
            self.applied_label = self.style.label.clone();
        }
    }

    /// Applies the tint and the fade, and moves the label along.
    pub(super) fn apply(
        &mut self,
        puppet: &mut Puppet,
        visibility: Visibility,
        interpolation: Interpolation,
    ) {
        if !puppet.root.is_alive() {
            return;
        }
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
        // From 0 where the two meet, to 1 at `fade_distance` and beyond.
        let fade = nearest.map_or(1.0, |target| {
            (target.position().distance_to(puppet.focus.position()) / fade_distance).min(1.0)
        });
        // The label fades too, but takes no part of the tint, so that a faint ghost's name can be read.
        let faded = tint.with_alpha(tint.a * fade);
        // A ghost that the game built keeps its own materials until there is a reason to replace them.
        if (puppet.is_tinted() || fades || tint != DEFAULT_TINT)
            && self.applied_tint.replace(faded) != Some(faded)
        {
            puppet.set_tint(faded);
        }
        let opacity = match visibility {
            Visibility::Shown => fade,
            Visibility::Hidden => 0.0,
        };
        puppet.place_label(opacity, interpolation);
    }
}
