//! Measures an `AnimationPlayer`'s cross-fades.
//!
//! The engine does not say that one is under way, and `play()` takes a blend time that nothing
//! keeps. A fade is therefore as long as the nodes differ from what the new animation alone gives.
//!
//! Its length is known only when it is over, and is written then. A player's `cross_fades`, in the
//! core, finds from the other channels where it began.

use ghost_core::Value;
use ghost_core::scene::channel_name::{FADE, channel};
use godot::classes::animation::{TrackType, UpdateMode};
use godot::classes::{Animation, AnimationPlayer, Skeleton3D};
use godot::prelude::*;

use super::track_target;
use crate::kinds::SampleOutput;

/// How many tracks are compared, spread over the animation's.
const MOST_TRACKS: usize = 12;

/// A difference that ends within this time is no fade. A player that moves in frames shows a new
/// animation up to this late without one.
const SHORTEST_SECONDS: f64 = 0.045;

/// Measuring ends after this time. A track that still differs then is set by code as well.
const LONGEST_SECONDS: f64 = 2.0;

/// A track of the new animation, and where to read what the node shows of it.
struct ComparedTrack {
    /// Its number in the animation.
    index: i32,
    kind: TrackType,
    /// The live node that it sets.
    node: Gd<Node>,
    /// What is read on the node: `Ok` has a property's path, and `Err` the index of a bone, whose
    /// rotation is compared. `Err` is no failure.
    place: Result<NodePath, i32>,
}

/// Finds the length of each of one player's fades, and writes it for one tick after the fade's end.
pub(super) struct CrossFadeMeter {
    /// The whole name of the channel of lengths.
    channel: String,
    /// The animation that is fading in. `None` while nothing is being measured.
    animation: Option<Gd<Animation>>,
    /// The tracks that still differ.
    tracks: Vec<ComparedTrack>,
    /// Seconds since the new animation began.
    elapsed: f64,
    /// The value of `elapsed` when a track last stopped differing, which is the fade's length so
    /// far.
    measured: f64,
    /// The length of the last whole fade, which is taken for one that another cuts short.
    usual: f64,
    /// Whether the channel holds a fade's length, and has to be put back to 0.
    is_written: bool,
}

impl CrossFadeMeter {
    /// For the player with this key.
    pub(super) fn new(key: &str) -> Self {
        Self {
            channel: channel(key, FADE),
            animation: None,
            tracks: Vec::new(),
            elapsed: 0.0,
            measured: 0.0,
            usual: 0.0,
            is_written: false,
        }
    }

    /// Ends any measurement, as the player has changed its animation or has stopped or started.
    ///
    /// `faded_in` is the new animation if the player went from one that played to another, and a
    /// new measurement then begins.
    pub(super) fn switch(
        &mut self,
        out: &mut SampleOutput,
        player: &Gd<AnimationPlayer>,
        faded_in: Option<&Gd<Animation>>,
    ) {
        // A fade that is cut short was most likely as long as the last whole one.
        let cut_short = if self.animation.is_some() && self.elapsed < self.usual {
            self.usual
        } else {
            self.measured
        };
        self.write(
            out,
            if self.animation.is_some() {
                cut_short
            } else {
                0.0
            },
        );
        (self.animation, self.elapsed, self.measured) = (faded_in.cloned(), 0.0, 0.0);
        self.tracks = faded_in
            .map(|animation| compared_tracks(player, animation))
            .unwrap_or_default();
    }

    /// Goes on measuring. A fade's length is written once it is over.
    pub(super) fn read(&mut self, out: &mut SampleOutput, player: &Gd<AnimationPlayer>) {
        let Some(animation) = &self.animation else {
            return self.write(out, 0.0);
        };
        self.elapsed += out.delta;
        let (position, differing) = (player.get_current_animation_position(), self.tracks.len());
        // A track that has once agreed is done with, even if it differs again later.
        self.tracks
            .retain(|track| track.differs(animation, position));
        if self.tracks.len() < differing {
            self.measured = self.elapsed;
        }
        let is_over = self.tracks.is_empty() || self.elapsed > LONGEST_SECONDS;
        self.write(out, if is_over { self.measured } else { 0.0 });
        if is_over {
            self.animation = None;
            self.usual = if self.is_written {
                self.measured
            } else {
                self.usual
            };
        }
    }

    /// Stores a fade's length in milliseconds, or 0 if it is too short to be a fade.
    ///
    /// The channel is touched only for a fade, and for the 0 that follows one.
    fn write(&mut self, out: &mut SampleOutput, seconds: f64) {
        let is_fade = seconds > SHORTEST_SECONDS;
        if std::mem::replace(&mut self.is_written, is_fade) || is_fade {
            let milliseconds = if is_fade {
                (seconds * 1000.0).round() as i64
            } else {
                0
            };
            out.set_step(&self.channel, Value::Int(0), Value::Int(milliseconds));
        }
    }
}

impl ComparedTrack {
    /// Whether the node shows something else than `animation` alone would give it at `time`.
    ///
    /// False wherever that cannot be told, so that such a track does not prolong the fade.
    fn differs(&self, animation: &Gd<Animation>, time: f64) -> bool {
        if !self.node.is_instance_valid() || self.index >= animation.get_track_count() {
            return false;
        }
        let wanted = match self.kind {
            TrackType::POSITION_3D => animation
                .position_track_interpolate(self.index, time)
                .to_variant(),
            TrackType::ROTATION_3D => animation
                .rotation_track_interpolate(self.index, time)
                .to_variant(),
            _ => animation.value_track_interpolate(self.index, time),
        };
        let shown = match (&self.place, self.node.clone().try_cast::<Skeleton3D>()) {
            (Ok(path), _) => self.node.get_indexed(path),
            (Err(bone), Ok(skeleton)) if *bone < skeleton.get_bone_count() => {
                skeleton.get_bone_pose_rotation(*bone).to_variant()
            }
            _ => return false,
        };
        let (Some(wanted), Some(shown)) = (numbers(&wanted), numbers(&shown)) else {
            return false;
        };
        // A quaternion and its negative are one rotation.
        let distance = match self.kind {
            TrackType::ROTATION_3D => wanted.distance(shown).min(wanted.distance(-shown)),
            _ => wanted.distance(shown),
        };
        // The margin grows with the value, as the rounding of 32-bit floats does.
        distance > 1e-4 * wanted.length().max(1.0)
    }
}

/// Up to [`MOST_TRACKS`] tracks of `animation` that blend and can be read back.
fn compared_tracks(player: &Gd<AnimationPlayer>, animation: &Gd<Animation>) -> Vec<ComparedTrack> {
    let compared = |index: i32| {
        let (kind, path) = (
            animation.track_get_type(index),
            animation.track_get_path(index),
        );
        let node = track_target(&player.clone().upcast(), &path)?;
        let inner = path.get_concatenated_subnames();
        let place = match (kind, node.clone().try_cast::<Skeleton3D>()) {
            (TrackType::VALUE, _)
                if animation.value_track_get_update_mode(index) == UpdateMode::CONTINUOUS =>
            {
                Ok(format!(":{inner}").as_str().into())
            }
            (TrackType::ROTATION_3D, Ok(skeleton)) if !inner.is_empty() => {
                Err(Some(skeleton.find_bone(&GString::from(&inner))).filter(|bone| *bone >= 0)?)
            }
            (TrackType::ROTATION_3D, _) if inner.is_empty() => Ok(":quaternion".into()),
            (TrackType::POSITION_3D, _) if inner.is_empty() => Ok(":position".into()),
            _ => return None,
        };
        Some(ComparedTrack {
            index,
            kind,
            node,
            place,
        })
    };
    let count = animation.get_track_count();
    // An odd step, since a bone's tracks often come in pairs.
    let spread = (0..count).step_by((count as usize / (2 * MOST_TRACKS)) | 1);
    let is_used = |index: &i32| {
        animation.track_is_enabled(*index) && animation.track_get_key_count(*index) > 0
    };
    spread
        .filter(is_used)
        .filter_map(compared)
        .take(MOST_TRACKS)
        .collect()
}

/// A value of up to four floats, padded with zeros.
fn numbers(value: &Variant) -> Option<glam::Vec4> {
    match crate::engine::variant::to_value(value).ok()? {
        Value::Float(number) => Some(glam::Vec4::X * number as f32),
        Value::Floats(_, items) if items.len() <= 4 => {
            Some(std::array::from_fn(|index| items.get(index).copied().unwrap_or(0.0)).into())
        }
        _ => None,
    }
}
