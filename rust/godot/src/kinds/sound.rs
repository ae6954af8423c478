//! Audio stream players. A run holds whether each plays and how far it is, and its properties the rest.
//!
//! The copy's own player plays the stream from the recorded time. It is started again after a jump,
//! and otherwise runs on by itself, pitched by the speed of playback.
//!
//! Only a player's latest playback is followed, so sounds that overlap on one player are not told
//! apart. Nothing sounds while playback goes backwards or stands still.

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::{PLAYING, TIME};
use ghost_core::scene::reader::ChannelReader;
use godot::classes::AudioStream;
use godot::prelude::*;

use super::{
    ApplyPhase, Arrival, Driver, LazyChannel, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding,
    SampleOutput, Sampler, SamplerPace,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{ClassInfo, PuppetNode, ShownProperty};

/// The bus that a live level's sounds are on while a clip covers it.
pub(crate) const MUTED_BUS: &str = "GhostReplayMuted";

/// Whether `class` is one of the three audio players. They share no base class, so their methods
/// are called by name throughout this file.
pub(crate) fn is_sound(class: &ClassInfo) -> bool {
    [
        "AudioStreamPlayer",
        "AudioStreamPlayer2D",
        "AudioStreamPlayer3D",
    ]
    .iter()
    .any(|it| class.is(it))
}

/// Whether `value` is [`MUTED_BUS`] in a player's `bus`. We put it there and the game did not, so
/// it is not to be recorded.
pub(super) fn is_muted_bus(property: &ShownProperty, value: &Variant) -> bool {
    property.title == "bus" && value.stringify() == MUTED_BUS
}

/// The kind of the three audio players.
pub(super) struct Sounds;

impl NodeKind for Sounds {
    /// Only a clip has sounds.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        (node.is_in_clip() && is_sound(node.class)).then(|| {
            Box::new(SoundSampler {
                node: node.node.clone(),
                playing: LazyChannel::new(
                    &node.key,
                    PLAYING,
                    ChannelUnit::Plain,
                    Some(false.to_variant()),
                ),
                time: LazyChannel::new(&node.key, TIME, ChannelUnit::Time, Some(0.0.to_variant())),
                playback: None,
                seconds: 0.0,
                is_playing: "playing".into(),
            }) as _
        })
    }

    /// One that never played needs no driver.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if !binding.target.is_copy() || !is_sound(&node.class) {
            return;
        }
        if let Some(playing) = binding.channels.claim(&node.key, PLAYING) {
            let [time, pitch] =
                [TIME, "pitch_scale"].map(|name| binding.channels.claim(&node.key, name));
            binding.add(SoundDriver {
                node: node.node.clone(),
                playing,
                time,
                pitch,
                own_pitch: node.node.get("pitch_scale").try_to().unwrap_or(1.0),
                heard: None,
            });
        }
    }
}

/// Writes each start and stop of one player, and a time that runs on between them.
struct SoundSampler {
    node: Gd<Node>,
    playing: LazyChannel,
    time: LazyChannel,
    /// The id of the playback at the last sample, or `None` while it was silent. Each `play()`
    /// makes a new one, which tells a restart from playing on.
    playback: Option<InstanceId>,
    /// How far the sound is, counted in game time. It runs on through the stream's loops.
    seconds: f64,
    /// The name of the property `playing`.
    is_playing: StringName,
}

impl Sampler for SoundSampler {
    /// The mixer keeps the wall clock's time, so its position is read only as a sound starts. From
    /// there the time is counted here, which makes a straight line that costs a file next to
    /// nothing.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        let playback = self.playback();
        let has_changed = std::mem::replace(&mut self.playback, playback) != playback;
        if let ReadTurn::First(_) = turn {
            self.start(out);
        } else if has_changed {
            self.playing
                .write(out, Value::Bool(playback.is_some()), Timing::Jump);
            if playback.is_some() {
                self.seconds = self.position();
                self.time
                    .write(out, Value::Float(self.seconds), Timing::Jump);
            }
        } else if playback.is_some() && out.delta > 0.0 {
            self.seconds += out.delta * self.node.get("pitch_scale").try_to().unwrap_or(1.0);
            self.time
                .write(out, Value::Float(self.seconds), Timing::Now);
        }
        SamplerPace::EverySample
    }

    fn end(&mut self, out: &mut SampleOutput) {
        if self.playback.take().is_some() {
            self.playing.write(out, Value::Bool(false), Timing::Jump);
        }
    }
}

impl SoundSampler {
    /// Writes the first values as a successor's, so that they do not stand from time 0. A sound is
    /// heard whether its node shows or not, and must not play from before the node came.
    fn start(&mut self, out: &mut SampleOutput) {
        self.seconds = if self.playback.is_some() {
            self.position()
        } else {
            0.0
        };
        // A flag and a number can always be stored.
        _ = self.playing.start(
            out,
            &self.playback.is_some().to_variant(),
            Arrival::Successor,
        );
        _ = self
            .time
            .start(out, &self.seconds.to_variant(), Arrival::Successor);
    }

    /// The id of its latest playback. `None` if it is silent, has been freed, or plays a polyphonic
    /// stream.
    fn playback(&mut self) -> Option<InstanceId> {
        // The engine logs an error if a player without a playback is asked for it.
        let has_one = RawObject::new(&self.node)
            .upcast::<Object>()
            .get(&self.is_playing)?
            .booleanize()
            && self.node.call("has_stream_playback", &[]).booleanize();
        let playback = has_one.then(|| {
            self.node
                .call("get_stream_playback", &[])
                .try_to::<Gd<Object>>()
                .ok()
        })??;
        // An animation's audio track plays through a stream of this class, and is played from the
        // animation on the copy.
        (!playback.is_class("AudioStreamPlaybackPolyphonic")).then(|| playback.instance_id())
    }

    /// Seconds into the stream. A sound that has just started may be a few mixed blocks in, which
    /// still counts as 0.
    fn position(&mut self) -> f64 {
        const JUST_STARTED: f64 = 0.1;
        let position = self
            .node
            .call("get_playback_position", &[])
            .try_to()
            .unwrap_or(0.0);
        if position < JUST_STARTED {
            0.0
        } else {
            position
        }
    }
}

/// Starts and stops one player of a copy.
struct SoundDriver {
    node: Gd<Node>,
    playing: ChannelReader,
    /// Without it, each sound plays from its start.
    time: Option<ChannelReader>,
    /// The channel of `pitch_scale`, which is claimed so that it is not set as a property too.
    pitch: Option<ChannelReader>,
    /// The player's `pitch_scale` before playback, which holds where the run has no channel.
    own_pitch: f64,
    /// The recorded time and the pitch at the last step. `None` while the player is stopped.
    heard: Option<(f64, f64)>,
}

impl SoundDriver {
    /// A sound plays only forwards, and is as much higher or lower as playback is faster or slower.
    fn play(&mut self, pose: &Posing) {
        let Posing {
            ghost, tick, speed, ..
        } = *pose;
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
        // The engine refuses a pitch of 0. These are the bounds that a file's `pitch_scale` has
        // too.
        let pitch = (pitch * speed).clamp(0.01, 16.0);
        let last = self.heard.replace((time, pitch));
        if last.is_none_or(|last| last.1 != pitch) {
            self.node.set("pitch_scale", &pitch.to_variant());
        }
        // The time is kept only to a millisecond, so it may waver. A step back of more than four is
        // the sound starting again.
        if pose.has_jumped || last.is_none_or(|last| time < last.0 - 0.004) {
            let length = self
                .node
                .get("stream")
                .try_to::<Gd<AudioStream>>()
                .map_or(0.0, |stream| stream.get_length());
            // The recorded time runs on through a loop.
            let from = if length > 0.0 { time % length } else { 0.0 };
            self.node.call("play", vslice![from]);
        }
    }
}

impl Driver for SoundDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Effects]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        if self.node.is_instance_valid() && self.node.is_inside_tree() {
            self.play(pose);
        }
    }

    fn undo(&mut self, _: &Ghost) {
        if self.node.is_instance_valid() {
            self.node.set("pitch_scale", &self.own_pitch.to_variant());
            self.node.call("stop", &[]);
        }
    }
}
