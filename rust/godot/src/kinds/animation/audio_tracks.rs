//! Plays the audio tracks of a clip's animations. The engine does so only for an `AnimationPlayer`
//! that keeps its own time, and a puppet's is sought to each pose.
//!
//! A sound starts when playback passes its keyframe going forwards. After a seek or a pause, one
//! that would be half played is not taken up again.

use ghost_core::ghost::Ghost;
use ghost_core::scene::channel_name::{ANIMATION, TIME};
use ghost_core::scene::reader::ChannelReader;
use godot::classes::animation::{LoopMode, TrackType};
use godot::classes::{Animation, AnimationPlayer};
use godot::prelude::*;

use super::track_target;
use crate::engine::variant::to_gstring;
use crate::kinds::{ApplyPhase, Driver, Posing, RunBinding, is_sound};
use crate::scene::ClassInfo;

/// A step of this many seconds of the animation, or more, is a jump and passes no keyframe.
const LONGEST_STEP: f64 = 0.25;

/// A point of an audio track at which `sound` starts to play `stream`.
struct AudioKeyframe {
    /// Seconds into the animation.
    time: f64,
    /// The copy's audio player.
    sound: Gd<Node>,
    stream: Variant,
    /// Seconds into the stream.
    start_offset: f32,
}

/// All that one animation's audio tracks play.
#[derive(Default)]
struct AudioKeyframes {
    keyframes: Vec<AudioKeyframe>,
    /// The animation's length, if it loops.
    period: Option<f64>,
}

/// Starts the sounds of one `AnimationPlayer`'s audio tracks as playback passes their keyframes.
pub(super) struct AudioTrackDriver {
    /// Another reader of the channel of names, which the animation's own driver claims.
    name: ChannelReader,
    /// The same for the channel of times, which runs on through loops.
    time: ChannelReader,
    /// For each value of the channel of names.
    animations: Vec<AudioKeyframes>,
    /// The place in `animations` and the recorded time, at the last step.
    last: Option<(usize, f64)>,
    /// Whether nothing has been started since all was last stopped.
    is_silent: bool,
}

impl AudioTrackDriver {
    /// `None` unless one of the recorded animations has an audio keyframe. It claims no channel.
    pub(super) fn new(
        binding: &RunBinding,
        key: &str,
        player: &Gd<AnimationPlayer>,
    ) -> Option<Self> {
        let ghost = binding.ghost;
        let [name, time] = [ANIMATION, TIME].map(|name| binding.channels.peek(key, name));
        let (name, time) = (name?, time?);
        let animations = name.values(ghost).iter().map(|value| {
            let title = StringName::from(&to_gstring(value.as_str().unwrap_or_default()));
            let animation = player
                .has_animation(&title)
                .then(|| player.get_animation(&title))
                .flatten();
            animation
                .map(|animation| audio_keyframes(player, &animation))
                .unwrap_or_default()
        });
        let animations: Vec<_> = animations.collect();
        let has_keyframes = animations
            .iter()
            .any(|animation| !animation.keyframes.is_empty());
        has_keyframes.then_some(Self {
            name,
            time,
            animations,
            last: None,
            is_silent: true,
        })
    }

    /// Starts the sounds whose keyframes have been passed since the last step.
    fn play(&mut self, pose: &Posing) {
        let (ghost, tick) = (pose.ghost, pose.tick);
        let Some(index) = self.name.index(ghost, tick) else {
            return;
        };
        let time = self.time.number(ghost, tick);
        // Keyframes later than this, up to `time`, are due.
        let after = match self.last.replace((index, time)) {
            _ if pose.speed <= 0.0 || pose.has_jumped => return self.silence(),
            // The time is kept only to a millisecond, so it may waver. A step back of more than
            // four is the animation starting again.
            Some((last, last_time)) if last == index && time > last_time - 0.004 => last_time,
            // Just under zero, so that a keyframe at the very start is passed.
            _ => -1e-9,
        };
        let AudioKeyframes { keyframes, period } = &mut self.animations[index];
        for keyframe in keyframes
            .iter_mut()
            .filter(|keyframe| time - after < LONGEST_STEP && keyframe.sound.is_instance_valid())
        {
            // In a loop, the last time that this keyframe came round.
            let latest = keyframe.time
                + period.map_or(0.0, |period| {
                    ((time - keyframe.time) / period).floor() * period
                });
            if after < latest && latest <= time && keyframe.sound.is_inside_tree() {
                keyframe.sound.set("stream", &keyframe.stream);
                keyframe.sound.call("play", vslice![keyframe.start_offset]);
                self.is_silent = false;
            }
        }
    }

    /// Stops all that it may have started, as after a jump or a pause.
    fn silence(&mut self) {
        if !std::mem::replace(&mut self.is_silent, true) {
            let keyframes = self
                .animations
                .iter_mut()
                .flat_map(|animation| &mut animation.keyframes);
            keyframes
                .filter(|keyframe| keyframe.sound.is_instance_valid())
                .for_each(|keyframe| _ = keyframe.sound.call("stop", &[]));
        }
    }
}

impl Driver for AudioTrackDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Effects]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        self.play(pose);
    }

    fn undo(&mut self, _: &Ghost) {
        self.silence();
    }
}

/// The keyframes of `animation` whose tracks lead to an audio player of the copy. Disabled tracks
/// count too, since taking the player over has disabled them.
fn audio_keyframes(player: &Gd<AnimationPlayer>, animation: &Gd<Animation>) -> AudioKeyframes {
    let mut keyframes = Vec::new();
    for track in (0..animation.get_track_count())
        .filter(|track| animation.track_get_type(*track) == TrackType::AUDIO)
    {
        let sound = track_target(&player.clone().upcast(), &animation.track_get_path(track));
        if let Some(sound) = sound.filter(|sound| is_sound(&ClassInfo::of(sound))) {
            keyframes.extend((0..animation.track_get_key_count(track)).map(|keyframe| {
                AudioKeyframe {
                    time: animation.track_get_key_time(track, keyframe),
                    sound: sound.clone(),
                    stream: animation
                        .audio_track_get_key_stream(track, keyframe)
                        .to_variant(),
                    start_offset: animation.audio_track_get_key_start_offset(track, keyframe),
                }
            }));
        }
    }
    let length = f64::from(animation.get_length());
    AudioKeyframes {
        keyframes,
        period: (animation.get_loop_mode() == LoopMode::LINEAR && length > 0.0).then_some(length),
    }
}
