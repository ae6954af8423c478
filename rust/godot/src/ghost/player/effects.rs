//! Drives the nodes that a pose cannot hold still: sounds and particles run on by themselves.

use ghost_core::ghost::Ghost;
use godot::classes::AudioStream;
use godot::prelude::*;

use super::audio_tracks::AudioTrackDriver;
use super::reader::{ChannelFinder, ChannelReader};
use crate::ghost::puppet::{PARTICLES, SOUND_CHANNELS, SOUNDS};

pub(super) enum EffectDriver {
    Sound(SoundDriver),
    Particles(ParticleDriver),
    AudioTracks(AudioTrackDriver),
}

impl EffectDriver {
    pub(super) fn new(channels: &mut ChannelFinder, key: &str, node: &Gd<Node>) -> Option<Self> {
        let mut claim = |name: &str| channels.claim(&format!("{key}:{name}"));
        let number = |name: &str| node.get(name).try_to().unwrap_or(1.0);
        if SOUNDS.iter().any(|class| node.is_class(*class)) {
            let ([playing, time], pitch) = (SOUND_CHANNELS.map(&mut claim), claim("pitch_scale"));
            return Some(Self::Sound(SoundDriver {
                node: node.clone(),
                playing: playing?,
                time,
                pitch,
                own_pitch: number("pitch_scale"),
                heard: None,
            }));
        }
        PARTICLES
            .iter()
            .any(|class| node.is_class(*class))
            .then(|| {
                Self::Particles(ParticleDriver {
                    node: node.clone(),
                    emitting: claim("emitting"),
                    own_speed: number("speed_scale"),
                    shown: None,
                })
            })
    }

    /// `speed` is that of playback, and 0 while it stands still or is hidden.
    pub(super) fn apply(&mut self, ghost: &Ghost, tick: f64, speed: f64, jumped: bool) {
        match self {
            Self::Sound(sound) if is_usable(&sound.node) => sound.apply(ghost, tick, speed, jumped),
            Self::Particles(particles) if is_usable(&particles.node) => {
                particles.apply(ghost, tick, speed, jumped)
            }
            Self::AudioTracks(tracks) => tracks.apply(ghost, tick, speed, jumped),
            _ => {}
        }
    }

    pub(super) fn undo(self) {
        let (mut node, property, own) = match self {
            Self::AudioTracks(mut tracks) => return tracks.silence(),
            Self::Sound(sound) => (sound.node, "pitch_scale", sound.own_pitch),
            Self::Particles(particles) => (particles.node, "speed_scale", particles.own_speed),
        };
        if node.is_instance_valid() {
            node.set(property, &own.to_variant());
            node.set("playing", &false.to_variant());
        }
    }
}

fn is_usable(node: &Gd<Node>) -> bool {
    node.is_instance_valid() && node.is_inside_tree()
}

pub(super) struct SoundDriver {
    node: Gd<Node>,
    playing: ChannelReader,
    time: Option<ChannelReader>,
    pitch: Option<ChannelReader>,
    own_pitch: f64,
    /// While it plays, the recorded time and the pitch of the last step.
    heard: Option<(f64, f64)>,
}

impl SoundDriver {
    /// A sound plays only forwards, and is as much higher or lower as playback is faster or slower.
    fn apply(&mut self, ghost: &Ghost, tick: f64, speed: f64, jumped: bool) {
        if speed <= 0.0 || self.playing.is_true(ghost, tick) != Some(true) {
            if self.heard.take().is_some() {
                self.node.call("stop", &[]);
            }
            return;
        }
        let time = self
            .time
            .as_mut()
            .map_or(0.0, |time| time.number(ghost, tick))
            .max(0.0);
        let pitch = self
            .pitch
            .as_mut()
            .map_or(self.own_pitch, |pitch| pitch.number(ghost, tick));
        let pitch = (pitch * speed).clamp(0.01, 16.0);
        let last = self.heard.replace((time, pitch));
        if last.is_none_or(|last| last.1 != pitch) {
            self.node.set("pitch_scale", &pitch.to_variant());
        }
        // The time is kept to a millisecond, so a step back of more is the sound starting again.
        if jumped || last.is_none_or(|last| time < last.0 - 0.004) {
            let length = self
                .node
                .get("stream")
                .try_to::<Gd<AudioStream>>()
                .map_or(0.0, |stream| stream.get_length());
            let from = if length > 0.0 { time % length } else { 0.0 };
            self.node.call("play", vslice![from]);
        }
    }
}

pub(super) struct ParticleDriver {
    node: Gd<Node>,
    emitting: Option<ChannelReader>,
    own_speed: f64,
    /// Whether it was visible and emitting at the last step, and at which speed.
    shown: Option<(bool, bool, f64)>,
}

impl ParticleDriver {
    /// The engine cannot run particles backwards or seek them, so after a jump they start afresh.
    fn apply(&mut self, ghost: &Ghost, tick: f64, speed: f64, jumped: bool) {
        let is_visible = self.node.call("is_visible_in_tree", &[]).booleanize();
        let is_emitting = self
            .emitting
            .as_mut()
            .and_then(|emitting| emitting.is_true(ghost, tick))
            == Some(true);
        let last = self.shown.replace((is_visible, is_emitting, speed));
        if last.is_none_or(|last| last.2 != speed) {
            self.node.set(
                "speed_scale",
                &(self.own_speed * speed.abs()).min(64.0).to_variant(),
            );
        }
        let starts_afresh = is_visible && (jumped || last.is_none_or(|last| !last.0));
        if starts_afresh {
            // Keeping the seed draws nothing from the game's random numbers.
            self.node.call("restart", vslice![true]);
        }
        if starts_afresh || last.is_none_or(|last| last.1 != is_emitting) {
            self.node.set("emitting", &is_emitting.to_variant());
        }
    }
}
