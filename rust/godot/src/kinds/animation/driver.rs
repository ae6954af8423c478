//! Holds one `AnimationPlayer` of the puppet at the recorded animation and time.
//!
//! The player keeps no time of its own, and is sought to each pose. Seeking sets every track's
//! property, so it is skipped while a frame-by-frame animation shows the same frame.
//!
//! The engine cannot be sought into a cross-fade. Within one, each pose plays the fade again from
//! its start, which [`show_fade`] does.

use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::TIME_TOLERANCE;
use ghost_core::ghost::cross_fade::{CrossFade, cross_fades};
use ghost_core::scene::channel_name::{ANIMATION, FADE, STOPPED, TIME, channel};
use ghost_core::scene::reader::ChannelReader;
use ghost_core::scene::renames::match_animation;
use godot::classes::animation::{LoopMode, TrackType, UpdateMode};
use godot::classes::{Animation, AnimationPlayer};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::variant::to_gstring;
use crate::kinds::{ApplyPhase, Driver, Posing, RunBinding};

/// Added to a recorded time, so that a keyframe which the character had just reached is never missed.
const LEAD: f64 = TIME_TOLERANCE * 1.01;

/// An animation that the run names and the puppet's player has.
struct KnownAnimation {
    /// Its name in the puppet's player. That differs from the channel's value if it has been
    /// renamed.
    name: Variant,
    /// In seconds.
    length: f64,
    /// Whether it loops forwards. One that goes to and fro does not count.
    loops: bool,
    /// The times of all keyframes in order, if nothing changes between them. `None` if any track is
    /// not of discrete values.
    steps: Option<Vec<f64>>,
}

impl KnownAnimation {
    /// Finds the animation called `title`, or else the one that [`match_animation`] takes for it.
    fn new(player: &Gd<AnimationPlayer>, title: &str) -> Option<Self> {
        let mut name = StringName::from(&to_gstring(title));
        if !title.is_empty() && !player.has_animation(&name) {
            let present: Vec<_> = player
                .get_animation_list()
                .as_slice()
                .iter()
                .map(GString::to_string)
                .collect();
            name = match_animation(title, present.iter().map(String::as_str))?.into();
        }
        let animation = player
            .has_animation(&name)
            .then(|| player.get_animation(&name))??;
        Some(Self {
            name: name.to_variant(),
            length: animation.get_length().into(),
            loops: animation.get_loop_mode() == LoopMode::LINEAR,
            steps: step_times(&animation),
        })
    }

    /// Where in the animation a recorded time is: wrapped if it loops, and else clamped.
    fn position(&self, time: f64) -> f64 {
        if self.loops && self.length > 0.0 {
            (time + LEAD).rem_euclid(self.length)
        } else {
            (time + LEAD).min(self.length).max(0.0)
        }
    }

    /// The range of positions around `position` over which the animation looks the same, without
    /// its end. For a continuous animation that is `position` alone.
    fn stretch(&self, position: f64) -> (f64, f64) {
        let Some(steps) = &self.steps else {
            return (position, position.next_up());
        };
        let next = steps.partition_point(|&time| time <= position);
        (
            next.checked_sub(1).map_or(0.0, |last| steps[last]),
            steps.get(next).copied().unwrap_or(f64::INFINITY),
        )
    }
}

/// Shows the recorded animation, time and cross-fade on one player.
pub(super) struct AnimationDriver {
    player: Gd<AnimationPlayer>,
    /// The name of the player's property `assigned_animation`.
    assigned: StringName,
    /// The channel of the animations' names.
    name: ChannelReader,
    /// Without it, the animation stands at its start.
    time: Option<ChannelReader>,
    /// Without it, the animation plays throughout.
    stop: Option<ChannelReader>,
    /// One for each value of the name channel. `None` for the empty name, and for an animation that
    /// the player lacks.
    animations: Vec<Option<KnownAnimation>>,
    /// Which of `animations` plays.
    animation: Option<usize>,
    /// Whether the player has been given that animation.
    is_assigned: bool,
    /// All of the run's, in the order of their ticks.
    fades: Vec<CrossFade>,
    /// Whether the last pose was within one of them.
    is_fading: bool,
    /// Seconds into the animation at the last pose, and NaN before the first.
    position: f64,
    /// The range of positions for which the puppet is posed already, without its end. An empty
    /// range has the next seek set everything.
    posed: (f64, f64),
    /// What a stopped animation set may have been changed since, and so the channels overrule it.
    is_stopped: bool,
}

impl AnimationDriver {
    /// `None` if the run has no animation of this player. Those that the player lacks are reported.
    pub(super) fn new(
        binding: &mut RunBinding,
        key: &str,
        player: Gd<AnimationPlayer>,
    ) -> Option<Self> {
        let (ghost, channels) = (binding.ghost, &mut binding.channels);
        let [name, time, stop, fade] =
            [ANIMATION, TIME, STOPPED, FADE].map(|name| channels.claim(key, name));
        let name = name?;
        // Showing a fade emits the player's signals, which a ghost that the game built may act on.
        let fade = if binding.target.is_copy() { fade } else { None };
        let fades = fade.map(|fade| {
            cross_fades(
                ghost,
                name.track(ghost),
                time.as_ref().map(|time| time.track(ghost)),
                fade.track(ghost),
            )
        });
        let animations = name.values(ghost).iter().map(|value| {
            let title = value.as_str().unwrap_or_default();
            let animation = KnownAnimation::new(&player, title);
            if animation.is_none() && !title.is_empty() {
                channels.report(channel(key, title));
            }
            animation
        });
        Some(Self {
            animations: animations.collect(),
            player,
            assigned: "assigned_animation".into(),
            name,
            time,
            stop,
            animation: None,
            is_assigned: false,
            fades: fades.unwrap_or_default(),
            is_fading: false,
            position: f64::NAN,
            posed: (0.0, 0.0),
            is_stopped: false,
        })
    }

    /// Reads which animation plays. Returns whether that, or its being stopped, changed.
    #[inline]
    fn choose(&mut self, ghost: &Ghost, tick: f64) -> bool {
        let animation = self.name.index(ghost, tick);
        let is_stopped = self
            .stop
            .as_mut()
            .and_then(|stop| stop.is_true(ghost, tick))
            .unwrap_or(false);
        self.is_assigned &= animation == self.animation;
        (
            std::mem::replace(&mut self.animation, animation),
            std::mem::replace(&mut self.is_stopped, is_stopped),
        ) != (animation, is_stopped)
    }

    /// Has the next [`Self::seek`] set the properties, even between the same two keyframes.
    fn forget_pose(&mut self) {
        self.posed = (0.0, 0.0);
    }

    /// Moves the player to the recorded time. Returns whether that set any property.
    ///
    /// Within the range that is posed already, only the player's position moves. It may run the
    /// scripts of a ghost that the game built.
    #[inline]
    fn seek(&mut self, ghost: &Ghost, tick: f64) -> bool {
        let Some(animation) = self
            .animation
            .and_then(|index| self.animations[index].as_ref())
        else {
            return false;
        };
        let position = animation.position(
            self.time
                .as_mut()
                .map_or(0.0, |time| time.number(ghost, tick)),
        );
        let last = std::mem::replace(&mut self.position, position);
        if !self.fades.is_empty() && self.player.is_instance_valid() {
            let latest = self.fades[..self
                .fades
                .partition_point(|fade| f64::from(fade.tick) <= tick)]
                .last();
            let latest = if self.is_stopped { None } else { latest };
            let fade = latest.and_then(|fade| {
                Some((
                    fade,
                    fade.elapsed(ghost, tick)?,
                    self.animations[fade.from].as_ref()?,
                ))
            });
            // The engine would go on with a fade that it was given, so each pose starts from none.
            if std::mem::replace(&mut self.is_fading, fade.is_some()) || fade.is_some() {
                self.player.stop_ex().keep_state(true).done();
                self.is_assigned = false;
            }
            if let Some((fade, elapsed, from)) = fade {
                show_fade(
                    &mut self.player,
                    (from, from.position(fade.from_time)),
                    (animation, position),
                    elapsed,
                    fade.seconds,
                );
                return true;
            }
        }
        let updates = !self.is_assigned || !(self.posed.0..self.posed.1).contains(&position);
        if last == position && !updates {
            return false;
        }
        // Each call can run a script that frees the player, after which the next does nothing.
        let player = RawObject::new(&self.player);
        if !std::mem::replace(&mut self.is_assigned, true) {
            (player.upcast::<Object>()).set(&self.assigned, &animation.name);
        }
        if updates {
            self.posed = animation.stretch(position);
        }
        // Seeking backwards, the engine shows the keyframe after a time instead of the one before.
        // So the position is first moved without an update, and the seek that follows does not go
        // backwards.
        if updates && (position < last || last.is_nan()) {
            player.seek(&position, &false, &false);
        }
        player.seek(&position, &updates, &true);
        updates
    }
}

impl Driver for AnimationDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::StoppedAnimations, ApplyPhase::Animations]
    }

    /// A stopped animation is applied before the channels, and a playing one after them.
    fn apply(&mut self, phase: ApplyPhase, pose: &mut Posing) {
        let (ghost, tick) = (pose.ghost, pose.tick);
        if phase == ApplyPhase::StoppedAnimations {
            pose.has_animation_changed |= self.choose(ghost, tick);
            if self.is_stopped {
                if pose.has_jumped {
                    self.forget_pose();
                }
                pose.has_animation_changed |= self.seek(ghost, tick);
            }
        } else if !self.is_stopped {
            if pose.are_animations_stale() {
                self.forget_pose();
            }
            // A later player overrules an earlier one, as in the game.
            pose.has_overwritten |= self.seek(ghost, tick);
        }
    }
}

/// Shows `to` at its position, `elapsed` seconds into a fade from where `from` was. The engine has no
/// setter for a fade, so it is played from its start.
///
/// Each of `from` and `to` is an animation with a position in seconds, and `seconds` is the length
/// of the whole fade. The player is left paused.
fn show_fade(
    player: &mut Gd<AnimationPlayer>,
    from: (&KnownAnimation, f64),
    to: (&KnownAnimation, f64),
    elapsed: f64,
    seconds: f64,
) {
    let own_speed = player.get_speed_scale();
    player.set_speed_scale(1.0);
    for ((animation, position), blend) in [(from, 0.0), ((to.0, to.1 - elapsed), seconds)] {
        player.call("play", &[animation.name.clone(), blend.to_variant()]);
        // The first step after `play()` takes no time.
        player.advance(0.0);
        player.seek(position.max(0.0));
    }
    player.advance(elapsed);
    // A step weighs the new animation before it moves the fade on, so one more shows the result.
    player.advance(0.0);
    player.pause();
    player.set_speed_scale(own_speed);
}

/// The times of all keyframes in order, or `None` if any track is not of discrete values.
fn step_times(animation: &Gd<Animation>) -> Option<Vec<f64>> {
    let mut times = Vec::new();
    for track in 0..animation.get_track_count() {
        if animation.track_get_type(track) != TrackType::VALUE
            || animation.value_track_get_update_mode(track) != UpdateMode::DISCRETE
        {
            return None;
        }
        times.extend(
            (0..animation.track_get_key_count(track))
                .map(|keyframe| animation.track_get_key_time(track, keyframe)),
        );
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    Some(times)
}
