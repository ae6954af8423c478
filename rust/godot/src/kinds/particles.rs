//! Particles. A run holds when they are emitted and restarted, and not where each one flies.
//!
//! The copy's emitter simulates its own, at the speed of playback. They look like the game's, and
//! are not the same ones.
//!
//! A restart is noticed by the new seed that it draws. One that keeps its seed, as an emitter with
//! `use_fixed_seed` does, is not seen.

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::{BURSTS, EMITTING};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::reader::ChannelReader;
use godot::prelude::*;

use super::properties::{ReadMethod, ValueSampler};
use super::{
    ApplyPhase, Driver, LazyChannel, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding,
    SampleOutput, Sampler, SamplerPace,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{ClassInfo, PuppetNode};

/// The kind of the four emitters. They share no base class, so their methods are called by name.
pub(super) struct Particles;

impl NodeKind for Particles {
    /// A character's emitters are followed only if its recorder says so.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if node.options.scope == CopyScope::Character || !node.class.is_emitter() {
            return None;
        }
        let emitter = RawObject::new(node.node).upcast();
        // Its value at rest is no help, as a burst ends by itself.
        let emitting = LazyChannel::new(&node.key, EMITTING, ChannelUnit::Plain, None);
        Some(Box::new(ParticleSampler {
            emitter,
            emitting: ValueSampler::new(emitting, emitter, ReadMethod::Property(EMITTING.into())),
            bursts: LazyChannel::new(&node.key, BURSTS, ChannelUnit::Plain, Some(0.to_variant())),
            burst_count: 0,
            seed: "seed".into(),
            last_seed: None,
        }))
    }

    fn binds_every(&self, class: &ClassInfo) -> bool {
        class.is_emitter()
    }

    /// Each of a copy's gets a driver, channels or not, since its speed has to follow playback.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if binding.target.is_copy() && node.class.is_emitter() {
            let [emitting, bursts, speed] = [EMITTING, BURSTS, "speed_scale"]
                .map(|name| binding.channels.claim(&node.key, name));
            binding.add(ParticleDriver {
                node: node.node.clone(),
                emitting,
                bursts,
                speed,
                own_speed: node.node.get("speed_scale").try_to().unwrap_or(1.0),
                shown: None,
            });
        }
    }
}

/// Writes whether one emitter emits, and each restart of it.
struct ParticleSampler {
    emitter: RawObject<Object>,
    emitting: ValueSampler,
    /// A number that changes with each `restart()`.
    bursts: LazyChannel,
    /// The value that `bursts` was last given.
    burst_count: i64,
    /// The name of the property by which a restart is noticed.
    seed: StringName,
    /// Its value at the last sample.
    last_seed: Option<Variant>,
}

impl Sampler for ParticleSampler {
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        // No signal tells of `restart()`, and `emitting` may stay as it is. It does draw a new seed.
        let seed = self.emitter.get(&self.seed);
        let has_restarted = std::mem::replace(&mut self.last_seed, seed) != self.last_seed;
        if let ReadTurn::First(arrival) = turn {
            // A flag can always be stored.
            _ = self.emitting.start(out, arrival);
            return SamplerPace::EverySample;
        }
        self.emitting.read(out);
        if has_restarted {
            // Counting in a ring keeps the channel's values few.
            self.burst_count = self.burst_count % 16 + 1;
            self.bursts
                .write(out, Value::Int(self.burst_count), Timing::Jump);
        }
        SamplerPace::EverySample
    }
}

/// What an emitter was told at the last step.
#[derive(Clone, Copy)]
struct EmitterState {
    /// Whether it is visible in the tree. An emitter that comes into view starts afresh.
    is_visible: bool,
    is_emitting: bool,
    /// The index of the value in the channel of restarts. Any other index than the last is a
    /// restart.
    burst: Option<usize>,
    /// The recorded `speed_scale` times the speed of playback, without its sign. At 0 the particles
    /// freeze.
    speed: f64,
}

/// Turns one emitter on and off, restarts it, and keeps its speed to that of playback.
struct ParticleDriver {
    node: Gd<Node>,
    /// Without it, the emitter stays off.
    emitting: Option<ChannelReader>,
    bursts: Option<ChannelReader>,
    /// The channel of `speed_scale`, which is claimed so that it is not set as a property too.
    speed: Option<ChannelReader>,
    /// The emitter's `speed_scale` before playback, which holds where the run has no channel.
    own_speed: f64,
    /// `None` before the first step.
    shown: Option<EmitterState>,
}

impl Driver for ParticleDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Effects]
    }

    /// The engine cannot run particles backwards or seek them, so after a jump they start afresh.
    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        /// The most that a file's `speed_scale` may be, which also bounds the product with
        /// playback's speed.
        const FASTEST: f64 = 64.0;
        if !self.node.is_instance_valid() || !self.node.is_inside_tree() {
            return;
        }
        let (ghost, tick) = (pose.ghost, pose.tick);
        let own_speed = self
            .speed
            .as_mut()
            .map_or(self.own_speed, |it| it.number(ghost, tick));
        let is_visible = self.node.call("is_visible_in_tree", &[]).booleanize();
        let now = EmitterState {
            is_visible,
            // A hidden one is not restarted, and turning it on would then draw a random number.
            is_emitting: is_visible
                && self
                    .emitting
                    .as_mut()
                    .and_then(|it| it.is_true(ghost, tick))
                    == Some(true),
            burst: self.bursts.as_mut().and_then(|it| it.index(ghost, tick)),
            speed: (own_speed * pose.speed).abs().min(FASTEST),
        };
        let last = self.shown.replace(now);
        if last.is_none_or(|last| last.speed != now.speed) {
            self.node.set("speed_scale", &now.speed.to_variant());
        }
        let is_new =
            pose.has_jumped || last.is_none_or(|last| !last.is_visible || last.burst != now.burst);
        let starts_afresh = now.is_visible && is_new;
        if starts_afresh {
            // Keeping the seed draws nothing from the game's random numbers.
            self.node.call("restart", vslice![true]);
        }
        // `restart()` turns the emitter on, so it has to be told again if it is to be off.
        if starts_afresh || last.is_none_or(|last| last.is_emitting != now.is_emitting) {
            self.node.set(EMITTING, &now.is_emitting.to_variant());
        }
    }

    fn undo(&mut self, _: &Ghost) {
        if self.node.is_instance_valid() {
            self.node.set("speed_scale", &self.own_speed.to_variant());
        }
    }
}
