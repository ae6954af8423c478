//! Follows an `AnimationPlayer`.
//!
//! Its time is stored as a straight line that runs on through loops, which costs a file next to
//! nothing. What the animation sets is left unread meanwhile, and the samplers of those nodes are
//! told so.

use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::capture::{AnimationClock, AnimationReading, ChannelUnit, Timing};
use ghost_core::scene::channel_name::{ANIMATION, STOPPED, TIME};
use godot::classes::animation::LoopMode;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{Animation, AnimationPlayer};
use godot::prelude::*;

use super::cross_fade::CrossFadeMeter;
use super::tracks::{AnimatedProperty, animated_by};
use crate::engine::variant::to_variant;
use crate::kinds::{Arrival, LazyChannel, ReadTurn, SampleOutput, Sampler, SamplerPace};

/// An animation that has been seen, with the properties that it sets whole.
struct SeenAnimation {
    /// As `assigned_animation` gives it, so that the two compare without a conversion.
    name: Variant,
    animation: Gd<Animation>,
    /// The properties that need no reading while it plays. One of which it sets only a part, such
    /// as `position:y`, is not among them.
    sets: Rc<[AnimatedProperty]>,
}

/// Writes which animation one player has, how far it is, and whether it has stopped.
pub(super) struct AnimationSampler {
    /// The game can free it.
    player: Gd<AnimationPlayer>,
    /// The name of the property `assigned_animation`. It is read by name, because its type differs
    /// between engine versions.
    assigned: StringName,
    /// The method that says whether a stopped player has a position, in engines that have it.
    is_active: Option<StringName>,
    /// The animation's name, its time and whether it is stopped.
    channels: [LazyChannel; 3],
    fade: CrossFadeMeter,
    /// Each animation that it has had, so that the tracks of each are looked at once.
    seen: Vec<SeenAnimation>,
    /// Which of `seen` the player has.
    current: Option<usize>,
    /// Turns the player's positions, which wrap and may be a frame old, into a steady time.
    clock: AnimationClock,
    /// Seconds since the animation's start at the last sample, with all its loops.
    time: f64,
    /// Whether it has an animation and does not play it.
    stopped: bool,
    /// The properties that this player has entered in [`SampleOutput::animated`], and has to take
    /// out again.
    noted: Rc<[AnimatedProperty]>,
}

impl AnimationSampler {
    /// For the player with this key. At rest it has no animation.
    pub(super) fn new(key: &Rc<str>, player: Gd<AnimationPlayer>) -> Self {
        let mut rest = [
            StringName::default().to_variant(),
            0.0.to_variant(),
            false.to_variant(),
        ]
        .into_iter();
        Self {
            is_active: Some(StringName::from("is_animation_active"))
                .filter(|name| player.has_method(name)),
            player,
            assigned: "assigned_animation".into(),
            channels: [ANIMATION, TIME, STOPPED]
                .map(|name| LazyChannel::new(key, name, ChannelUnit::Time, rest.next())),
            fade: CrossFadeMeter::new(key),
            seen: Vec::new(),
            current: None,
            clock: AnimationClock::default(),
            time: 0.0,
            stopped: false,
            noted: Rc::default(),
        }
    }

    /// Writes the first values of all three channels.
    fn start(&mut self, out: &mut SampleOutput, arrival: Arrival) {
        self.follow(0.0);
        let values = self.values();
        for (channel, value) in self.channels.iter_mut().zip(values) {
            // A name, a number and a flag can always be stored.
            _ = channel.start(out, &to_variant(&value), arrival);
        }
    }

    /// Tells the output which properties the player sets now, in place of those that it set before.
    ///
    /// Two players may set one property, so each takes out only one entry of a title.
    fn note_animated(&mut self, out: &mut SampleOutput) {
        let sets = match self.current {
            Some(index) if !self.stopped => self.seen[index].sets.clone(),
            _ => Rc::default(),
        };
        for property in std::mem::replace(&mut self.noted, sets).iter() {
            let titles = out.animated.entry(property.node).or_default();
            if let Some(place) = titles.iter().position(|title| *title == property.name) {
                titles.swap_remove(place);
            }
            out.newly_animated.push(property.node);
        }
        for property in self.noted.iter() {
            out.animated
                .entry(property.node)
                .or_default()
                .push(property.name.clone());
            out.newly_animated.push(property.node);
        }
    }

    /// Writes what has changed since the last sample. Returns whether the player has another
    /// animation than before, or has stopped or started.
    fn read_change(&mut self, out: &mut SampleOutput) -> bool {
        let (before, time_before) = ((self.current, self.stopped), self.time);
        let timing = if self.follow(out.delta) {
            Timing::Jump
        } else {
            Timing::Now
        };
        let switched = before != (self.current, self.stopped);
        if switched {
            let values = self.values();
            for (channel, value) in self.channels.iter_mut().zip(values) {
                channel.write(out, value, timing);
            }
            let was_playing = matches!(before, (Some(_), false));
            let playing = if was_playing && !self.stopped {
                self.current
            } else {
                None
            };
            self.fade.switch(
                out,
                &self.player,
                playing.map(|index| &self.seen[index].animation),
            );
        } else {
            if self.time != time_before {
                self.channels[1].write(out, Value::Float(self.time), timing);
            }
            self.fade.read(out, &self.player);
        }
        switched
    }

    /// Brings `current`, `stopped` and `time` up to date, `delta` seconds after the last call.
    /// Returns whether the time jumped, as it does with another animation or a seek.
    fn follow(&mut self, delta: f64) -> bool {
        let before = self.current;
        self.current = self.find_current();
        self.stopped = self.current.is_some() && !self.player.is_playing();
        let mut jumped = self.current != before;
        let Some(index) = self.current else {
            return jumped;
        };
        let animation = &self.seen[index].animation;
        let has_position = !self.stopped
            || self
                .is_active
                .as_ref()
                .is_some_and(|name| self.player.call(name, &[]).booleanize());
        // The engine logs an error if a player that has been stopped is asked for its position.
        let position = match has_position {
            true => self.player.get_current_animation_position(),
            false if self.is_active.is_some() || jumped => 0.0,
            false => self.time,
        };
        if jumped {
            self.time = self.clock.restart(position);
        } else {
            let in_frames =
                self.player.get_callback_mode_process() == AnimationCallbackModeProcess::IDLE;
            // A frozen character's player says that it plays, and stands still.
            let speed = if self.player.can_process() {
                self.player.get_playing_speed()
            } else {
                0.0
            };
            let reading = AnimationReading {
                position,
                speed: speed.into(),
                length: animation.get_length().into(),
                loops: animation.get_loop_mode() == LoopMode::LINEAR,
                // A player that advances in `_process` shows a position that may be a frame old.
                staleness: if in_frames {
                    self.player.get_process_delta_time()
                } else {
                    0.0
                },
            };
            (self.time, jumped) = self.clock.follow(delta, reading);
        }
        jumped
    }

    /// What `channels` are to hold now.
    fn values(&self) -> [Value; 3] {
        let name = self
            .current
            .map(|index| self.seen[index].name.to_string())
            .unwrap_or_default();
        [
            Value::Name(name),
            Value::Float(self.time),
            Value::Bool(self.stopped),
        ]
    }

    /// The place in `seen` of the player's animation, which is added if it is new.
    ///
    /// `None` if the player has no animation, is inactive, is outside the tree or has been freed.
    fn find_current(&mut self) -> Option<usize> {
        if !self.player.is_instance_valid()
            || !self.player.is_inside_tree()
            || !self.player.is_active()
        {
            return None;
        }
        let name = self.player.get(&self.assigned);
        // It is nearly always the one of the last sample, so that is tried first.
        if let Some(index) = self
            .current
            .into_iter()
            .chain(0..self.seen.len())
            .find(|&index| self.seen[index].name == name)
        {
            return Some(index);
        }
        let title = StringName::from(&name.stringify());
        let animation = self
            .player
            .has_animation(&title)
            .then(|| self.player.get_animation(&title))??;
        let animated = animated_by(&self.player.clone().upcast(), &animation);
        self.seen.push(SeenAnimation {
            name,
            animation,
            sets: animated
                .into_iter()
                .filter(|track| track.is_whole)
                .collect(),
        });
        Some(self.seen.len() - 1)
    }
}

impl Sampler for AnimationSampler {
    /// It leads, so it is read for every sample whatever pace it asks for.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if let ReadTurn::First(arrival) = turn {
            self.start(out, arrival);
            self.note_animated(out);
        } else if self.read_change(out) {
            self.note_animated(out);
        }
        SamplerPace::Idle
    }

    /// The player must not go on setting properties on the ghost.
    fn end(&mut self, out: &mut SampleOutput) {
        if self.current.take().is_some() {
            self.channels[0].write(out, Value::Name(String::new()), Timing::Jump);
        }
        self.note_animated(out);
    }

    fn leads(&self) -> bool {
        true
    }
}
