//! Follows an `AnimationPlayer`.

use ghost_core::Value;
use ghost_core::ghost::capture::{
    AnimationClock, AnimationReading, ChannelId, ChannelUnit, GhostCapture,
};
use godot::classes::animation::LoopMode;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{Animation, AnimationPlayer};
use godot::prelude::*;

use super::property_sampler::ChannelChange;
use crate::ghost::puppet::{ANIMATION_CHANNELS, ROOT_VISIBLE, VisualProperty, animated_by};

/// An animation that has been seen, with the indices of the visuals that it sets.
struct SeenAnimation {
    name: Variant,
    animation: Gd<Animation>,
    sets: Vec<usize>,
}

pub(super) struct AnimationSampler {
    player: Gd<AnimationPlayer>,
    /// Read by name, because its type differs between engine versions.
    assigned: StringName,
    /// The method that says whether a stopped player has a position, in engines that have it.
    is_active: Option<StringName>,
    ids: Option<[ChannelId; 3]>,
    seen: Vec<SeenAnimation>,
    current: Option<usize>,
    clock: AnimationClock,
    time: f64,
    stopped: bool,
}

impl AnimationSampler {
    pub(super) fn new(
        capture: &mut GhostCapture,
        key: &str,
        player: Gd<AnimationPlayer>,
        visuals: &[VisualProperty],
    ) -> Self {
        let mut sampler = Self {
            is_active: Some(StringName::from("is_animation_active"))
                .filter(|name| player.has_method(name)),
            player,
            assigned: "assigned_animation".into(),
            ids: None,
            seen: Vec::new(),
            current: None,
            clock: AnimationClock::default(),
            time: 0.0,
            stopped: false,
        };
        let mut rest = sampler.values().into_iter();
        sampler.read(0.0, visuals, &mut Vec::new());
        let mut first = sampler.values().into_iter();
        sampler.ids = Some(ANIMATION_CHANNELS.map(|name| {
            capture.add(
                format!("{key}:{name}"),
                ChannelUnit::Time,
                rest.next(),
                first.next().unwrap_or_default(),
            )
        }));
        sampler
    }

    /// The indices of the visuals that the player sets now.
    pub(super) fn sets(&self) -> &[usize] {
        self.current
            .filter(|_| !self.stopped)
            .map_or(&[], |index| &self.seen[index].sets)
    }

    /// Returns whether [`Self::sets`] may have changed.
    pub(super) fn read(
        &mut self,
        delta: f64,
        visuals: &[VisualProperty],
        changes: &mut Vec<ChannelChange>,
    ) -> bool {
        let before = (self.current, self.stopped);
        let time_before = self.time;
        self.current = self.find_current(visuals);
        self.stopped = self.current.is_some() && !self.player.is_playing();
        let mut jumped = self.current != before.0;
        if let Some(index) = self.current {
            let animation = &self.seen[index].animation;
            let length = f64::from(animation.get_length());
            let has_position = !self.stopped
                || self
                    .is_active
                    .as_ref()
                    .map(|name| self.player.call(name, &[]).booleanize())
                    == Some(true);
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
                let reading = AnimationReading {
                    position,
                    speed: self.player.get_playing_speed().into(),
                    length,
                    loops: animation.get_loop_mode() == LoopMode::LINEAR,
                    staleness: if in_frames {
                        self.player.get_process_delta_time()
                    } else {
                        0.0
                    },
                };
                (self.time, jumped) = self.clock.follow(delta, reading);
            }
        }
        let switched = before != (self.current, self.stopped);
        match self.ids {
            Some(ids) if switched => changes.extend(
                ids.into_iter()
                    .zip(self.values())
                    .map(|(id, value)| (id, value, jumped)),
            ),
            Some([_, id, _]) if self.time != time_before => {
                changes.push((id, Value::Float(self.time), jumped))
            }
            _ => {}
        }
        switched
    }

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

    fn find_current(&mut self, visuals: &[VisualProperty]) -> Option<usize> {
        if !self.player.is_instance_valid() || !self.player.is_active() {
            return None;
        }
        let name = self.player.get(&self.assigned);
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
        let is_set = |&index: &usize| {
            visuals[index].channel != ROOT_VISIBLE
                && animated
                    .iter()
                    .any(|track| track.is_whole && track.is(&visuals[index]))
        };
        self.seen.push(SeenAnimation {
            name,
            animation,
            sets: (0..visuals.len()).filter(is_set).collect(),
        });
        Some(self.seen.len() - 1)
    }
}
