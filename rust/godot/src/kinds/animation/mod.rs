//! Animation players and animated sprites.
//!
//! A run holds which animation a player has and where it is, and none of what that sets: the puppet's
//! own player sets it again. [`sampler`] reads that and [`cross_fade`] measures fades, [`driver`] seeks
//! the puppet's player and [`audio_tracks`] plays its sounds. [`tracks`] says what an animation sets,
//! and takes out the tracks that would do more.
//!
//! The puppet must therefore have the same animations as the character had. An `AnimationTree` has
//! a kind of its own, which shares [`tracks`].

mod audio_tracks;
mod cross_fade;
mod driver;
mod sampler;
mod tracks;

use ghost_core::scene::channel_name::ANIMATION;
use godot::classes::{AnimationMixer, AnimationPlayer};

pub(crate) use tracks::track_target;
pub(super) use tracks::{make_settable, note_animated, take_over_mixer};

use super::{NodeKind, RecordedNode, RunBinding, SampleOutput, Sampler, Takeover};
use crate::scene::{ClassInfo, PuppetNode};

/// The kind of `AnimationPlayer`s. It also stops animated sprites, whose frames are properties.
pub(super) struct Animations;

impl NodeKind for Animations {
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        // A player that is made from its class has no animations, so what it moves is read instead.
        if node.template.is_bare {
            return None;
        }
        Some(Box::new(sampler::AnimationSampler::new(
            &node.key,
            node.cast()?,
        )))
    }

    /// Takes the clock from a player, and pauses an animated sprite. A sprite that was playing is
    /// played again when a ghost that the game built is given back.
    fn take_over(&self, node: &PuppetNode, takeover: &mut Takeover) {
        if let Some(player) = node.cast::<AnimationPlayer>() {
            take_over_mixer(player.upcast(), takeover);
        } else if node.class.is("AnimatedSprite2D") || node.class.is("AnimatedSprite3D") {
            let mut sprite = node.node.clone();
            if sprite.call("is_playing", &[]).booleanize() {
                takeover.loans.call_later(&sprite, "play", Vec::new());
            }
            sprite.call("pause", &[]);
        }
    }

    fn needs_takeover(&self, name: &str) -> bool {
        name == ANIMATION || name == "frame"
    }

    fn binds_every(&self, class: &ClassInfo) -> bool {
        class.is("AnimationPlayer")
    }

    /// It also tells `binding` what the player's animations set, for the kinds after it.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let Some(player) = node.cast::<AnimationPlayer>() else {
            return;
        };
        // This driver only peeks at the channels, so it must come before the one that claims them.
        if binding.target.is_clip()
            && let Some(tracks) = audio_tracks::AudioTrackDriver::new(binding, &node.key, &player)
        {
            binding.add(tracks);
        }
        if let Some(driver) = driver::AnimationDriver::new(binding, &node.key, player.clone()) {
            note_animated(&player.upcast::<AnimationMixer>(), binding);
            binding.add(driver);
        }
    }
}
